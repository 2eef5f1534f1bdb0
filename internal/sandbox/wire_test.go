package sandbox

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"
)

func parseCreatedAt(t *testing.T, text string) time.Time {
	t.Helper()
	at, err := time.Parse("Mon Jan 02 15:04:05 +0000 2006", text)
	must(t, err)
	return at
}

func (u wireUser) truth(t *testing.T) User {
	return User{
		ID: parseID(u.ID), Username: u.Username, DisplayName: u.DisplayName, Description: u.Description, Location: u.Location,
		CreatedAt: parseCreatedAt(t, u.CreatedAt), Followers: u.Followers, Following: u.Following, Tweets: u.Tweets,
		Favourites: u.Favourites, Media: u.Media, Verified: u.Verified, Protected: u.Protected, CanDM: u.CanDM,
		PossiblySensitive: u.Sensitive, ProfileImageURL: u.Image, BannerURL: u.Banner, BioURLs: u.BioURLs,
		PinnedTweetIDs: convert(u.Pinned, parseID),
	}
}

func (w wireTweet) truth(t *testing.T) Tweet {
	tweet := Tweet{
		ID: parseID(w.ID), UserID: parseID(w.User.ID), CreatedAt: parseCreatedAt(t, w.CreatedAt), Lang: w.Lang,
		Text:           strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">").Replace(w.Text),
		ConversationID: parseID(w.Conversation), InReplyToID: parseID(w.InReplyTo), InReplyToUsername: w.InReplyToWho,
		Likes: w.Likes, Replies: w.Replies, Retweets: w.Retweets, Quotes: w.Quotes, Views: w.Views, Bookmarks: w.Bookmarks,
		Media: w.Entities, RepliesLimited: w.Limited, MadeWithAI: w.AI, PaidPartnership: w.Paid,
	}
	if w.Quoted != nil {
		tweet.QuotedID = parseID(w.Quoted.ID)
	}
	return tweet
}

func TestTweetsAndAuthorsMatchTheTruth(t *testing.T) {
	s := start(Config{Without: JunkItems})
	pages := walk(t, s, "/search-tweets", latest("duckdb"))
	equal(t, "matches", len(found(pages)), 450)
	for _, page := range pages {
		for _, got := range page.Tweets {
			want, _ := s.Tweet(parseID(got.ID))
			want.Hashtags, want.Cashtags, want.Mentions, want.URLs = nil, nil, nil, nil
			equal(t, "tweet", got.truth(t), want)
			equal(t, "time in the id", want.ID>>22+1288834974657-want.CreatedAt.UnixMilli() < 1000, true)
			author, _ := s.UserByID(want.UserID)
			equal(t, "author", got.User.truth(t), author)
			if got.Quoted != nil {
				equal(t, "nested entities", len(got.Quoted.Entities), 0)
			}
		}
	}
}

func TestPagesHoldTheAwkwardForms(t *testing.T) {
	var out bytes.Buffer
	must(t, WriteTopic(&out, Config{Now: testNow}, "duckdb"))
	for _, want := range []string{
		"R&amp;D", "&amp;lt;", "&amp;copy=2", "🦆", "🔗https://", `\n`, `"bio_urls":null`, `"pinned_tweet_ids":null`,
		`"view_count":null`, `"bookmark_count":null`, `"location":null`, `"entities":[]`, `"animated_gif"`,
	} {
		equal(t, want, strings.Contains(out.String(), want), true)
	}
}

func TestEntitiesComeFromTheText(t *testing.T) {
	s := start(Config{})
	got := publish(t, s, Draft{Text: "Hi @Demo_B (#Tag, #1) $FAKE $5 me@mail.example seehttps://a.example/#x"})
	equal(t, "entities", [][]string{got.Mentions, got.Hashtags, got.Cashtags, got.URLs},
		[][]string{{"Demo_B"}, {"Tag"}, {"FAKE"}, {"https://a.example/#x"}})
}

