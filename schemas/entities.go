package schemas

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

var (
	firstSeenAt  = own("first_seen_at", timestamp, "When it was first observed. NULL if it is known only from an undated import, from Sorsa's own index, or as a bare id.")
	lastSeenAt   = own("last_seen_at", timestamp, "When it was last observed. NULL where first_seen_at is.")
	missingSince = own("missing_since", timestamp, "Reserved for when a look-up first fails to return it. Nothing sets it yet.")
	observedAt   = own("observed_at", timestamp, "When the API gave this answer.")
	userID       = own("user_id", bigint, "The account; joins users.id.")
	tweetID      = own("tweet_id", bigint, "The tweet; joins tweets.id.")
	kind         = own("kind", text, "The kind of source, such as search or timeline.")
	target       = own("target", text, "The id or query that was asked for.")
)

// The columns of users whose changes are kept.
var profile = []arrow.Field{
	api("username", text, "The handle, in the API's spelling, without the @."),
	api("display_name", text, "The name shown above the handle."),
	clearable("description", "The bio."),
	clearable("location", "The place, as the owner typed it."),
	api("followers_count", bigint, "Accounts that follow it."),
	api("followings_count", bigint, "Accounts that it follows."),
	api("tweets_count", bigint, "Its tweets, replies and retweets."),
	api("favourites_count", bigint, "Tweets that it has liked."),
	api("media_count", bigint, "Its tweets with a photo or video."),
	api("verified", boolean, "Whether it has a check mark."),
	api("protected", boolean, "Whether only approved followers see its tweets."),
	api("profile_image_url", text, "The avatar."),
}

// The columns of tweets whose changes are kept.
var engagement = []arrow.Field{
	api("reply_count", bigint, "Replies. NULL on a retweet."),
	api("retweet_count", bigint, "Retweets."),
	api("likes_count", bigint, "Likes. NULL on a retweet: they are on the original."),
	api("quote_count", bigint, "Quotes. NULL on a retweet: they are on the original."),
	api("bookmark_count", bigint, "Bookmarks. NULL on a retweet: they are on the original."),
	api("view_count", bigint, "Views. The API's 0 means unknown, and is NULL here."),
}

// Users holds each account as it was last seen.
var Users = declare(Table{
	Name: "users", Comment: "One row for each account, as it was last seen.",
	Merge: Entity, KeyLen: 1, PartRows: wideRows, History: UserHistory, FullOnly: "favourites_count",
}, slices.Concat(
	[]arrow.Field{api("id", bigint, "The account's id, which outlives its handle.")},
	profile,
	[]arrow.Field{
		api("created_at", timestamp, "When the account was made."),
		api("can_dm", boolean, "Whether it takes direct messages."),
		api("possibly_sensitive", boolean, "Whether X marks its content as sensitive."),
		clearable("profile_background_image_url", "The banner."),
		api("bio_urls", texts, "Links in the profile. NULL until a full profile is seen."),
		api("pinned_tweet_ids", arrow.ListOf(bigint), "Its pinned tweets. NULL until a full profile is seen."),
		missingSince, firstSeenAt, lastSeenAt,
	},
)...)

var changedAt = own("observed_at", timestamp, "When these values were first observed. NULL for an undated import, Sorsa's own index, or a bare id.")

// UserHistory holds the changes of Users.
var UserHistory = declare(Table{
	Name: "user_history", Comment: "One row for an account's first sighting, and one for each change of these columns.",
	Merge: Changes, KeyLen: 1, PartRows: wideRows,
}, slices.Concat([]arrow.Field{userID, changedAt}, profile)...)

