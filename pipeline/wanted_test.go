package pipeline_test

import (
	"fmt"
	"testing"
	"time"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
	"sorsa-etl/test/format1"
)

func tweetsOfSource(name string) string {
	return "SELECT id FROM source_tweets WHERE source = '" + name + "'"
}

func dateOf(daysAgo int) string {
	return time.Now().UTC().AddDate(0, 0, -daysAgo).Format(time.DateOnly)
}

// storedBetween returns the tweets that a kind returned, between two dates.
func storedBetween(r *apptest.Rig, kind, since, until string) []int64 {
	r.T.Helper()
	ids := r.Ints(fmt.Sprintf(`SELECT id FROM tweets JOIN tweet_sources ON id = tweet_id
		WHERE kind = '%s' AND created_at >= '%s 00:00:00Z' AND created_at < '%s 00:00:00Z'`, kind, since, until))
	if len(ids) == 0 {
		r.T.Fatalf("%s has no tweets from %s to %s", kind, since, until)
	}
	return ids
}

func TestASourceHasTheTweetsOfTheRangesThatItHasWanted(t *testing.T) {
	inWorld(t, sandbox.Config{}, func(r *apptest.Rig) {
		search := func(name string, since, until int) []int64 {
			r.Must(pipeline.Done, "pull", "search", "duckdb", "--name", name, "--since", dateOf(since), "--until", dateOf(until))
			return storedBetween(r, "search", dateOf(since), dateOf(until))
		}
		before, after := search("before", 25, 15), search("after", 15, 5)
		r.WantIDs(tweetsOfSource("before"), before)
		r.WantIDs(tweetsOfSource("after"), after)

		// What lies between its two ranges was never wanted, though it is stored.
		r.WantIDs(tweetsOfSource("before"), append(before, search("before", 8, 6)...))
	})
}

func TestAnOpenRangeEndsAtTheSourcesLastRun(t *testing.T) {
	inWorld(t, sandbox.Config{}, func(r *apptest.Rig) {
		pull := func(name string) { r.Must(pipeline.Done, "pull", "search", "novelty", "--name", name) }
		first := postTweet(r, sandbox.Draft{Topic: "novelty"})
		pull("once")
		time.Sleep(time.Hour)
		second := postTweet(r, sandbox.Draft{Topic: "novelty"})
		pull("hourly")
		r.WantIDs(tweetsOfSource("once"), []int64{first.ID})
		pull("once")
		r.WantIDs(tweetsOfSource("once"), []int64{first.ID, second.ID})
	})
}

func TestOnlyFeedsAreHeldToARange(t *testing.T) {
	inWorld(t, sandbox.Config{}, func(r *apptest.Rig) {
		r.Must(pipeline.Done, "pull", "timeline", "demo_a", "--since", dateOf(3))
		r.WantIDs(tweetsOfSource("timeline"), storedBetween(r, "timeline", dateOf(3), dateOf(-1)))
		older := storedBetween(r, "timeline", "2006-01-01", dateOf(3))

		r.Must(pipeline.Done, "pull", "tweets", decimal(older[0]))
		r.WantIDs(tweetsOfSource("tweets"), older[:1])
	})
}

func TestASourceOfFormat1KeepsAllThatItShowed(t *testing.T) {
	inWorld(t, format1.Config, func(r *apptest.Rig) {
		time.Sleep(time.Until(format1.Made))
		format1.Unpack(r.T, r.Warehouse)
		const all = " AS id FROM (SELECT DISTINCT source, tweet_id FROM etl.targets JOIN tweet_sources USING (kind, target)) WHERE source <> 'later'"
		showed := r.Ints("SELECT tweet_id" + all)
		r.WantIDs("SELECT id FROM source_tweets", showed)

		r.Must(pipeline.Done, "pull", "search", "ducklake", "--name", "later", "--since", "2026-09-01", "--until", "2026-09-20")
		r.WantIDs("SELECT id FROM source_tweets WHERE source <> 'later'", showed)
		r.WantIDs(tweetsOfSource("later"), storedBetween(r, "search", "2026-09-01", "2026-09-20"))
	})
}
