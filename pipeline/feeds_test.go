package pipeline_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
)

func TestACoveredRangeCostsNothingUntilItIsRefetched(t *testing.T) {
	inWorld(t, sandbox.Config{}, func(r *apptest.Rig) {
		daysAgo := func(n time.Duration) string { return timestamp(r.API.Now().Add(-n * oneDay)) }
		search := func(since, until time.Duration, flags ...string) int64 {
			return r.Collect(pipeline.Done, append([]string{"pull", "search", "duckdb", "--since", daysAgo(since), "--until", daysAgo(until)}, flags...)...).Requests
		}
		search(20, 10)
		search(10, 2)
		late := postTweet(r, sandbox.Draft{Topic: "duckdb", At: time.Now().Add(-9 * oneDay)})
		wantEqual(r, "requests for a covered range", search(15, 5), 0)
		wantAtMost(r, "requests to refetch two days", search(10, 8, "--refetch"), 4)
		wantEqual(r, "requests after the refetch", search(20, 2), 0)
		wantLoaded(r, "search", append(apptest.TweetIDs(r.API.Search("duckdb", r.API.Now().Add(-20*oneDay), r.API.Now().Add(-2*oneDay))), late.ID))
	})
}

func TestATimelineGoesOnPastTheCap(t *testing.T) {
	config := sandbox.Config{Latency: time.Second, Accounts: []sandbox.Account{{Handle: "prolific", Tweets: 3000, Retweets: 100}}}
	inWorld(t, config, func(r *apptest.Rig) {
		// The pause falls just below the cap.
		r.Must(pipeline.Paused, "pull", "timeline", "prolific", "--since", "2015-01-01", "--max-requests", "48")
		r.Must(pipeline.Done, "pull", "timeline", "prolific", "--since", "2015-01-01")
		own := searchable(r, "from:prolific", time.Time{})
		wantEqual(r, "own tweets", len(own), 3000)
		wantLoaded(r, "timeline", own)
		wantAtMost(r, "requests", int64(r.API.Stats().Billed), 230)
		wantEqual(r, "requests of a second run", r.Collect(pipeline.Done, "pull", "timeline", "prolific", "--since", "2015-01-01").Requests, 1)
	})
}

func TestAnHourlyWatchlistIsCheap(t *testing.T) {
	inWorld(t, sandbox.Config{Watchlist: 500, Latency: time.Second}, func(r *apptest.Rig) {
		handles := texts(idRange(1, 500), func(n int64) string { return sandbox.WatchlistHandle(int(n)) })
		pull := []string{"pull", "timeline", "--since", "1d", "--file", r.Write("watchlist.txt", strings.Join(handles, "\n"))}
		var posted []int64
		anHourPasses := func() {
			time.Sleep(30 * time.Minute)
			for range 20 {
				posted = append(posted, postTweet(r, sandbox.Draft{Author: handles[len(posted)*7]}).ID)
			}
			time.Sleep(30 * time.Minute)
		}
		r.Must(pipeline.Done, append(pull, "--max-requests", "1100")...)
		anHourPasses()
		wantAtMost(r, "requests", r.Collect(pipeline.Done, pull...).Requests, 530)
		anHourPasses()
		lastRead := time.Now().Add(-time.Hour)
		quiet := r.Collect(pipeline.Done, append(pull, "--skip-quiet")...)
		wantAtMost(r, "requests with --skip-quiet", quiet.Requests, 50)
		wantEqual(r, "accounts whose coverage moved", r.Int(fmt.Sprint("SELECT count(DISTINCT target) FROM etl.coverage WHERE epoch(until) > ", lastRead.Unix())), 20)
		wantLoaded(r, "timeline", posted)
	})
}

func TestAQuietAccountIsStillReadOnceADay(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		pull := []string{"pull", "timeline", "demo_e", "--skip-quiet"}
		deleted := postTweet(r, sandbox.Draft{Author: "demo_e"})
		r.Must(pipeline.Done, pull...)
		time.Sleep(time.Hour)
		succeed(r, r.API.Delete(deleted.ID))
		hidden := postTweet(r, sandbox.Draft{Author: "demo_e"})
		wantEqual(r, "quiet accounts", r.Collect(pipeline.Done, pull...).Sources[0].Quiet, 1)
		time.Sleep(23 * time.Hour)
		r.Must(pipeline.Done, pull...)
		wantLoaded(r, "timeline", []int64{hidden.ID})
	})
}

func TestBoundsTypedInAQueryBecomeItsRange(t *testing.T) {
	inWorld(t, sandbox.Config{}, func(r *apptest.Rig) {
		until := time.Now().UTC().Truncate(oneDay).Add(-10 * oneDay)
		since := until.Add(-5 * oneDay)
		typed := fmt.Sprintf("duckdb OR ducklake since:%s until:%s", since.Format(time.DateOnly), until.Format(time.DateOnly))
		source := r.Collect(pipeline.Done, "pull", "search", typed).Sources[0]
		wantEqual(r, "range", joined(source.Since, source.Until), joined(since, until))
		r.WantIDs(returnedBy("search"), apptest.TweetIDs(r.API.Search("duckdb OR ducklake", since, until)))
		summary := r.Collect(pipeline.Done, "pull", "search", "duckdb OR ducklake", "--since", timestamp(since), "--until", timestamp(until))
		wantEqual(r, "requests for the same range by flags", summary.Requests, 0)
	})
}

