package pipeline_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"sorsa-etl/extract/client"
	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
)

// manyTargets is a pull of one request for each of n accounts.
func manyTargets(r *apptest.Rig, n int, flags ...string) []string {
	ids := strings.Join(texts(apptest.UserIDs(r.API.Crowd(n)), decimal), "\n")
	return append([]string{"pull", "about", "--file", r.Write("ids.txt", ids)}, flags...)
}

// wantPause runs a command that must pause for a reason after so many requests.
func wantPause(r *apptest.Rig, reason string, requests int, args ...string) pipeline.Summary {
	r.T.Helper()
	before := r.API.Stats().Billed
	summary := r.Collect(pipeline.Paused, args...)
	wantEqual(r, "reason", summary.Reason, reason)
	wantEqual(r, "billed requests", r.API.Stats().Billed-before, requests)
	return summary
}

func TestABudgetIsExactWithManyRequestsInFlight(t *testing.T) {
	inWorld(t, sandbox.Config{Latency: 2 * time.Second, FaultRate: 0.05}, func(r *apptest.Rig) {
		wantPause(r, pipeline.ReasonBudget, 137, manyTargets(r, 250, "--max-requests", "137")...)
		stats := r.API.Stats()
		if stats.MaxInFlight < 20 {
			r.T.Errorf("only %d requests were in flight", stats.MaxInFlight)
		}
		wantEqual(r, "recorded spend", r.Int("SELECT sum(requests)::BIGINT FROM etl.spend"), 137)
		wantEqual(r, "rows", r.Int("SELECT count(*) FROM user_about"), int64(stats.Succeeded))
	})
}

func TestAMinutesBudgetWaitsAcrossRuns(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		sleepUntilMidnight(time.Hour)
		r.Must(pipeline.Done, manyTargets(r, 7, "--budget-minute", "10")...)
		r.Must(pipeline.Done, manyTargets(r, 35, "--budget-minute", "10")...)
		inMinute := make([]int, 4)
		for _, at := range r.API.AcceptedAt() {
			inMinute[at.Minute()]++
		}
		wantEqual(r, "requests in each minute", joined(inMinute), "[10 10 10 5]")
	})
}

func TestADaysBudgetCountsAcrossRunsAndRenewsAtMidnight(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		sleepUntilMidnight(time.Hour)
		midnight := time.Now().Add(time.Hour)
		pull := manyTargets(r, 100, "--budget-day", "20", "--rate", "1")
		wantPause(r, pipeline.ReasonBudget, 5, append(pull, "--max-requests", "5")...)
		summary := wantPause(r, pipeline.ReasonBudget, 15, pull...)
		wantEqual(r, "retry at", timestamp(*summary.RetryAt), timestamp(midnight))
		wantPause(r, pipeline.ReasonBudget, 0, pull...)

		// This run starts on one day and goes on into the next.
		time.Sleep(time.Until(midnight.Add(oneDay - 5*time.Second)))
		r.Must(pipeline.Paused, pull...)
		var late int64
		for _, at := range r.API.AcceptedAt()[20:] {
			if at.Before(midnight.Add(oneDay)) {
				late++
			}
		}
		wantEqual(r, "billed", int64(r.API.Stats().Billed), 40+late)
		wantEqual(r, "spend by day", joined(r.Ints("SELECT requests FROM etl.spend ORDER BY day")), joined([]int64{20, late, 20}))
	})
}

func TestAMonthsBudgetCountsAcrossDays(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		year, month, _ := time.Now().UTC().Date()
		first := time.Date(year, month+1, 1, 0, 0, 0, 0, time.UTC)
		time.Sleep(time.Until(first))
		pull := manyTargets(r, 100, "--budget-month", "30", "--budget-day", "20")
		wantPause(r, pipeline.ReasonBudget, 20, pull...)
		time.Sleep(oneDay)
		summary := wantPause(r, pipeline.ReasonBudget, 10, pull...)
		wantEqual(r, "retry at", timestamp(*summary.RetryAt), timestamp(first.AddDate(0, 1, 0)))
		time.Sleep(time.Until(*summary.RetryAt))
		wantPause(r, pipeline.ReasonBudget, 20, pull...)
	})
}

func withBigAccount(followers int) sandbox.Config {
	config := evenPages
	config.Accounts = []sandbox.Account{{Handle: "big", Followers: followers}}
	return config
}

