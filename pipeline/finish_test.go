package pipeline_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
)

// repeat runs a command every minute until it no longer pauses, and returns the last run and the requests of all.
func repeat(r *apptest.Rig, most int, args ...string) (last pipeline.Summary, requests int64) {
	r.T.Helper()
	for range most {
		last = r.SummaryOf(r.Run(append(args, "--json")...))
		if requests += last.Requests; last.Status != pipeline.Paused {
			return last, requests
		}
		time.Sleep(time.Minute)
	}
	r.T.Fatalf("still paused after %d runs and %d requests", most, requests)
	return last, requests
}

func TestTimelinesFinishOnAnyBudget(t *testing.T) {
	for _, c := range []struct{ accounts, budget, percent int }{{12, 5, 125}, {20, 13, 150}, {100, 50, 150}} {
		t.Run(fmt.Sprint(c.accounts, " at ", c.budget), func(t *testing.T) {
			inWorld(t, sandbox.Config{Watchlist: c.accounts, Latency: time.Second}, func(r *apptest.Rig) {
				handles := texts(idRange(1, int64(c.accounts)), func(n int64) string { return sandbox.WatchlistHandle(int(n)) })
				since := time.Now().Add(-30 * oneDay)
				pull := []string{"pull", "timeline", "--since", timestamp(since), "--file", r.Write("watchlist.txt", strings.Join(handles, "\n"))}
				unlimited := r.Collect(pipeline.Done, pull...).Requests
				r.Warehouse = filepath.Join(r.Dir, "second")
				_, requests := repeat(r, 200, append(pull, "--max-requests", fmt.Sprint(c.budget))...)
				wantAtMost(r, "requests", requests, unlimited*int64(c.percent)/100)
				var want []int64
				for _, handle := range handles {
					want = append(want, posted(r, handle, since, true)...)
				}
				wantLoaded(r, "timeline", want)
			})
		})
	}
}

func TestListsWithoutALastPageEndAtThreePagesARun(t *testing.T) {
	inWorld(t, sandbox.Config{}, func(r *apptest.Rig) {
		id := r.API.PopularTweetID()
		for _, kind := range []string{"retweeters", "quotes"} {
			last, _ := repeat(r, 10, "pull", kind, decimal(id), "--max-requests", "3")
			wantEqual(r, kind+": fetched", last.Sources[0].Fetched, 1)
		}
		r.WantIDs("SELECT user_id FROM retweeters", apptest.UserIDs(r.API.Retweeters(id)))
		wantLoaded(r, "quotes", apptest.TweetIDs(r.API.Quotes(id)))
	})
}

func failFirst(r *apptest.Rig, n int) {
	for _, u := range r.API.Crowd(n) {
		r.API.SetFailing(u.Username, true)
	}
}

func TestATargetThatAlwaysFailsWaitsLongerEachTime(t *testing.T) {
	inWorld(t, sandbox.Config{Latency: time.Second}, func(r *apptest.Rig) {
		failFirst(r, 5)
		r.Must(pipeline.Partial, manyTargets(r, 5)...)
		for _, c := range []struct {
			wait     time.Duration
			requests int64
		}{{time.Minute, 5}, {time.Minute, 0}, {30 * time.Minute, 5}, {30 * time.Minute, 0}, {30 * time.Minute, 5}} {
			time.Sleep(c.wait)
			run := r.Collect(pipeline.Partial, manyTargets(r, 5)...)
			wantEqual(r, "failed, named and requests", joined(run.Sources[0].Failed, len(run.Sources[0].Problems), run.Requests), joined(5, 5, c.requests))
		}
		wantText(r, r.Must(pipeline.Done, "status").Stdout, "Failed targets (5;")
		for _, u := range r.API.Crowd(5) {
			r.API.SetFailing(u.Username, false)
		}
		time.Sleep(oneDay)
		r.Must(pipeline.Done, manyTargets(r, 5)...)
		wantEqual(r, "stored failures", r.Int("SELECT count(*) FROM etl.failures"), 0)
	})
}