func TestAQueryThatWouldBeCutShortCostsNothing(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		long := strings.Repeat(strings.Repeat("x", 40)+" OR ", 9) + "duckdb"
		wantText(r, r.Must(pipeline.Invalid, "pull", "search", "duckdb", long, "--since", "200d").Err, "90 days")
		wantEqual(r, "requests", r.API.Stats().Requests, 0)
	})
}

func TestTweetsThatShareASecondAreNeverLost(t *testing.T) {
	t.Parallel()
	for _, crowded := range []int{300, 700} {
		t.Run(fmt.Sprint(crowded), func(t *testing.T) {
			config := sandbox.Config{Latency: time.Second, Topics: []sandbox.Topic{{Word: "goal", Tweets: crowded + 150, SameSecond: crowded}}}
			inWorld(t, config, func(r *apptest.Rig) {
				r.T.Log("requests:", r.Collect(pipeline.Done, "pull", "search", "goal", "--since", "8d").Requests)
				r.WantIDs(returnedBy("search"), searchable(r, "goal", time.Time{}))
			})
		})
	}
}

func TestTheSettlingStretchIsReadAgain(t *testing.T) {
	inWorld(t, sandbox.Config{IndexDelay: 25 * time.Minute}, func(r *apptest.Rig) {
		late := postTweet(r, sandbox.Draft{Topic: "slow"})
		for range 2 {
			time.Sleep(20 * time.Minute)
			r.Must(pipeline.Done, "pull", "search", "slow", "--settle", "30m")
		}
		r.WantIDs(returnedBy("search"), []int64{late.ID})
	})
}

func TestALimitCutsAWalkWithoutCompletingIt(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		job := func(limit string) string {
			return r.Write("job.yaml", fmt.Sprintf(`sources:
  - {name: a, kind: search, targets: [duckdb], since: 40d%[1]s}
  - {name: b, kind: timeline, targets: ["%[2]s"], since: 400d, no_replies: true%[1]s}
  - {name: c, kind: replies, targets: ["%[3]d"]%[1]s}`, limit, accountID(r, "demo_a"), r.API.PopularTweetID()))
		}
		for _, source := range r.Collect(pipeline.Done, "run", job(", limit: 30")).Sources {
			wantEqual(r, source.Kind+": requests and cut targets", joined(source.Requests, source.Cut), "2 1")
		}
		for i, source := range r.Collect(pipeline.Done, "run", job(", limit: 30")).Sources {
			wantEqual(r, source.Kind+": requests and cut targets on a repeat", joined(source.Requests, source.Cut), []string{"1 1", "1 1", "0 1"}[i])
		}
		r.Must(pipeline.Done, "run", job(""))
		wantLoaded(r, "search", searchable(r, "duckdb", time.Time{}))
		wantLoaded(r, "timeline", apptest.TweetIDs(r.API.Timeline("demo_a")))
		wantLoaded(r, "replies", apptest.TweetIDs(r.API.Replies(r.API.PopularTweetID())))
	})
}

func TestMentionsGoOnPastATrustedChain(t *testing.T) {
	inWorld(t, sandbox.Config{Accounts: []sandbox.Account{{Handle: "brand", Tweets: 10, Mentions: 900}}}, func(r *apptest.Rig) {
		r.Must(pipeline.Done, "pull", "mentions", "brand", "--since", "2020-01-01", "--until", "84h")
		time.Sleep(time.Hour)
		postTweet(r, sandbox.Draft{Mention: "brand"})
		r.Must(pipeline.Done, "pull", "mentions", "brand", "--since", "2020-01-01")
		r.WantIDs(returnedBy("mentions"), apptest.TweetIDs(r.API.Mentions("brand", time.Time{}, time.Time{})))
	})
}

func TestSourcesWithTheSameTargetPayOnce(t *testing.T) {
	config := evenPages
	config.Latency = time.Second
	inWorld(t, config, func(r *apptest.Rig) {
		job := "sources:\n"
		for _, name := range []string{"first", "second"} {
			job += fmt.Sprintf(`  - {name: %[1]s-search, kind: search, targets: [ducklake]}
  - {name: %[1]s-timeline, kind: timeline, targets: ["%[2]s"]}
  - {name: %[1]s-replies, kind: replies, targets: ["%[3]d"]}
  - {name: %[1]s-users, kind: users, targets: [demo_c]}
`, name, accountID(r, "demo_a"), r.API.PopularTweetID())
		}
		sources := r.Collect(pipeline.Done, "run", r.Write("job.yaml", job)).Sources
		for i, first := range sources[:4] {
			wantEqual(r, first.Kind+": requests of the cheaper source", min(first.Requests, sources[i+4].Requests), 0)
		}
		r.WantIDs("SELECT id FROM source_tweets WHERE source = 'second-search'", r.Ints("SELECT id FROM source_tweets WHERE source = 'first-search'"))
	})
}
