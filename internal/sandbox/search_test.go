package sandbox

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// The clock is fake because a long query reaches back from the present.
func TestQueryLanguage(t *testing.T) { synctest.Test(t, testQueryLanguage) }

func testQueryLanguage(t *testing.T) {
	s, letters := start(Config{}), map[int64]string{}
	at := func(date int) time.Time { return time.Date(2026, 7, date, 0, 0, 0, 0, time.UTC) }
	a := publish(t, s, Draft{Author: "demo_a", At: at(1), Text: "red fox"})
	b := publish(t, s, Draft{Author: "demo_b", At: at(2), Text: "Fox, #red", ReplyTo: a.ID})
	c := publish(t, s, Draft{Author: "demo_b", At: at(3), Text: "blue hen @demo_a"})
	old := publish(t, s, Draft{Author: "demo_c", At: at(-200), Text: "hen"})
	publish(t, s, Draft{Author: "demo_c", At: at(4), RetweetOf: a.ID})
	must(t, s.SetCounts(c.ID, Counts{Likes: 1_000_000}))
	letters[a.ID], letters[b.ID], letters[c.ID], letters[old.ID] = "a", "b", "c", "o"

	for query, want := range map[string]string{
		`RED`:                               "ba",
		`#red`:                              "b",
		`"red fox"`:                         "a",
		`red -"red fox"`:                    "b",
		`red OR hen`:                        "cbao",
		`red OR hen from:demo_b`:            "cba",
		`(red OR hen) from:demo_b`:          "cb",
		`(red OR hen) -(fox OR blue)`:       "o",
		`(red OR hen) @demo_a`:              "cb",
		`(red OR hen) to:demo_a`:            "b",
		`min_faves:1000000`:                 "c",
		`blue lang:` + c.Lang:               "c",
		`blue lang:xx`:                      "",
		`fox since:2026-07-02`:              "b",
		`fox until:2026-07-02`:              "a",
		`fox until:2026-07-02_00:00:01_UTC`: "ba",
		`hen OR fox since:2026-07-02`:       "cbo",
		`fox since_id:` + str(b.ID):         "ba",
		`) (fox`:                            "ba",

		`fox since:2026-01-01 since:2026-01-02`:                     "",
		`fox` + strings.Repeat(" min_faves:0", 21) + ` from:demo_b`: "b",
		`fox` + strings.Repeat(" min_faves:0", 22) + ` from:demo_b`: "ba",
		`hen` + strings.Repeat(" OR "+strings.Repeat("z", 28), 10):  "co",
		`hen` + strings.Repeat(" OR "+strings.Repeat("z", 28), 11):  "c",
		`hen` + strings.Repeat(" -"+strings.Repeat("z", 28), 11):    "co",
	} {
		got := convert(found(walk(t, s, "/search-tweets", latest(query))), func(id int64) string { return cmp.Or(letters[id], "?") })
		equal(t, query, strings.Join(got, ""), want)
	}
}

func TestTopicIndexAgreesWithTheText(t *testing.T) {
	s := start(Config{Topics: []Topic{{Word: "table", Tweets: 300}}}) // also a filler word
	saysIt := func(t Tweet) bool { return slices.Contains(bareWords(t.Text), "table") }
	equal(t, "by text", countOf(s.Search("min_faves:0", always, always), saysIt), 300)
	equal(t, "by index", countOf(s.Search("table", always, always), saysIt), 300)
}

func TestPopularIsIncomplete(t *testing.T) {
	s := start(Config{})
	between(t, "matches", len(found(walk(t, s, "/search-tweets", args{"query": "ducklake"}))), 50, 100)
}

func TestSearchUsuallyEndsWithAnEmptyPage(t *testing.T) {
	s, trailing := start(Config{}), 0
	for i := range int64(50) {
		pages := walk(t, s, "/search-tweets", latest("from:demo_e -x"+str(i)))
		if len(pages[len(pages)-1].Tweets) == 0 {
			trailing++
		}
	}
	between(t, "of 50", trailing, 40, 49)
}

