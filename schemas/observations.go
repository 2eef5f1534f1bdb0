package schemas

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

// observations declares a table with one row for each answer about a subject.
func observations(name, comment string, subject arrow.Field, rest ...arrow.Field) *Table {
	return declare(Table{Name: name, Comment: comment, KeyLen: 2, PartRows: wideRows},
		slices.Concat([]arrow.Field{subject, observedAt}, rest)...)
}

// rankings declares a table with one row for each item of each answer.
func rankings(name, comment string, subject arrow.Field, rest ...arrow.Field) *Table {
	rank := own("rank", bigint, "The place in the answer, from 1.")
	return declare(Table{Name: name, Comment: comment, KeyLen: 3},
		slices.Concat([]arrow.Field{subject, observedAt, rank}, rest)...)
}

var (
	score         = api("score", double, "Sorsa's influence score.")
	followerDate  = renamed("follower_date", "followerDate follower_date", timestamp, "When Sorsa saw the follow begin.")
	userProtected = api("user_protected", boolean, "Whether the account is protected, so that the answer may be incomplete.")
)

// The tables of Sorsa's own index.
var (
	Scores       = observations("scores", "One row for each observation of an account's score.", userID, score)
	ScoreChanges = observations("score_changes", "One row for each observation of how an account's score moved.", userID,
		api("week_delta", double, "The change over a week."),
		api("month_delta", double, "The change over a month."))
	FollowerStats = observations("follower_stats", "One row for each observation of an account's followers by category.", userID,
		api("followers_count", bigint, "Followers that Sorsa has indexed."),
		api("influencers_count", bigint, "Influencers among them."),
		api("projects_count", bigint, "Projects among them."),
		api("venture_capitals_count", bigint, "Venture capital accounts among them."),
		userProtected)
	TopFollowers = rankings("top_followers", "One row for each of an account's highest-scoring followers, at each observation.", userID,
		own("follower_id", bigint, "The follower; joins users.id."), score)
	TopFollowing = rankings("top_following", "One row for each of the highest-scoring accounts that an account follows, at each observation.", userID,
		own("followed_id", bigint, "The account that it follows; joins users.id."), score, followerDate)
	NewFollows = declare(Table{
		Name: "new_follows", KeyLen: 3,
		Comment: "One row for each follow of the last seven days in Sorsa's index, at each observation. Never a full list.",
	},
		own("follower_id", bigint, "The account that follows; joins users.id."),
		own("followed_id", bigint, "The account that is followed; joins users.id."),
		observedAt, followerDate)
)

// UserAbout holds the "About this account" panel.
var UserAbout = observations("user_about", "One row for each observation of an account's About panel.", userID,
	api("country", text, "Where X says that the account is based."),
	api("username_change_count", bigint, "How often it has changed its handle."),
	api("last_username_change_at", timestamp, "When it last did."),
	api("is_blue_verified", boolean, "Whether it pays for its check mark."),
	api("premium_start_at", timestamp, "Since when it has."),
	api("source", text, "The app store or site through which it connects."),
	api("affiliate_username", text, "The handle of the organisation that it is affiliated with."))

// Articles holds long-form posts.
var Articles = observations("articles", "One row for each observation of a long-form article.", tweetID,
	own("user_id", bigint, "The author; joins users.id."),
	api("published_at", timestamp, "When it was published."),
	api("preview_text", text, "The opening."),
	api("full_text", text, "The whole text."),
	api("cover_image_url", text, "The cover."),
	api("reply_count", bigint, "Replies."),
	api("retweet_count", bigint, "Retweets."),
	api("likes_count", bigint, "Likes."),
	api("quote_count", bigint, "Quotes."),
	api("bookmark_count", bigint, "Bookmarks."),
	api("views_count", bigint, "Views."))

// Trends holds what was trending.
var Trends = rankings("trends", "One row for each trend of a place, at each observation.",
	own("woeid", bigint, "The place's Where On Earth id; 1 is the world."),
	api("name", text, "The trend."),
	api("query", text, "Its search query, URL-encoded."),
	api("url", text, "Its search page."))

var participants = arrow.ListOf(arrow.StructOf(
	member("id", bigint), member("username", text), member("name", text), member("avatar", text),
	member("periscope_user_id", text), member("start", timestamp), member("is_verified", boolean),
	member("is_muted_by_admin", boolean), member("is_muted_by_guest", boolean)))

// Spaces holds live audio rooms.
var Spaces = observations("spaces", "One row for each observation of a Space.",
	api("id", text, "The Space's id, which is not a number."),
	own("creator_id", bigint, "The host; joins users.id."),
	api("title", text, "The title."),
	api("state", text, "Such as Running or Ended."),
	api("media_key", text, "X's key for the audio."),
	api("created_at", timestamp, "When it was made."),
	api("scheduled_start", timestamp, "When it was planned to start."),
	api("updated_at", timestamp, "When it last changed."),
	api("is_subscribed", boolean, "Whether the account that Sorsa reads with has a reminder set."),
	api("stats", arrow.StructOf(
		member("total_participants", bigint), member("total_live_listeners", bigint), member("total_replay_watched", bigint),
	), "The size of the audience."),
	api("participants", arrow.StructOf(
		member("total", bigint), member("admins", participants), member("speakers", participants), member("listeners", participants),
	), "Who was in it."),
	api("settings", arrow.StructOf(
		member("conversation_controls", bigint), member("disallow_join", boolean), member("is_employee_only", boolean),
		member("is_locked", boolean), member("is_muted", boolean), member("is_space_available_for_clipping", boolean),
		member("is_space_available_for_replay", boolean), member("max_admin_capacity", bigint),
		member("max_guest_sessions", bigint), member("narrow_cast_space_type", bigint), member("no_incognito", boolean),
	), "The host's settings."))

// Checks holds whether an account did something to a subject.
var Checks = declare(Table{
	Name: "checks", Comment: "One row for each answer to whether an account did something to a subject.", KeyLen: 4,
},
	own("kind", text, "The check, such as check-follow."),
	userID,
	own("subject_id", bigint, "The account, tweet or community that the check is about."),
	observedAt,
	own("result", boolean, "Whether the account did it. NULL if it is protected and nothing was found."),
	api("status", text, "For check-quote: quoted, retweet or not_found."),
	own("tweet_id", bigint, "For check-reply: the reply; joins tweets.id."),
	api("text", text, "For check-quote: the quote's text."),
	api("date", timestamp, "For check-quote: when it was posted."),
	userProtected)
