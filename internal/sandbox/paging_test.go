package sandbox

import (
	"slices"
	"strings"
	"testing"
)

func TestListsMatchTheTruth(t *testing.T) {
	s := start(Config{Without: EndlessCursors})
	duck, popular := args{"username": "duckdb"}, s.PopularTweetID()
	community := args{"community_link": "https://x.com/i/communities/" + str(CommunityID)}
	for _, c := range []struct {
		endpoint string
		args     args
		want     []int64
	}{
		{"/followers", duck, userIDs(s.Followers("duckdb"))},
		{"/follows", args{"username": "demo_a"}, userIDs(s.Following("demo_a"))},
		{"/verified-followers", duck, userIDs(s.VerifiedFollowers("duckdb"))},
		{"/user-tweets", duck, tweetIDs(s.Timeline("duckdb"))},
		{"/comments", about(popular).with("order_by", "Recency"), tweetIDs(s.Replies(popular))},
		{"/quotes", about(popular), tweetIDs(s.Quotes(popular))},
		{"/retweeters", about(popular), userIDs(s.Retweeters(popular))},
		{"/mentions", latest("duckdb"), tweetIDs(s.Mentions("duckdb", always, always))},
		{"/search-users", args{"query": "mockley"}, userIDs(s.SearchUsers("mockley"))},
		{"/list-members", args{"list_id": str(ListID)}, userIDs(s.ListMembers())},
		{"/list-followers", args{"list_link": "https://x.com/i/lists/" + str(ListID)}, userIDs(s.ListFollowers())},
		{"/list-tweets", args{"list_id": str(ListID)}, tweetIDs(s.ListTweets())},
		{"/community-members", community, userIDs(s.CommunityMembers())},
		{"/community-tweets", args{"community_id": str(CommunityID), "order": "latest"}, tweetIDs(s.CommunityTweets(""))},
		{"/community-search-tweets", community.with("query", "the").with("order", "latest"), tweetIDs(s.CommunityTweets("the"))},
	} {
		between(t, c.endpoint+" size", len(c.want), 10, 2000)
		equal(t, c.endpoint, found(walk(t, s, c.endpoint, c.args)), c.want)
	}
}

func TestUnevenPages(t *testing.T) {
	w := start(Config{}).World
	entries := make([]entry, 200_000)
	for i := range entries {
		entries[i] = entry{int64(len(entries) - i), ref(i)}
	}
	l := tweetListing("test", fixed(entries))
	var items, short, empty, junk, run, longestRun int
	for pg := (page{next: firstPage(l, 0)}); !pg.last; {
		pg = w.readPage(l, pg.next, nil)
		junkHere := countOf(pg.items, func(r ref) bool { return r == none })
		items, junk = items+len(pg.items)-junkHere, junk+junkHere
		if len(pg.items) == 0 {
			empty, run = empty+1, run+1
			longestRun = max(longestRun, run)
			continue
		}
		run = 0
		if len(pg.items) != tweetsPerPage {
			short++
		}
	}
	equal(t, "items", items, len(entries))
	between(t, "short pages in 10,000", short, 150, 250)
	between(t, "junk items", junk, 150, 250)
	between(t, "empty pages", empty, 60, 140)
	equal(t, "most empty pages in a row", longestRun, 3)
}

func TestEvenPagesCostExactly(t *testing.T) {
	s := start(Config{Without: UnevenPages, Accounts: []Account{{Handle: "big", Followers: 2000}}})
	equal(t, "followers", len(found(walk(t, s, "/followers", args{"username": "big"}))), 2000)
	equal(t, "billed", s.Stats().ByEndpoint, map[string]int{"/followers": 10})
}

func TestEveryEndMarkerOccurs(t *testing.T) {
	s, markers := start(Config{}), map[string]bool{}
	for _, u := range s.Crowd(60) {
		pages := walk(t, s, "/follows", args{"user_id": str(u.ID)})
		marker, _, _ := strings.Cut(string(pages[len(pages)-1].Next), "17")
		markers[marker] = true
	}
	equal(t, "markers", markers, map[string]bool{``: true, `null`: true, `""`: true, `"0"`: true, `"0|`: true})
}

func TestCursorMistakes(t *testing.T) {
	s, who := start(Config{}), args{"username": "demo_a"}
	first := decode[wirePage](t, ask(s, "/follows", who))
	equal(t, `after "0"`, decode[wirePage](t, ask(s, "/follows", who.with("next_cursor", "0"))).ids(), first.ids())
	equal(t, "misnamed", decode[wirePage](t, ask(s, "/follows", who.with("cursor", first.cursor()))).ids(), first.ids())

	next := who.with("next_cursor", first.cursor())
	equal(t, "another listing", ask(s, "/followers", next).Code, 400)
	equal(t, "live", ask(s, "/follows", next).Code, 200)
	s.ExpireCursors()
	equal(t, "expired", ask(s, "/follows", next).Code, 400)
	equal(t, "new walk", len(found(walk(t, s, "/follows", who))), 230)
}

func TestCursorSurvivesChanges(t *testing.T) {
	s, who := start(Config{Without: UnevenPages}), args{"username": "duckdb"}
	before := s.Followers("duckdb")
	first := decode[wirePage](t, ask(s, "/followers", who))
	must(t, s.Follow("demo_a", "duckdb"))
	must(t, s.Unfollow(before[199].Username, "duckdb"))
	equal(t, "the rest", found(walk(t, s, "/followers", who.with("next_cursor", first.cursor()))), userIDs(before[200:]))
}

func TestEndlessCursors(t *testing.T) {
	s := start(Config{})
	for endpoint, size := range map[string]int{"/retweeters": 250, "/quotes": 45} {
		pages := walkUpTo(t, s, endpoint, about(s.PopularTweetID()), 12)
		equal(t, endpoint+" cursors", len(slices.Compact(slices.Sorted(slices.Values(convert(pages, wirePage.cursor))))), 12)
		equal(t, endpoint+" items", len(slices.Compact(slices.Sorted(slices.Values(found(pages))))), size)
	}
}

func TestCommentOrders(t *testing.T) {
	s := start(Config{})
	popular, newest := about(s.PopularTweetID()), tweetIDs(s.Replies(s.PopularTweetID()))
	relevant := found(walk(t, s, "/comments", popular))
	equal(t, "default is by time", slices.Equal(relevant, newest), false)
	equal(t, "default set", slices.Sorted(slices.Values(relevant)), slices.Sorted(slices.Values(newest)))
	likes := convert(found(walk(t, s, "/comments", popular.with("order_by", "Likes"))), func(id int64) int64 {
		tweet, _ := s.Tweet(id)
		return -tweet.Likes
	})
	equal(t, "by likes", slices.IsSorted(likes) && len(likes) == len(newest), true)
}

func TestCheckRetweetPages(t *testing.T) {
	type answer struct {
		wirePage
		Retweet   bool `json:"retweet"`
		Protected bool `json:"user_protected"`
	}
	s := start(Config{})
	answers := func(handle string) (got []bool) {
		for a := about(s.PopularTweetID()).with("username", handle); ; {
			page := decode[answer](t, ask(s, "/check-retweet", a))
			got = append(got, page.Retweet)
			if page.cursor() == "" {
				return got
			}
			a = a.with("next_cursor", page.cursor())
		}
	}
	equal(t, "on page 2", answers(s.Retweeters(s.PopularTweetID())[150].Username), []bool{false, true})
	equal(t, "never", answers("demo_a"), []bool{false, false, false})
}
