// Package extract reads the Sorsa API: its endpoints, and the walks that page
// through them without gaps or loops. It knows no tables. What it emits is
// pages, each with the checkpoint that holds once the page is stored.
package extract

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"sorsa-etl/extract/client"
	"sorsa-etl/internal/targets"
)

// Endpoint is one operation of the API. It ignores parameters that it does not
// know, so a wrong name here buys the wrong thing without an error.
type Endpoint struct {
	Method, Path string
	// Input takes the target, and Second its subject or query.
	Input, Second string
	// Link turns the target into the link that Input wants.
	Link string
	// Fixed is sent with every request, as name=value.
	Fixed string
	// List is the key of the items. It is empty if the answer is one object.
	List string
	// Until is the key whose being true ends a walk early.
	Until string
	// Endless endpoints end by handing out new cursors with nothing new in them.
	Endless bool
	// Sliced endpoints take bounds of time, so that a range is read in parallel slices.
	Sliced bool
}

const (
	get  = http.MethodGet
	post = http.MethodPost

	// The default order, popular, leaves tweets out.
	latest = "order=latest"

	listLink      = "https://x.com/i/lists/%s"
	communityLink = "https://x.com/i/communities/%s"
)

// The endpoints in use.
var (
	InfoBatch     = Endpoint{Method: get, Path: "/info-batch", Input: "user_ids", List: "users"}
	InfoByHandles = Endpoint{Method: get, Path: "/info-batch", Input: "usernames", List: "users"}
	TweetInfoBulk = Endpoint{Method: post, Path: "/tweet-info-bulk", Input: "tweet_links", List: "tweets"}

	SearchTweets    = Endpoint{Method: post, Path: "/search-tweets", Input: "query", Fixed: latest, List: "tweets", Sliced: true}
	Mentions        = Endpoint{Method: post, Path: "/mentions", Input: "query", Fixed: latest, List: "tweets", Sliced: true}
	UserTweets      = Endpoint{Method: post, Path: "/user-tweets", Input: "user_id", List: "tweets"}
	ListTweets      = Endpoint{Method: get, Path: "/list-tweets", Input: "list_id", List: "tweets"}
	CommunityTweets = Endpoint{Method: post, Path: "/community-tweets", Input: "community_id", Fixed: latest, List: "tweets"}
	CommunitySearch = Endpoint{Method: post, Path: "/community-search-tweets", Input: "community_link", Link: communityLink, Second: "query", Fixed: latest, List: "tweets"}
	Comments        = Endpoint{Method: post, Path: "/comments", Input: "tweet_link", Fixed: "order_by=Recency", List: "tweets"}
	Quotes          = Endpoint{Method: post, Path: "/quotes", Input: "tweet_link", List: "tweets", Endless: true}

	Followers         = Endpoint{Method: get, Path: "/followers", Input: "user_id", List: "users"}
	Follows           = Endpoint{Method: get, Path: "/follows", Input: "user_id", List: "users"}
	VerifiedFollowers = Endpoint{Method: get, Path: "/verified-followers", Input: "user_id", List: "users"}
	Retweeters        = Endpoint{Method: post, Path: "/retweeters", Input: "tweet_link", List: "users", Endless: true}
	SearchUsers       = Endpoint{Method: post, Path: "/search-users", Input: "query", List: "users"}
	ListMembers       = Endpoint{Method: get, Path: "/list-members", Input: "list_id", List: "users"}
	ListFollowers     = Endpoint{Method: get, Path: "/list-followers", Input: "list_link", Link: listLink, List: "users"}
	CommunityMembers  = Endpoint{Method: post, Path: "/community-members", Input: "community_link", Link: communityLink, List: "users"}

	About          = Endpoint{Method: get, Path: "/about", Input: "user_id"}
	Score          = Endpoint{Method: get, Path: "/score", Input: "user_id"}
	ScoreChanges   = Endpoint{Method: get, Path: "/score-changes", Input: "user_id"}
	FollowersStats = Endpoint{Method: get, Path: "/followers-stats", Input: "user_id"}
	TopFollowers   = Endpoint{Method: get, Path: "/top-followers", Input: "user_id", List: "users"}
	TopFollowing   = Endpoint{Method: get, Path: "/top-following", Input: "user_id", List: "users"}
	NewFollowers   = Endpoint{Method: get, Path: "/new-followers-7d", Input: "user_id", List: "users"}
	NewFollowing   = Endpoint{Method: get, Path: "/new-following-7d", Input: "user_id", List: "users"}
	Article        = Endpoint{Method: post, Path: "/article", Input: "tweet_link"}
	Trends         = Endpoint{Method: get, Path: "/trends", Input: "woeid", List: "trends"}
	Spaces         = Endpoint{Method: get, Path: "/spaces", Input: "id"}

	// CheckFollow asks whether account 2 follows account 1.
	CheckFollow  = Endpoint{Method: post, Path: "/check-follow", Input: "user_id_2", Second: "user_id_1"}
	CheckComment = Endpoint{Method: get, Path: "/check-comment", Input: "user_id", Second: "tweet_link"}
	CheckQuoted  = Endpoint{Method: post, Path: "/check-quoted", Input: "user_id", Second: "tweet_link"}
	CheckRetweet = Endpoint{Method: post, Path: "/check-retweet", Input: "user_id", Second: "tweet_link", Until: "retweet"}
	CheckMember  = Endpoint{Method: post, Path: "/check-community-member", Input: "user_id", Second: "community_id"}
)

// Inputs returns the parameters for a target.
func (e Endpoint) Inputs(target targets.Target) url.Values {
	values, first := url.Values{}, target.Key()
	if e.Second != "" {
		first = strconv.FormatInt(target.ID, 10)
		values.Set(e.Second, cmp.Or(target.Text, strconv.FormatInt(target.Subject, 10)))
	}
	if e.Link != "" {
		first = fmt.Sprintf(e.Link, first)
	}
	values.Set(e.Input, first)
	if name, value, ok := strings.Cut(e.Fixed, "="); ok {
		values.Set(name, value)
	}
	return values
}

// Request puts the inputs in the query string or in a JSON body.
func (e Endpoint) Request(inputs url.Values) client.Request {
	if e.Method == get {
		return client.Request{Method: get, Path: e.Path, Query: inputs}
	}
	var body jx.Encoder
	body.ObjStart()
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		body.FieldStart(name)
		if name != TweetInfoBulk.Input {
			body.Str(inputs.Get(name))
			continue
		}
		body.ArrStart()
		for _, value := range inputs[name] {
			body.Str(value)
		}
		body.ArrEnd()
	}
	body.ObjEnd()
	return client.Request{Method: post, Path: e.Path, Body: body.Bytes()}
}