func TestSourcesShareARunsBudget(t *testing.T) {
	config := withBigAccount(6000)
	config.Latency = time.Second
	inWorld(t, config, func(r *apptest.Rig) {
		job := r.Write("job.yaml", `sources:
  - {name: audience, kind: followers, targets: [big]}
  - {name: topic, kind: search, targets: [duckdb], since: 30d}
  - {name: small, kind: trends, targets: ["1"]}`)
		sources := wantPause(r, pipeline.ReasonBudget, 21, "run", job, "--max-requests", "21").Sources
		wantEqual(r, "requests", joined(sources[0].Requests, sources[1].Requests, sources[2].Requests), "10 10 1")
	})
}

func TestAHugeListCannotStarveAFeed(t *testing.T) {
	inWorld(t, withBigAccount(12_000), func(r *apptest.Rig) {
		job := r.Write("job.yaml", `budget: {day: 60}
sources:
  - {name: audience, kind: followers, targets: [big]}
  - {name: news, kind: search, targets: [hourly], since: 1h}`)
		sleepUntilMidnight(-time.Minute)
		for hour := range 24 {
			postTweet(r, sandbox.Draft{Topic: "hourly"})
			if news := r.Collect(pipeline.Paused, "run", job).Sources[1]; news.Status != pipeline.Done {
				r.T.Fatalf("at hour %d the feed was %s", hour, news.Status)
			}
			time.Sleep(time.Until(time.Now().Truncate(time.Hour).Add(61 * time.Minute)))
		}
		if billed := r.API.Stats().Billed; billed > 60 || billed < 55 {
			r.T.Errorf("the day cost %d requests, want nearly all of 60", billed)
		}
	})
}

func TestAStoppedWalkBuysEachPageOnce(t *testing.T) {
	inWorld(t, withBigAccount(40_000), func(r *apptest.Rig) {
		r.API.SetQuota("", 61)
		wantPause(r, client.ReasonQuota, 61, "pull", "followers", "big")
		r.API.SetQuota("", -1)
		wantPause(r, pipeline.ReasonBudget, 70, "pull", "followers", "big", "--max-requests", "70")
		r.Must(pipeline.Done, "pull", "followers", "big")
		wantEqual(r, "pages", r.API.Stats().ByEndpoint["/followers"], 200)
		wantEqual(r, "requests of another run", r.Collect(pipeline.Done, "pull", "followers", "big").Requests, 0)
		r.WantIDs("SELECT follower_id FROM follows", apptest.UserIDs(r.API.Followers("big")))
	})
}

func TestMaxDurationKeepsWhatWasPaidFor(t *testing.T) {
	inWorld(t, sandbox.Config{Latency: time.Second}, func(r *apptest.Rig) {
		summary := r.Collect(pipeline.Paused, manyTargets(r, 250, "--max-duration", "5s")...)
		wantEqual(r, "reason", summary.Reason, pipeline.ReasonTimeLimit)
		wantAtMost(r, "requests in 5 s", summary.Requests, 101)
		r.Must(pipeline.Done, manyTargets(r, 250)...)
		wantEqual(r, "requests in all", r.API.Stats().Billed, 250)
	})
}

func TestAnAPIThatIsDownPausesTheRun(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		r.API.SetDown(true)
		summary := r.Collect(pipeline.Paused, manyTargets(r, 250)...)
		wantEqual(r, "reason and failed targets", joined(summary.Reason, summary.Sources[0].Failed), client.ReasonAPIDown+" 0")
		wantAtMost(r, "requests", summary.Requests, 25)
		wantEqual(r, "reason for a lone target", r.Collect(pipeline.Paused, "pull", "search", "duckdb").Reason, client.ReasonAPIDown)
	})
}

func TestNothingBut429PausesTheRun(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		r.Handler = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) })
		summary := r.Collect(pipeline.Paused, manyTargets(r, 250)...)
		wantEqual(r, "reason", summary.Reason, client.ReasonRateLimited)
		wantAtMost(r, "requests", summary.Requests, 100)
	})
}

func TestTheSummaryWarnsOfAPaceThatOutrunsTheQuota(t *testing.T) {
	inWorld(t, sandbox.Config{Quota: 500, Latency: time.Second}, func(r *apptest.Rig) {
		pull := manyTargets(r, 40, "--refresh", "0")
		wantEqual(r, "warnings after one run", len(r.Collect(pipeline.Done, pull...).Warnings), 0)
		time.Sleep(oneDay)
		summary := r.Collect(pipeline.Done, pull...)
		wantText(r, summary.Warnings, "remaining 420 run out")
		r.API.SetQuota("", 100_000)
		wantEqual(r, "warnings with quota to spare", len(r.Collect(pipeline.Done, pull...).Warnings), 0)
	})
}
