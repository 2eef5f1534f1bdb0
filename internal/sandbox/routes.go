package sandbox

import "net/http"

type handler func(*call) *problem

type route struct {
	method string
	handle handler
}

func get(h handler) route    { return route{http.MethodGet, h} }
func posted(h handler) route { return route{http.MethodPost, h} }

const (
	usageEndpoint        = "/key-usage-info"
	checkRetweetEndpoint = "/check-retweet"
)

var routes = map[string]route{
	"/info":               get(withAccount((*call).info)),
	"/info-batch":         get((*call).infoBatch),
	"/about":              get(withOpenAccount((*call).about)),
	"/followers":          get(cappedAccountList((*World).followers)),
	"/follows":            get(cappedAccountList((*World).following)),
	"/verified-followers": get(withOpenAccount((*call).verifiedFollowers)),
	"/username-to-id":     get((*call).usernameToID),
	"/id-to-username":     get(withAccount((*call).idToUsername)),
	"/link-to-id":         get(withParam("link", (*call).linkToID)),

	"/tweet-info":      posted(withTweet((*call).tweetInfo)),
	"/tweet-info-bulk": posted((*call).tweetInfoBulk),
	"/user-tweets":     posted(withOpenAccount((*call).userTweets)),
	"/comments":        posted(withTweet((*call).comments)),
	"/quotes":          posted(withTweet((*call).quotes)),
	"/retweeters":      posted(withTweet((*call).retweeters)),
	"/article":         posted(withTweet((*call).article)),

	"/search-tweets": posted(withParam("query", (*call).searchTweets)),
	"/mentions":      posted(withParam("query", (*call).mentions)),
	"/search-users":  posted(withParam("query", (*call).searchUsers)),

	"/list-members":            get(inList("list_id", (*call).listMembers)),
	"/list-tweets":             get(inList("list_id", (*call).listTweets)),
	"/list-followers":          get(inList("list_link", (*call).listFollowers)),
	"/community-tweets":        posted(inCommunity("community_id", (*call).communityTweets)),
	"/community-search-tweets": posted(inCommunity("community_link", withParam("query", (*call).communitySearch))),
	"/community-members":       posted(inCommunity("community_link", (*call).communityMembers)),

	"/check-follow":           posted((*call).checkFollow),
	"/check-comment":          get(check((*call).checkComment)),
	"/check-quoted":           posted(check((*call).checkQuoted)),
	checkRetweetEndpoint:      posted(check((*call).checkRetweet)),
	"/check-community-member": posted(inCommunity("community_id", withAccount((*call).checkMember))),

	"/score":            get(scored((*call).score)),
	"/score-changes":    get(scored((*call).scoreChanges)),
	"/followers-stats":  get(scored((*call).followerStats)),
	"/top-followers":    get(scoredList((*World).topFollowers, writer.scoredFollower)),
	"/top-following":    get(scoredList((*World).topFollowing, writer.datedFollower)),
	"/new-followers-7d": get(scoredList((*World).newFollowers, writer.datedFollower)),
	"/new-following-7d": get(scoredList((*World).newFollowing, writer.datedFollower)),

	"/trends":     get(withParam("woeid", (*call).trends)),
	"/spaces":     get((*call).space),
	usageEndpoint: get((*call).keyUsage),
}

func (c *call) dispatch(req Request) *problem {
	r, ok := routes[req.Endpoint]
	switch {
	case !ok:
		return notFound("Endpoint")
	case r.method != req.Method:
		return &problem{http.StatusMethodNotAllowed, "method not allowed"}
	case req.malformed:
		return badRequest("invalid request body")
	}
	return reading(c.w, func() *problem { return r.handle(c) })
}
