package pipeline_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
)

// TestCoverageNeverLies runs a job over random worlds, with random budgets,
// faults, expired cursors and new posts. SORSA_TEST_WORLDS sets how many.
func TestCoverageNeverLies(t *testing.T) {
	t.Parallel()
	worlds, err := strconv.Atoi(cmp.Or(os.Getenv("SORSA_TEST_WORLDS"), "4"))
	if err != nil {
		t.Fatal(err)
	}
	for seed := range uint64(worlds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			dice := rand.New(rand.NewPCG(seed, 0))
			inWorld(t, randomWorld(seed, dice), func(r *apptest.Rig) { (&history{Rig: r, dice: dice}).play() })
		})
	}
}

func randomWorld(seed uint64, dice *rand.Rand) sandbox.Config {
	tweets := dice.IntN(1200)
	return sandbox.Config{
		Seed: seed, LieRate: dice.Float64() / 10, Latency: time.Duration(dice.IntN(3)) * time.Second, IndexDelay: time.Duration(dice.IntN(9)) * time.Minute,
		Topics: []sandbox.Topic{{Word: "topic", Tweets: tweets, BurstShare: dice.Float64() / 2, SameSecond: dice.IntN(1 + min(tweets/4, 90))}},
		Accounts: []sandbox.Account{{
			Handle: "author", Tweets: dice.IntN(1100), Retweets: dice.IntN(40), Span: 20 * oneDay,
			Mentions: dice.IntN(600), Followers: dice.IntN(1500), TimelineEndsAfter: dice.IntN(2) * dice.IntN(150),
		}},
	}
}

// history is a few days in the life of one warehouse.
type history struct {
	*apptest.Rig
	dice  *rand.Rand
	since time.Time
}

func (h *history) play() {
	h.since = time.Now().Add(-time.Duration(1+h.dice.IntN(25*24)) * time.Hour)
	job := h.Write("job.yaml", fmt.Sprintf(`sources:
  - {name: a, kind: search, targets: [topic], since: %[1]q}
  - {name: b, kind: timeline, targets: [author], since: %[1]q, skip_quiet: %[2]t}
  - {name: c, kind: mentions, targets: [author], since: %[1]q}
  - {name: d, kind: community-tweets, targets: ["%[3]d"], since: %[1]q}
  - {name: e, kind: followers, targets: [author]}`, timestamp(h.since), h.dice.IntN(2) == 0, sandbox.CommunityID))
	expiries := 0
	for range 5 {
		h.API.SetFaultRate(float64(h.dice.IntN(3)) / 8)
		result := h.Run(append([]string{"run", job}, h.randomFlags()...)...)
		if !slices.Contains([]pipeline.Status{pipeline.Done, pipeline.Paused, pipeline.Partial}, result.Status) {
			h.T.Fatal(result)
		}
		h.checkCoverage()
		// A third expiry of one walk is meant to fail it.
		if expiries < 2 && h.dice.IntN(3) == 0 {
			expiries++
			h.API.ExpireCursors()
		}
		h.timePasses()
	}
	h.API.SetFaultRate(0)
	time.Sleep(oneDay)
	h.Must(pipeline.Done, "run", job)
	h.checkEnd(h.checkCoverage())
}

func (h *history) randomFlags() []string {
	flags := []string{"--max-requests", strconv.Itoa(1 + h.dice.IntN(45))}
	switch h.dice.IntN(5) {
	case 0:
		return append(flags, "--max-duration", fmt.Sprint(1+h.dice.IntN(8), "s"))
	case 1:
		return append(flags, "--until", timestamp(h.since.Add(time.Second+time.Duration(h.dice.Int64N(int64(time.Since(h.since)))))))
	default:
		return flags
	}
}

func (h *history) timePasses() {
	step := []time.Duration{time.Second, 2 * time.Minute, time.Hour}[h.dice.IntN(3)]
	var last int64
	for range h.dice.IntN(90) {
		time.Sleep(time.Duration(h.dice.IntN(3)) * step)
		drafts := []sandbox.Draft{
			{Topic: "topic"}, {Mention: "author"}, {Author: "demo_a", InCommunity: true}, {Author: "author"},
			{Author: "author", ReplyTo: last}, {Author: "author", ReplyTo: h.API.PopularTweetID()},
		}
		draft := drafts[h.dice.IntN(len(drafts))]
		if tweet := postTweet(h.Rig, draft); draft.Author == "author" && draft.ReplyTo != h.API.PopularTweetID() {
			last = tweet.ID
		}
	}
	if last != 0 && h.dice.IntN(2) == 0 {
		succeed(h.Rig, h.API.Pin(last))
	}
	time.Sleep(step)
}

// coveredRange is a row of etl.coverage, with the tweets of its kind that are loaded.
type coveredRange struct {
	Kind, Endpoint string
	Since, Until   int64
	Loaded         []int64
}

func (h *history) checkCoverage() []coveredRange {
	ranges := apptest.Structs[coveredRange](h.Rig, `SELECT kind, endpoint, epoch(since)::BIGINT AS since, epoch(until)::BIGINT AS until,
		(SELECT list(tweet_id) FROM tweet_sources s JOIN tweets t ON t.id = s.tweet_id WHERE s.kind = c.kind) AS loaded
		FROM etl.coverage c ORDER BY 3`)
	for _, c := range ranges {
		within := slices.DeleteFunc(h.truth(c), func(t sandbox.Tweet) bool { return t.CreatedAt.Unix() < c.Since || t.CreatedAt.Unix() >= c.Until })
		if missing := apptest.Without(apptest.TweetIDs(within), c.Loaded); len(missing) > 0 {
			h.T.Fatalf("%s by %s is covered from %d to %d, but lacks %v", c.Kind, c.Endpoint, c.Since, c.Until, missing)
		}
	}
	return ranges
}

// truth is every tweet that the range's endpoint has for its feed.
func (h *history) truth(c coveredRange) (tweets []sandbox.Tweet) {
	var always time.Time
	switch {
	case c.Kind == "search":
		return h.API.Search("topic", always, always)
	case c.Kind == "mentions":
		return h.API.Mentions("author", always, always)
	case c.Kind == "community-tweets":
		return h.API.CommunityTweets("")
	case c.Endpoint == "/search-tweets":
		return h.API.Search("from:author", always, always)
	}
	// What the timeline's end hides counts too, so that covering it is caught.
	for _, own := range h.API.OwnTweets("author") {
		tweets = append(tweets, own.Tweet)
	}
	return tweets
}

// checkEnd wants each feed covered without a hole, and nothing that is untrue.
func (h *history) checkEnd(ranges []coveredRange) {
	for _, kind := range []string{"search", "timeline", "mentions", "community-tweets"} {
		reached := h.since.Unix()
		for _, c := range ranges {
			if c.Kind == kind && c.Since <= reached {
				reached = max(reached, c.Until)
			}
		}
		if time.Since(time.Unix(reached, 0)) > time.Hour {
			h.T.Errorf("%s is covered only up to %v", kind, time.Unix(reached, 0))
		}
	}
	truth := searchable(h.Rig, "topic", h.since.Truncate(time.Second))
	adverts := apptest.Without(apptest.TweetIDs(h.API.ExtraTweets()), truth)
	h.WantIDs(fmt.Sprintf("%s AND NOT list_contains([%s]::BIGINT[], tweet_id)", returnedBy("search"), strings.Join(texts(adverts, decimal), ", ")), truth)
	h.WantIDs("SELECT follower_id FROM follows WHERE ended_at IS NULL", apptest.UserIDs(h.API.Followers("author")))
	h.WantTrueTweets()
}
