package plan

import (
	"fmt"
	"slices"

	"sorsa-etl/extract"
	"sorsa-etl/internal/targets"
	"sorsa-etl/load/state"
	"sorsa-etl/schemas"
	"sorsa-etl/transform"
)

// Kinds lists every kind, in the order of the documentation.
var Kinds = []*Kind{
	Users,
	{Name: "timeline", About: "an account's tweets, replies and retweets", Takes: targets.Account, Family: Feed, Endpoint: extract.UserTweets,
		Shape: transform.TweetsOf("user_id"), Table: schemas.Tweets, Public: true, HasReplies: true, ProfileCount: tweetsCount},
	{Name: "mentions", About: "tweets that mention an account", Takes: targets.Account, Family: Feed, Endpoint: extract.Mentions,
		Shape: transform.Tweets, Table: schemas.Tweets, NeedsHandle: true},
	follows("followers", "who follows an account", extract.Followers, "followed_id", "followers_count", followersCount),
	follows("following", "whom an account follows", extract.Follows, "follower_id", "followings_count", followingCount),
	{Name: "verified-followers", About: "an account's verified followers", Takes: targets.Account, Endpoint: extract.VerifiedFollowers,
		Shape: transform.VerifiedFollowers, Table: schemas.Follows, Refresh: week, PerPage: extract.UsersPerPage, Public: true},
	fact("about", "an account's country and number of handle changes", extract.About, schemas.UserAbout),
	fact("score", "Sorsa's influence score", extract.Score, schemas.Scores),
	fact("score-changes", "how the score moved in a week and a month", extract.ScoreChanges, schemas.ScoreChanges),
	fact("follower-stats", "indexed followers by category", extract.FollowersStats, schemas.FollowerStats),
	related("top-followers", "the 20 highest-scoring followers", extract.TopFollowers, schemas.TopFollowers, "user_id", "follower_id"),
	related("top-following", "the 20 highest-scoring accounts followed", extract.TopFollowing, schemas.TopFollowing, "user_id", "followed_id"),
	related("new-followers", "indexed followers of the last seven days", extract.NewFollowers, schemas.NewFollows, "followed_id", "follower_id"),
	related("new-following", "indexed accounts followed in the last seven days", extract.NewFollowing, schemas.NewFollows, "follower_id", "followed_id"),

	Tweets,
	{Name: "replies", About: "replies to a tweet", Takes: targets.Tweet, Endpoint: extract.Comments, Shape: transform.TweetsOf("in_reply_to_tweet_id"),
		Table: schemas.Tweets, Refresh: halfDay, Count: "reply_count", PerPage: extract.TweetsPerPage, NewestFirst: true,
		Search: repliesQuery},
	{Name: "quotes", About: "tweets that quote a tweet", Takes: targets.Tweet, Endpoint: extract.Quotes, Shape: transform.TweetsOf("quoted_tweet_id"),
		Table: schemas.Tweets, Refresh: halfDay, Count: "quote_count", PerPage: extract.TweetsPerPage,
		Search: func(t state.Tweet) string { return fmt.Sprint("quoted_tweet_id:", t.ID) }},
	Retweeters,
	{Name: "article", About: "the long-form article behind a tweet", Takes: targets.Tweet, Endpoint: extract.Article,
		Shape: transform.ObservationBy(schemas.Articles, "author", "user_id"), Table: schemas.Articles, Refresh: Never},

	feed("search", "tweets that match a query", targets.Query, extract.SearchTweets),
	{Name: "user-search", About: "accounts that match a query", Takes: targets.Query, Endpoint: extract.SearchUsers,
		Shape: transform.FoundUsers, Table: schemas.UserSources, Refresh: halfDay, PerPage: extract.TweetsPerPage},

	feed("list-tweets", "tweets by a list's members", targets.List, extract.ListTweets),
	accounts("list-members", "who is on a list", targets.List, extract.ListMembers, schemas.ListMembers, "list_id"),
	accounts("list-followers", "who follows a list", targets.List, extract.ListFollowers, schemas.ListFollowers, "list_id"),

	feed("community-tweets", "tweets in a community", targets.Community, extract.CommunityTweets),
	{Name: "community-members", About: "who is in a community", Takes: targets.Community, Endpoint: extract.CommunityMembers,
		Shape: transform.Members(schemas.CommunityMembers, "community_id"), Table: schemas.CommunityMembers, Refresh: week,
		Owner: "community_id", PerPage: extract.UsersPerPage, Cap: 9000},
	{Name: "community-search", About: "a community's tweets that match --query", Takes: targets.Community, Family: Feed,
		Endpoint: extract.CommunitySearch, Shape: transform.Tweets, Table: schemas.Tweets, Second: SecondQuery, SecondIs: targets.Query},

	{Name: "trends", About: "what is trending in a place", Takes: targets.Place, Endpoint: extract.Trends, Shape: transform.Trends, Table: schemas.Trends},
	{Name: "space", About: "a Space, with its speakers and audience", Takes: targets.Space, Endpoint: extract.Spaces,
		Shape: transform.ObservationBy(schemas.Spaces, "creator", "creator_id"), Table: schemas.Spaces, Refresh: halfDay},

	check("check-follow", "does each account follow the --subject account?", extract.CheckFollow, targets.Account),
	check("check-reply", "did each account reply to the --subject tweet?", extract.CheckComment, targets.Tweet),
	check("check-retweet", "did each account retweet the --subject tweet?", extract.CheckRetweet, targets.Tweet),
	check("check-quote", "did each account quote the --subject tweet?", extract.CheckQuoted, targets.Tweet),
	check("check-member", "is each account in the --subject community?", extract.CheckMember, targets.Community),
}

