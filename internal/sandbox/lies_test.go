package sandbox

import (
	"slices"
	"testing"
	"time"
)

type pagedCase struct {
	endpoint string
	args     args
}

func tweetListings(s *Server) []pagedCase {
	popular := about(s.PopularTweetID())
	return []pagedCase{
		{"/search-tweets", latest("duckdb")},
		{"/mentions", latest("duckdb")},
		{"/user-tweets", args{"username": "demo_a"}},
		{"/list-tweets", args{"list_id": str(ListID)}},
		{"/community-tweets", args{"community_id": str(CommunityID), "order": "latest"}},
		{"/comments", popular},
		{"/quotes", popular},
	}
}

func userListings(s *Server) []pagedCase {
	return []pagedCase{
		{"/followers", args{"username": "duckdb"}},
		{"/follows", args{"username": "demo_a"}},
		{"/retweeters", about(s.PopularTweetID())},
		{"/list-members", args{"list_id": str(ListID)}},
		{"/list-followers", args{"list_link": str(ListID)}},
		{"/community-members", args{"community_link": str(CommunityID)}},
	}
}

func TestEveryListingEndsFalselyOnceInEachPlace(t *testing.T) {
	honest := start(Config{Without: AllQuirks})
	for _, lie := range []Lie{EmptyEnd, MissingCursor} {
		s := start(Config{Without: AllQuirks, LieRate: 1, Lies: []Lie{lie}})
		for _, c := range slices.Concat(tweetListings(s), userListings(s)) {
			s.ResetStats()
			whole := walk(t, honest, c.endpoint, c.args)
			first := 0
			if lie == MissingCursor {
				first = 1
			}
			// Each walk gets one page further than the one before.
			for n := first; n <= len(whole); n++ {
				equal(t, c.endpoint, found(walk(t, s, c.endpoint, c.args)), found(whole[:n]))
			}
			equal(t, c.endpoint+" lies", s.Stats().Lies, len(whole)-first)
		}
	}
}

func TestAFirstPageIsHonestAfterAnEmptyOneOnTheSameSubject(t *testing.T) {
	s := start(Config{Without: AllQuirks, LieRate: 1, Lies: []Lie{EmptyEnd}})
	size := func(endpoint, query string) int { return len(found(walkUpTo(t, s, endpoint, latest(query), 1))) }
	equal(t, "/mentions", size("/mentions", "duckdb"), 0)

	s.SetDown(true)
	ask(s, "/mentions", latest("duckdb"))
	s.SetDown(false)
	equal(t, "its search, after a fault", size("/search-tweets", "(@DuckDB -from:duckdb) until:2026-07-28"), 20)
	equal(t, "a new place", size("/search-tweets", "(@duckdb) until:2026-07-25"), 0)
	equal(t, "another subject", size("/search-tweets", "ducklake"), 0)
}

func TestAnOldTweetComesOnTopOfAPage(t *testing.T) {
	cfg := Config{Without: AllQuirks, Accounts: []Account{{Handle: "old", Tweets: 500, Span: 500 * day}}}
	honest := start(cfg)
	cfg.LieRate, cfg.Lies = 1, []Lie{OldTweet}
	for _, c := range tweetListings(honest) {
		s := start(cfg)
		want, got := walk(t, honest, c.endpoint, c.args), walk(t, s, c.endpoint, c.args)
		extras := tweetIDs(s.ExtraTweets())
		isExtra := func(id int64) bool { return slices.Contains(extras, id) }
		equal(t, c.endpoint+" without the extras", slices.DeleteFunc(found(got), isExtra), found(want))
		for _, p := range got[:len(got)-1] { // The last may hold the oldest tweet of all.
			equal(t, c.endpoint+" extras on a page", countOf(p.ids(), isExtra), 1)
		}
	}

	s := start(cfg)
	walk(t, s, "/search-tweets", latest("duckdb"))
	ages := convert(s.ExtraTweets(), func(x Tweet) time.Duration { return testNow.Sub(x.CreatedAt) })
	between(t, "days of the oldest", int(slices.Max(ages)/day), 395, 405)
	between(t, "days of the newest", int(slices.Min(ages)/day), 3, 33)

	s.ResetStats()
	for _, c := range userListings(s) {
		walk(t, s, c.endpoint, c.args)
	}
	equal(t, "lies in lists of accounts", s.Stats().Lies, 0)
}

func TestTheLieRateIsSeededAndCanChange(t *testing.T) {
	read := func(s *Server) (ids []int64) {
		for n := range 1000 {
			ids = append(ids, found(walkUpTo(t, s, "/user-tweets", args{"username": WatchlistHandle(n + 1)}, 1))...)
		}
		return ids
	}
	cfg := Config{Watchlist: 1000, LieRate: 0.1}
	s := start(cfg)
	equal(t, "the same seed", read(s), read(start(cfg)))
	between(t, "lies", s.Stats().Lies, 70, 130)
	s.SetLieRate(0)
	s.ResetStats()
	read(s)
	equal(t, "lies at rate 0", s.Stats().Lies, 0)
}

func TestARetweetCheckCanEndEarlyOrNever(t *testing.T) {
	type answer struct {
		wirePage
		Retweet   bool `json:"retweet"`
		Protected bool `json:"user_protected"`
	}
	check := func(s *Server, handle string) (pages int, retweeted bool) {
		a := about(s.PopularTweetID()).with("username", handle)
		for pages = 1; ; pages++ {
			got := decode[answer](t, ask(s, "/check-retweet", a))
			if got.cursor() == "" || pages == 50 {
				return pages, got.Retweet
			}
			a = a.with("next_cursor", got.cursor())
		}
	}
	s := start(Config{LieRate: 1, Lies: []Lie{EmptyEnd}})
	newest := s.Retweeters(s.PopularTweetID())[0].Username
	_, first := check(s, newest)
	_, second := check(s, newest)
	equal(t, "two checks", []bool{first, second}, []bool{false, true})

	s = start(Config{EndlessChecks: true})
	hit, _ := check(s, newest)
	miss, _ := check(s, "demo_a")
	equal(t, "pages for a hit and a miss", []int{hit, miss}, []int{1, 50})
}