func TestTheAdviceAfterServerErrorsIsToTryLater(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		intercept(r, "/followers", func(string) answer { return answer{503, `{"message":"overloaded"}`} })
		wantText(r, r.Must(pipeline.Partial, "pull", "followers", "demo_a").Stdout, "Next: the API failed")
		wantText(r, r.Must(pipeline.Done, "status").Stdout, "followers  @demo_a (")
	})
}

func TestTargetsThatAlwaysFailHoldUpNoOthers(t *testing.T) {
	for name, c := range map[string]struct{ bad, budget int }{"on a small budget": {5, 3}, "when they look like an outage": {40, 1000}} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, sandbox.Config{Latency: time.Second}, func(r *apptest.Rig) {
				failFirst(r, c.bad)
				last, _ := repeat(r, 12, manyTargets(r, c.bad+5, "--max-requests", fmt.Sprint(c.budget))...)
				wantEqual(r, "failed and loaded", joined(last.Sources[0].Failed, r.Int("SELECT count(*) FROM etl.fetches WHERE kind = 'about'")), joined(c.bad, 5))
			})
		})
	}
}

func TestARunThatPaysAndGetsNoFurtherSaysSo(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		r.API.SetFailing("demo_a", true)
		wantText(r, r.Collect(pipeline.Paused, "pull", "about", accountID(r, "demo_a"), "--max-requests", "2").Warnings, "no further")
		wantEqual(r, "warnings of a run that moves on", len(r.Collect(pipeline.Paused, "pull", "followers", "duckdb", "--max-requests", "2").Warnings), 0)
	})
}

func TestARefetchOfATargetInTwoSourcesPaysOnce(t *testing.T) {
	inWorld(t, sandbox.Config{Latency: time.Second}, func(r *apptest.Rig) {
		job := r.Write("job.yaml", "sources:\n  - {name: a, kind: followers, targets: [duckdb]}\n  - {name: b, kind: followers, targets: [duckdb]}\n")
		first := r.Collect(pipeline.Done, "run", job).Requests
		time.Sleep(time.Hour)
		wantAtMost(r, "requests", r.Collect(pipeline.Done, "run", job, "--refetch").Requests, first+1)
	})
}

func TestAPausedTimelineIsNotWholeByATweetThatHasBeenDeleted(t *testing.T) {
	const handle = "author"
	inWorld(t, sandbox.Config{Accounts: []sandbox.Account{{Handle: handle, Tweets: 60}}}, func(r *apptest.Rig) {
		since := time.Now().Add(-3000 * oneDay)
		pull := []string{"pull", "timeline", handle, "--since", timestamp(since)}
		// All but one old reply gets stored, and a deletion then brings the count down to as many.
		for _, tweet := range r.API.OwnTweets(handle) {
			if !tweet.ByTimeline {
				succeed(r, r.API.Delete(tweet.ID))
			}
		}
		postTweet(r, sandbox.Draft{Author: handle, ReplyTo: r.API.PopularTweetID(), At: time.Now().Add(-2000 * oneDay)})
		doomed := postTweet(r, sandbox.Draft{Author: handle, At: time.Now().Add(-time.Hour)})
		// The least budget that reads all of the endpoint in one run.
		for budget := 2; budget == 2 || r.Int("SELECT count(timeline_floor) FROM etl.fetches") == 0; budget++ {
			r.Warehouse = filepath.Join(r.Dir, fmt.Sprint(budget))
			r.Must(pipeline.Paused, append(pull, "--max-requests", fmt.Sprint(budget))...)
		}
		succeed(r, r.API.Delete(doomed.ID))
		r.Must(pipeline.Done, pull...)
		wantLoaded(r, "timeline", append(posted(r, handle, since, true), doomed.ID))
	})
}