func TestLongChainsSkipTweets(t *testing.T) {
	s := start(Config{
		Without: UnevenPages, Topics: []Topic{{Word: "long", Tweets: 1000}}, Accounts: []Account{{Handle: "known", Mentions: 1000}},
	})
	for _, c := range []struct{ endpoint, query, truth string }{{"/search-tweets", "long", "long"}, {"/mentions", "known", "@known"}} {
		got := found(walk(t, s, c.endpoint, latest(c.query)))
		equal(t, "first 25 pages", got[:500], tweetIDs(s.Search(c.truth, always, always))[:500])
		between(t, "in all", len(got), 920, 980)
		equal(t, "same losses twice", slices.Equal(got, found(walk(t, s, c.endpoint, latest(c.query)))), false)
	}
}

func TestMentionsAgreeWithSearch(t *testing.T) {
	s := start(Config{})
	bounded := latest("duckdb").with("since_date", "2026-07-10").with("until_date", "2026-07-20")
	got := found(walk(t, s, "/mentions", bounded))
	between(t, "mentions", len(got), 15, 50)
	equal(t, "search", got, found(walk(t, s, "/search-tweets", latest("@duckdb since:2026-07-10 until:2026-07-20"))))
	equal(t, "with a time", ask(s, "/mentions", bounded.with("since_date", "2026-07-10_09:00:00_UTC")).Code, 400)
}

func TestLateIndexing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(Config{IndexDelay: time.Minute})
		id := publish(t, s, Draft{Topic: "fresh"}).ID
		time.Sleep(59 * time.Second)
		equal(t, "early", found(walk(t, s, "/search-tweets", latest("fresh"))), nil)
		time.Sleep(2 * time.Second)
		equal(t, "later", found(walk(t, s, "/search-tweets", latest("fresh"))), []int64{id})
	})
}

func TestTimeline(t *testing.T) {
	s := start(Config{Without: EarlyEnds, Accounts: []Account{{Handle: "busy", Tweets: 3000, Retweets: 200}}})
	user, _ := s.User("busy")
	own, shown := s.OwnTweets("busy"), s.Timeline("busy")
	equal(t, "tweets_count", user.Tweets, 3200)
	equal(t, "walk", found(walk(t, s, "/user-tweets", args{"username": "busy"})), tweetIDs(shown))
	equal(t, "first is the old pin", []int64{shown[0].ID}, user.PinnedTweetIDs)
	equal(t, "cap and pin", countOf(own, func(o OwnTweet) bool { return o.ByTimeline }), 851)
	equal(t, "by search", countOf(own, func(o OwnTweet) bool { return o.BySearch }), 3000)
	equal(t, "from:", len(s.Search("from:busy", always, always)), 3000)
	between(t, "retweets", countOf(shown, func(t Tweet) bool { return t.RetweetedID != 0 }), 30, 100)
	between(t, "other authors", countOf(shown, func(t Tweet) bool { return t.UserID != user.ID }), 5, 40)
	equal(t, "replies to others", countOf(shown, func(t Tweet) bool { return t.InReplyToID != 0 && t.InReplyToUsername != "busy" }), 0)
	inThreadOrder := 0
	for i, tweet := range shown[1:] {
		if tweet.InReplyToID == shown[i].ID {
			inThreadOrder++
		}
	}
	between(t, "thread tweets after their parent", inThreadOrder, 50, 150)
}

func TestTimelinesEndEarly(t *testing.T) {
	accounts := []Account{{Handle: "cut", Tweets: 200, TimelineEndsAfter: 50}}
	for i := range int64(40) {
		accounts = append(accounts, Account{Handle: "long" + str(i), Tweets: 1200})
	}
	s := start(Config{Accounts: accounts})
	equal(t, "forced, with the pin", countOf(s.OwnTweets("cut"), func(o OwnTweet) bool { return o.ByTimeline }), 51)
	between(t, "of 40", countOf(accounts[1:], func(a Account) bool {
		return len(s.timelineReach(s.byHandle(a.Handle))) < timelineCap
	}), 2, 16)
}