func TestRetweetSplitsCountsAndCutsText(t *testing.T) {
	s := start(Config{})
	original := publish(t, s, Draft{Author: "demo_b", Text: strings.Repeat("start ", 30) + "end #tag"})
	must(t, s.SetCounts(original.ID, Counts{Likes: 7, Views: 900, Bookmarks: 3}))
	publish(t, s, Draft{ReplyTo: original.ID})
	publish(t, s, Draft{QuoteOf: original.ID})
	rt := publish(t, s, Draft{Author: "demo_a", RetweetOf: original.ID})

	outer := decode[wireTweet](t, ask(s, "/tweet-info", args{"tweet_link": "https://x.com/demo_a/status/" + str(rt.ID) + "?s=20"}))
	counts := func(w wireTweet) []int64 {
		return []int64{w.Likes, *w.Bookmarks, w.Quotes, *w.Views, w.Replies, w.Retweets}
	}
	equal(t, "outer", counts(outer), []int64{0, 0, 0, 900, 0, 1})
	equal(t, "inner", counts(*outer.Retweeted), []int64{7, 3, 1, 0, 0, 1})
	equal(t, "outer text", outer.Text, "RT @demo_b: "+strings.Repeat("start ", 19)+"start…")
	equal(t, "inner text", outer.Retweeted.Text, original.Text)
}

func TestBatches(t *testing.T) {
	s := start(Config{})
	names := func(query string) []string {
		users := decode[wirePage](t, ask(s, "/info-batch?"+query, nil)).Users
		return convert(users, func(u wireUser) string { return u.Username })
	}
	got := names("usernames=" + strings.Join(append([]string{"DEMO_A", MissingHandle, SuspendedHandle}, teamHandles...), "&usernames="))
	equal(t, "in order", slices.IsSorted(got), false)
	equal(t, "found", slices.Sorted(slices.Values(got)), teamHandles)
	equal(t, "comma-joined", names("usernames=demo_b,demo_c"), []string{"demo_b"})
	equal(t, "too many", ask(s, "/info-batch?"+strings.Repeat("user_ids=1&", 101), nil).Code, 400)

	bodies := map[string]bool{}
	for range 30 {
		bodies[ask(s, "/info-batch?user_ids=1", nil).Body.String()] = true
	}
	equal(t, "all missing", bodies, map[string]bool{`{"users":[]}`: true, `{"users":null}`: true, `{"message":"Items not found."}`: true})

	body := strings.NewReader(`{"tweet_links":["5","` + str(s.ArticleID()) + `"]}`)
	bulk := do(s, "k", httptest.NewRequest(http.MethodPost, "/tweet-info-bulk", body))
	equal(t, "bulk", decode[wirePage](t, bulk).ids(), []int64{s.ArticleID()})
}

func TestScoresMatchTheTruth(t *testing.T) {
	s, who := start(Config{}), args{"username": "duckdb"}
	score, _ := s.Score("duckdb")
	type numbers = map[string]float64
	equal(t, "score", decode[numbers](t, ask(s, "/score", who)), numbers{"score": score.Score})
	equal(t, "changes", decode[numbers](t, ask(s, "/score-changes", who)), numbers{"week_delta": score.WeekDelta, "month_delta": score.MonthDelta})
	between(t, "indexed followers", int(score.Followers), 1100, 1150)
	equal(t, "not indexed", ask(s, "/score", args{"username": s.Crowd(2)[1].Username}).Code, 404)

	best := decode[wirePage](t, ask(s, "/top-followers", who)).Users
	equal(t, "top", len(best), 20)
	equal(t, "best score", best[0].Score, s.TopFollowers("duckdb")[0].Score)

	must(t, s.Follow("demo_a", "duckdb"))
	recent := decode[wirePage](t, ask(s, "/new-followers-7d", who)).Users[0]
	want := s.NewFollowers("duckdb")[0]
	want.Location = "" // this endpoint has none
	equal(t, "newest", ScoredUser{recent.truth(t), want.Score, cmp.Or(recent.FollowerDate, recent.OtherDate)}, want)
}

