package sandbox

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestSeedDecidesTheWorld(t *testing.T) {
	tweets := func(seed uint64) []Tweet { return start(Config{Seed: seed}).Search("ducklake", always, always) }
	equal(t, "same seed", tweets(1), tweets(1))
	equal(t, "other seed", tweets(1)[0].Text == tweets(2)[0].Text, false)
	equal(t, "accounts at another time", New(Config{Now: testNow.Add(day)}).Crowd(5), start(Config{}).Crowd(5))
}

func TestBuiltInWorld(t *testing.T) {
	for name, s := range map[string]*Server{"2026": start(Config{}), "2000": New(Config{Now: time.Unix(946684800, 0)})} {
		equal(t, name+" matches", len(s.Search("duckdb OR ducklake", s.Now().Add(-30*day), s.Now())), 600)
		between(t, name+" discussed", len(s.Search("(duckdb OR ducklake) min_replies:10", s.Now().Add(-3*day), always)), 4, 8)
		equal(t, name+" followers", len(s.Followers("duckdb")), 1500)
		equal(t, name+" old ids", countOf(s.OwnTweets("demo_f"), func(o OwnTweet) bool { return o.ID < firstSnowflake }), 4)
	}
}

func TestTopicShape(t *testing.T) {
	s := start(Config{Topics: []Topic{{Word: "spiky", Tweets: 4000, BurstShare: 0.5, SameSecond: 700}}})
	seconds, hours, authors := map[int64]int{}, map[int64]int{}, map[int64]bool{}
	tweets := s.Search("spiky", testNow.Add(-7*day), testNow)
	for _, tweet := range tweets {
		seconds[tweet.CreatedAt.Unix()]++
		hours[tweet.CreatedAt.Unix()/3600]++
		authors[tweet.UserID] = true
	}
	equal(t, "tweets", len(slices.Compact(tweetIDs(tweets))), 4000)
	equal(t, "authors", len(authors), 800)
	between(t, "fullest second", slices.Max(slices.Collect(maps.Values(seconds))), 700, 705)
	between(t, "in busy hours", countOf(tweets, func(t Tweet) bool { return hours[t.CreatedAt.Unix()/3600] > 30 }), 2650, 2800)
}

func TestWatchlist(t *testing.T) {
	s := start(Config{Watchlist: 500})
	between(t, "tweets", len(s.OwnTweets("demo_0500")), 24, 52)
}

func TestCountsMoveWithChanges(t *testing.T) {
	s := start(Config{})
	root := publish(t, s, Draft{Author: "demo_b"}).ID
	counts := func() []int64 {
		u := decode[wireUser](t, ask(s, "/info", args{"username": "demo_a"}))
		return []int64{u.Tweets, u.Followers, decode[wireTweet](t, ask(s, "/tweet-info", about(root))).Replies}
	}
	equal(t, "at first", counts(), []int64{160, 450, 0})
	answer := publish(t, s, Draft{Author: "demo_a", ReplyTo: root})
	must(t, s.Follow("demo_b", "demo_a"))
	must(t, s.Follow("demo_b", "demo_a"))
	equal(t, "after adding", counts(), []int64{161, 451, 1})
	must(t, s.Delete(answer.ID))
	must(t, s.Suspend("demo_b"))
	u, _ := s.User("demo_a")
	equal(t, "after removing", []int64{u.Tweets, u.Followers}, []int64{160, 450})
	equal(t, "deleted", ask(s, "/tweet-info", about(answer.ID)).Code, 404)
	equal(t, "by a suspended account", ask(s, "/tweet-info", about(root)).Code, 404)
}

func TestHandleChangesHands(t *testing.T) {
	s := start(Config{})
	old, _ := s.User("demo_a")
	mention := s.Mentions("demo_a", always, always)[0]
	equal(t, "taking a held handle fails", s.Rename("demo_b", "Demo_A") != nil, true)
	must(t, s.Rename("demo_a", "moved"))
	taker, err := s.AddAccount("Demo_A")
	must(t, err)
	equal(t, "handle", decode[wireUser](t, ask(s, "/info", args{"username": "demo_a"})).truth(t), taker)
	equal(t, "id", decode[wireUser](t, ask(s, "/info", args{"user_id": str(old.ID)})).Username, "moved")
	equal(t, "old text", s.Mentions("moved", always, always)[0], mention)
}

func TestProtectingHidesTweets(t *testing.T) {
	s := start(Config{})
	must(t, s.SetProtected("demo_e", true))
	equal(t, "protected", len(found(walk(t, s, "/search-tweets", latest("from:demo_e")))), 0)
	must(t, s.SetProtected("demo_e", false))
	equal(t, "open", len(found(walk(t, s, "/search-tweets", latest("from:demo_e")))), 25)
}

func TestViewsGoBlankForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(Config{})
		views := func() int64 { return *decode[wireTweet](t, ask(s, "/tweet-info", about(s.ArticleID()))).Views }
		must(t, s.BlankViews(s.ArticleID(), time.Minute))
		equal(t, "blank", views(), 0)
		time.Sleep(time.Minute)
		equal(t, "back", views(), *s.Article().Tweet.Views)
	})
}

func TestPostingWhileServing(t *testing.T) {
	s := start(Config{})
	var wg sync.WaitGroup
	for range 40 {
		wg.Go(func() {
			if _, err := s.Post(Draft{Topic: "ducklake"}); err != nil {
				t.Error(err)
			}
			equal(t, "status", ask(s, "/search-tweets", latest("ducklake")).Code, 200)
		})
	}
	wg.Wait()
	equal(t, "matches", len(found(walk(t, s, "/search-tweets", latest("ducklake")))), 190)
}

func TestWriteTopic(t *testing.T) {
	cfg := Config{Now: testNow, Topics: []Topic{{Word: "bulk", Tweets: 1000}}}
	var out bytes.Buffer
	must(t, WriteTopic(&out, cfg, "bulk"))
	var pages []wirePage
	for line := range strings.Lines(out.String()) {
		var p wirePage
		must(t, json.Unmarshal([]byte(line), &p))
		pages = append(pages, p)
	}
	equal(t, "pages", len(pages), 50)
	equal(t, "ids", found(pages), tweetIDs(New(cfg).Search("bulk", always, always)))
	between(t, "bytes on a page", out.Len()/len(pages), 27_000, 33_000)
}

// discard is a ResponseWriter that costs nothing.
type discard struct {
	io.Writer
	header http.Header
}

func (d discard) Header() http.Header { return d.header }
func (discard) WriteHeader(int)       {}

func BenchmarkSearchPage(b *testing.B) {
	s := start(Config{Topics: []Topic{{Word: "bulk", Tweets: 300_000}}})
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		until := testNow.Add(-time.Duration(i%2000) * 5 * time.Minute).Format("2006-01-02_15:04:05_UTC")
		body := strings.NewReader(`{"order":"latest","query":"(bulk) since:2026-01-01 until:` + until + `"}`)
		r, _ := http.NewRequestWithContext(b.Context(), http.MethodPost, "/search-tweets", body)
		r.Header.Set("ApiKey", "k")
		s.ServeHTTP(discard{io.Discard, http.Header{}}, r)
	}
}