// Tweets holds each tweet as it was last seen.
var Tweets = declare(Table{
	Name: "tweets", Comment: "One row for each tweet, quoted and retweeted originals included, as it was last seen.",
	Merge: Entity, KeyLen: 1, PartRows: wideRows, History: TweetHistory, FullOnly: "media",
}, slices.Concat(
	[]arrow.Field{
		api("id", bigint, "The tweet's id."),
		own("user_id", bigint, "The author; joins users.id."),
		api("created_at", timestamp, "When it was posted."),
		api("full_text", text, "The text, with &, < and > unescaped. A retweet's is cut short; tweet_details has all of it."),
		api("lang", text, "The language that X detected."),
		renamed("conversation_id", "conversation_id_str", bigint, "The first tweet of its thread."),
		api("in_reply_to_tweet_id", bigint, "The tweet that it answers, which may not be in this table."),
		api("in_reply_to_username", text, "The handle that it answers."),
		own("quoted_tweet_id", bigint, "The tweet that it quotes; joins tweets.id."),
		own("retweeted_tweet_id", bigint, "The original, if this is a retweet; joins tweets.id."),
		api("is_reply", boolean, "Whether it answers another tweet."),
		api("is_quote_status", boolean, "Whether it quotes another tweet."),
		api("is_replies_limited", boolean, "Whether the author limited who can reply."),
		api("made_with_ai", boolean, "Whether it is labelled as made with AI."),
		api("paid_partnership", boolean, "Whether it is labelled as a paid partnership."),
	},
	engagement,
	[]arrow.Field{
		own("hashtags", texts, "Hashtags in the text, as written, without the #."),
		own("cashtags", texts, "Cashtags in the text, as written, without the $."),
		own("mentions", texts, "Handles in the text, as written, without the @."),
		own("urls", texts, "Links in the text."),
		renamed("media", "entities", arrow.ListOf(arrow.StructOf(member("type", text), member("link", text), member("preview", text))),
			"Photos, videos and GIFs. NULL while the tweet has been seen only inside another, or withheld."),
		missingSince, firstSeenAt, lastSeenAt,
	},
)...)

// TweetHistory holds the changes of Tweets.
var TweetHistory = declare(Table{
	Name: "tweet_history", Comment: "One row for a tweet's first sighting, and one for each change of its counts.",
	Merge: Changes, KeyLen: 1,
}, slices.Concat([]arrow.Field{tweetID, changedAt}, engagement)...)

var firstEndpoint = own("endpoint", text, "The endpoint that first returned it. NULL for an import.")

// TweetSources records what returned each tweet.
var TweetSources = declare(Table{
	Name: "tweet_sources", Comment: "One row for each tweet, and each kind and target that returned it. A nested original has none.",
	Merge: KeepFirst, KeyLen: 3,
}, tweetID, kind, target, firstEndpoint)

// UserSources records what returned each account, where no spell does.
var UserSources = declare(Table{
	Name: "user_sources", Comment: "One row for each account that a user-search or verified-followers target returned.",
	Merge: KeepFirst, KeyLen: 3,
}, userID, kind, target, firstEndpoint)

func spells(name, comment string, member, owner arrow.Field) *Table {
	return declare(Table{Name: name, Comment: comment + " A return is a new row.", Merge: Spell, KeyLen: 2},
		member, owner,
		own("first_seen_at", timestamp, "When the spell was first observed; it began some time before."),
		own("last_seen_at", timestamp, "When it was last observed."),
		own("ended_at", timestamp, "When a full walk of the list showed that it had ended. NULL while it lasts."),
	)
}

var listID = own("list_id", bigint, "The list.")

// The tables of who belonged to what, and when.
var (
	Follows = spells("follows", "One row for each spell of following.",
		own("follower_id", bigint, "The account that follows; joins users.id."),
		own("followed_id", bigint, "The account that is followed; joins users.id."))
	Retweeters       = spells("retweeters", "One row for each spell of an account retweeting a tweet.", userID, tweetID)
	ListMembers      = spells("list_members", "One row for each spell of being on a list.", userID, listID)
	ListFollowers    = spells("list_followers", "One row for each spell of following a list.", userID, listID)
	CommunityMembers = spells("community_members", "One row for each spell in a community.",
		userID, own("community_id", bigint, "The community."))
)