// The kinds that others need too, to learn an id, a count or an answer.
var (
	Users = &Kind{Name: "users", About: "profiles, 100 to a request", Takes: targets.Account, Family: Lookup,
		Endpoint: extract.InfoBatch, Shape: transform.Users, Table: schemas.Users, Refresh: halfDay}
	Tweets = &Kind{Name: "tweets", About: "tweets by id, 100 to a request", Takes: targets.Tweet, Family: Lookup,
		Endpoint: extract.TweetInfoBulk, Shape: transform.Tweets, Table: schemas.Tweets, Refresh: Never}
	Retweeters = &Kind{Name: "retweeters", About: "who retweeted a tweet", Takes: targets.Tweet, Endpoint: extract.Retweeters,
		Shape: transform.Members(schemas.Retweeters, "tweet_id"), Table: schemas.Retweeters, Refresh: halfDay,
		Owner: "tweet_id", Count: "retweet_count", PerPage: extract.TweetsPerPage}
)

// repliesQuery narrows the search for a reply's own replies, so that it does not buy the whole conversation.
func repliesQuery(t state.Tweet) string {
	if t.ConversationID == t.ID || t.Handle == "" {
		return fmt.Sprint("conversation_id:", t.ConversationID)
	}
	return fmt.Sprintf("conversation_id:%d to:%s", t.ConversationID, t.Handle)
}

func feed(name, about string, takes targets.Type, e extract.Endpoint) *Kind {
	return &Kind{Name: name, About: about, Takes: takes, Family: Feed, Endpoint: e, Shape: transform.Tweets, Table: schemas.Tweets}
}

// accounts declares a full list of the accounts that belong to a target.
func accounts(name, about string, takes targets.Type, e extract.Endpoint, table *schemas.Table, owner string) *Kind {
	return &Kind{Name: name, About: about, Takes: takes, Endpoint: e, Shape: transform.Members(table, owner), Table: table,
		Refresh: week, Owner: owner, PerPage: extract.UsersPerPage}
}

// follows declares one of an account's two lists, whose size its profile tells.
func follows(name, about string, e extract.Endpoint, owner, count string, inProfile func(extract.Account) int64) *Kind {
	kind := accounts(name, about, targets.Account, e, schemas.Follows, owner)
	kind.Count, kind.ProfileCount, kind.Public = count, inProfile, true
	return kind
}

func followersCount(a extract.Account) int64 { return a.Followers }
func followingCount(a extract.Account) int64 { return a.Following }
func tweetsCount(a extract.Account) int64    { return a.Tweets }

// fact declares one answer about an account.
func fact(name, about string, e extract.Endpoint, table *schemas.Table) *Kind {
	return &Kind{Name: name, About: about, Takes: targets.Account, Endpoint: e, Shape: transform.Observation(table), Table: table, Refresh: week}
}

func related(name, about string, e extract.Endpoint, table *schemas.Table, owner, member string) *Kind {
	return &Kind{Name: name, About: about, Takes: targets.Account, Endpoint: e, Shape: transform.Related(table, owner, member), Table: table, Refresh: week}
}

func check(name, about string, e extract.Endpoint, subject targets.Type) *Kind {
	return &Kind{Name: name, About: about, Takes: targets.Account, Endpoint: e, Shape: transform.Check, Table: schemas.Checks,
		Refresh: halfDay, Second: SecondSubject, SecondIs: subject, ScansRetweets: e.Until != ""}
}

// KindNamed returns a kind, or nil if there is none of that name.
func KindNamed(name string) *Kind {
	if i := slices.IndexFunc(Kinds, func(k *Kind) bool { return k.Name == name }); i >= 0 {
		return Kinds[i]
	}
	return nil
}
