package sandbox

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestCapsGiveTheNewestAndLeaveCountsWhole(t *testing.T) {
	s := start(Config{
		Without: EndlessCursors, CommunityMembers: 9500, ListTweets: 1500,
		ListHorizon: 800, ReactionCap: 40, FollowerCap: 200, MemberCap: 9300,
	})
	popular := s.PopularTweetID()
	read := func(endpoint string, a args) []int64 { return found(walk(t, s, endpoint, a)) }
	equal(t, "members", len(s.CommunityMembers()), 9500)
	between(t, "list tweets", len(s.ListTweets()), 1500, 2500)
	equal(t, "/community-members", read("/community-members", args{"community_link": str(CommunityID)}), userIDs(s.CommunityMembers())[:9300])
	equal(t, "/list-tweets", read("/list-tweets", args{"list_id": str(ListID)}), tweetIDs(s.ListTweets())[:800])
	equal(t, "/comments", read("/comments", about(popular).with("order_by", "Recency")), tweetIDs(s.Replies(popular))[:40])
	equal(t, "/quotes", read("/quotes", about(popular)), tweetIDs(s.Quotes(popular))[:40])
	equal(t, "/follows", read("/follows", args{"username": "demo_a"}), userIDs(s.Following("demo_a"))[:200])
	equal(t, "reply_count", decode[wireTweet](t, ask(s, "/tweet-info", about(popular))).Replies, 65)

	followers, duckdb := s.Followers("duckdb"), args{"username": "duckdb"}
	equal(t, "/followers", read("/followers", duckdb), userIDs(followers[:200]))
	s.SetFollowerCap(0)
	s.SetDropped(followers[0].Username, true)
	equal(t, "one dropped", read("/followers", duckdb), userIDs(followers[1:]))
	equal(t, "followers_count", decode[wireUser](t, ask(s, "/info", duckdb)).Followers, 1500)
	s.SetDropped(followers[0].Username, false)
	equal(t, "none dropped", read("/followers", duckdb), userIDs(followers))
}

func TestSearchesThatStandInForOtherEndpoints(t *testing.T) {
	s := start(Config{Without: AllQuirks, ListHorizon: 20, ReactionCap: 20, Accounts: []Account{{Handle: "x"}, {Handle: "hidden", Tweets: 30, HiddenFromSearch: true}}})
	search := func(query string) []int64 { return found(walk(t, s, "/search-tweets", latest(query))) }
	posts := 0
	post := func(d Draft) int64 {
		posts++
		d.At = testNow.Add(time.Duration(posts) * time.Second)
		return publish(t, s, d).ID
	}
	root := post(Draft{Author: "x", Mention: "x"})
	own := post(Draft{Author: "x", ReplyTo: root})
	other := post(Draft{Author: "demo_a", ReplyTo: own})
	deleted := post(Draft{Author: "demo_b", ReplyTo: other})
	deep := post(Draft{Author: "demo_c", ReplyTo: deleted})
	must(t, s.Delete(deleted))

	equal(t, "to:", search("to:x"), []int64{other, own})
	equal(t, "conversation_id:", search("conversation_id:"+str(root)), []int64{deep, other, own, root})
	equal(t, "@", search("@x"), []int64{other, root})
	equal(t, "-from:", search("@x -from:x"), []int64{other})
	equal(t, "/mentions", found(walk(t, s, "/mentions", latest("x"))), []int64{other})
	equal(t, "Mentions", tweetIDs(s.Mentions("x", always, always)), []int64{other})
	equal(t, "quoted_tweet_id:", search("quoted_tweet_id:"+str(s.PopularTweetID())), tweetIDs(s.Quotes(s.PopularTweetID())))
	equal(t, "list:", search("list:" + str(ListID))[:300], tweetIDs(slices.DeleteFunc(s.ListTweets(), func(x Tweet) bool { return x.RetweetedID != 0 }))[:300])
	equal(t, "a hidden account", search("from:hidden"), nil)
	between(t, "its timeline", len(found(walk(t, s, "/user-tweets", args{"username": "hidden"}))), 20, 35)
}

func TestTheCursorFieldCanBeRenamed(t *testing.T) {
	body := ask(start(Config{CursorField: "cursor"}), "/search-tweets", latest("duckdb")).Body.String()
	equal(t, "old and new name", []bool{strings.Contains(body, "next_cursor"), strings.Contains(body, `,"cursor":"`)}, []bool{false, true})
}

func TestSinceDateCanLeaveOutItsDay(t *testing.T) {
	s := start(Config{ExclusiveSinceDate: true})
	got := found(walk(t, s, "/mentions", latest("duckdb").with("since_date", "2026-07-20")))
	equal(t, "mentions", got, tweetIDs(s.Mentions("duckdb", time.Date(2026, 7, 21, 0, 0, 0, 0, time.UTC), always)))
}

func TestTheClockCanBeBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(testNow))
		s := New(Config{ClockBehind: 3 * time.Hour})
		equal(t, "the history's end", s.Now(), testNow.Add(-3*time.Hour))
		time.Sleep(time.Hour)
		want := testNow.Add(-2 * time.Hour)
		equal(t, "a new tweet", publish(t, s, Draft{}).CreatedAt, want)
		equal(t, "an answer", ping(s, "k").Header().Get("Date"), want.Format(http.TimeFormat))
		equal(t, "a refusal", ping(s, "").Header().Get("Date"), want.Format(http.TimeFormat))
	})
}

func TestRequestsPastMaxInFlightGetABare429(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(Config{MaxInFlight: 25, Latency: time.Second})
		for range 2 {
			var group sync.WaitGroup
			for range 30 {
				group.Go(func() { equal(t, "Retry-After", ping(s, "k").Header().Get("Retry-After"), "") })
			}
			group.Wait()
		}
		equal(t, "billed and refused", []int{s.Stats().Billed, s.Stats().Refused}, []int{50, 10})
	})
}

func TestForbiddenRefusesUsageToo(t *testing.T) {
	s := start(Config{})
	s.SetForbidden("key revoked")
	usage := ask(s, usageEndpoint, nil)
	equal(t, "statuses", []int{ping(s, "k").Code, usage.Code}, []int{403, 403})
	equal(t, "body", usage.Body.String(), `{"message":"key revoked"}`)
	s.SetForbidden("")
	equal(t, "status afterwards", ping(s, "k").Code, 200)
}
