package sandbox

import "net/http"

type handler func(*call) *problem

type route struct {
	method string
	handle handler
}

func get(h handler) route    { return route{http.MethodGet, h} }
func posted(h handler) route { return route{http.MethodPost, h} }

const usageEndpoint = "/key-usage-info"

var routes = map[string]route{
	"/info":               get((*call).info),
	"/info-batch":         get((*call).infoBatch),
	"/about":              get((*call).about),
	"/followers":          get(accountList((*World).followers)),
	"/follows":            get(accountList((*World).following)),
	"/verified-followers": get(accountList((*World).verifiedFollowers)),
	"/username-to-id":     get((*call).usernameToID),
	"/id-to-username":     get((*call).idToUsername),
	"/link-to-id":         get((*call).linkToID),

	"/tweet-info":      posted((*call).tweetInfo),
	"/tweet-info-bulk": posted((*call).tweetInfoBulk),
	"/user-tweets":     posted((*call).userTweets),
	"/comments":        posted((*call).comments),
	"/quotes":          posted((*call).quotes),
	"/retweeters":      posted((*call).retweeters),
	"/article":         posted((*call).article),

	"/search-tweets": posted((*call).searchTweets),
	"/mentions":      posted((*call).mentions),
	"/search-users":  posted((*call).searchUsers),

	"/list-members":            get(inList("list_id", (*call).listMembers)),
	"/list-tweets":             get(inList("list_id", (*call).listTweets)),
	"/list-followers":          get(inList("list_link", (*call).listFollowers)),
	"/community-tweets":        posted(inCommunity("community_id", (*call).communityTweets)),
	"/community-search-tweets": posted(inCommunity("community_link", (*call).communitySearch)),
	"/community-members":       posted(inCommunity("community_link", (*call).communityMembers)),

	"/check-follow":           posted((*call).checkFollow),
	"/check-comment":          get(check((*call).checkComment)),
	"/check-quoted":           posted(check((*call).checkQuoted)),
	"/check-retweet":          posted(check((*call).checkRetweet)),
	"/check-community-member": posted(inCommunity("community_id", (*call).checkMember)),

	"/score":            get(scored((*call).score)),
	"/score-changes":    get(scored((*call).scoreChanges)),
	"/followers-stats":  get(scored((*call).followerStats)),
	"/top-followers":    get(scoredList((*World).topFollowers, writer.scoredFollower)),
	"/top-following":    get(scoredList((*World).topFollowing, writer.datedFollower)),
	"/new-followers-7d": get(scoredList((*World).newFollowers, writer.datedFollower)),
	"/new-following-7d": get(scoredList((*World).newFollowing, writer.datedFollower)),

	"/trends":     get((*call).trends),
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