func TestSingleAnswers(t *testing.T) {
	s := start(Config{})
	a, _ := s.User("demo_a")
	must(t, s.Follow("demo_b", "demo_a"))
	popular := about(s.PopularTweetID())
	publish(t, s, Draft{Author: "demo_c", ReplyTo: s.PopularTweetID()})
	publish(t, s, Draft{Author: "demo_c", QuoteOf: s.PopularTweetID()})
	publish(t, s, Draft{Author: "demo_d", RetweetOf: s.PopularTweetID()})
	for _, c := range []struct {
		endpoint string
		args     args
		status   int
		want     string
	}{
		{"/info", args{"user_link": "https://x.com/Demo_A?s=1"}, 200, `"username":"demo_a"`},
		{"/info", args{"username": ProtectedHandle}, 200, `"protected":true`},
		{"/info", args{"username": SuspendedHandle}, 404, "User not found."},
		{"/info", args{"username": MissingHandle}, 404, "User not found."},
		{"/info", args{"handle": "demo_a"}, 400, "user_link, username or user_id required"},
		{"/user-tweets", args{"username": ProtectedHandle}, 404, "User not found."},
		{"/followers", args{"username": ProtectedHandle}, 404, "User not found."},
		{"/about", args{"user_id": str(a.ID)}, 200, s.About("demo_a").Country},
		{"/username-to-id/demo_a", nil, 200, `{"id":"` + str(a.ID) + `"}`},
		{"/id-to-username/" + str(a.ID), nil, 200, `{"handle":"demo_a"}`},
		{"/link-to-id", args{"link": "twitter.com/demo_a"}, 200, str(a.ID)},
		{"/tweet-info", popular, 200, `"view_count":3000000000`},
		{"/tweet-info", about(5), 404, "Tweet not found."},
		{"/article", about(s.ArticleID()), 200, s.Article().Preview},
		{"/article", popular, 404, "Article not found."},
		{"/trends", args{"woeid": "1"}, 200, s.Trends()[2].Query},
		{"/spaces", args{"link": "https://x.com/i/spaces/" + SpaceID}, 200, s.Space().Speakers[0].Username},
		{"/list-members", args{"list_id": "9"}, 404, "List not found."},
		{"/followers-stats", args{"username": "demo_a"}, 200, "venture_capitals_count"},
		{"/check-follow", args{"username_1": "demo_a", "username_2": "demo_b"}, 200, `"follow":true`},
		{"/check-follow", args{"username_1": "demo_b", "username_2": "demo_a"}, 200, `"follow":false`},
		{"/check-comment", popular.with("username", "demo_c"), 200, str(s.Engagement("demo_c", s.PopularTweetID()).ReplyID)},
		{"/check-comment", popular.with("username", "demo_d"), 200, `{"commented":false}`},
		{"/check-quoted", popular.with("username", "demo_c"), 200, `"status":"quoted"`},
		{"/check-quoted", popular.with("username", "demo_d"), 200, `"status":"retweet"`},
		{"/check-quoted", popular.with("username", "demo_e"), 200, `"status":"not_found"`},
		{"/check-community-member", args{"community_id": str(CommunityID), "username": "demo_a"}, 200, "true"},
		{"/check-community-member", args{"community_id": str(CommunityID), "username": "duckdb"}, 200, "false"},
		{"/nothing", nil, 404, "Endpoint not found."},
	} {
		rec := ask(s, c.endpoint, c.args)
		if rec.Code != c.status || !json.Valid(rec.Body.Bytes()) || !strings.Contains(rec.Body.String(), c.want) {
			t.Errorf("%s %v: got %d %s, want %d and %s", c.endpoint, c.args, rec.Code, rec.Body, c.status, c.want)
		}
	}
}
