package pipeline_test

import (
	"strings"
	"testing"
	"time"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/pipeline"
)

// repeatUntilDone runs a command on a small budget until it is done, and returns its requests.
func repeatUntilDone(r *apptest.Rig, budget string, args ...string) (requests int64) {
	r.T.Helper()
	for range 30 {
		summary := r.SummaryOf(r.Run(append([]string{"--json", "--max-requests", budget}, args...)...))
		requests += summary.Requests
		wantEqual(r, "warnings", joined(summary.Warnings), "[]")
		if summary.Status == pipeline.Done {
			return requests
		}
		time.Sleep(time.Minute)
	}
	r.T.Fatalf("%v is not done after %d requests", args, requests)
	return requests
}

func TestTheSameCommandContinuesARefetch(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		job := r.Write("job.yaml", `sources:
  - {kind: search, targets: [duckdb], since: `+dateOf(20)+`, until: `+dateOf(1)+`}
  - {kind: followers, targets: [duckdb]}
  - {kind: check-follow, targets: [demo_a, demo_b, demo_c], subject: demo_d}
  - {kind: about, targets: [demo_a]}`)
		whole := r.Collect(pipeline.Done, "run", job).Requests
		// The second round shows that a finished refetch is not mistaken for an unfinished one.
		for range 2 {
			before := r.API.Stats().ByEndpoint
			wantAtMost(r, "requests", repeatUntilDone(r, "8", "run", job, "--refetch"), whole*3/2)
			for endpoint, want := range map[string]int{"/followers": 8, "/check-follow": 3, "/about": 1} {
				wantEqual(r, endpoint, r.API.Stats().ByEndpoint[endpoint]-before[endpoint], want)
			}
		}
	})
}

func TestARefetchIsContinuedTargetByTarget(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		ids := texts(apptest.UserIDs(r.API.Crowd(10)), decimal)
		about := func(ids []string, flags ...string) []string {
			r.Stdin = strings.Join(ids, "\n")
			return append([]string{"pull", "about", "--file", "-"}, flags...)
		}
		r.Must(pipeline.Done, about(ids)...)
		r.Must(pipeline.Paused, about(ids[:6], "--refetch", "--max-requests", "4")...)
		wantEqual(r, "requests for other targets", r.Collect(pipeline.Done, about(ids[8:], "--refetch")...).Requests, 2)

		// Two are left, and two are new to the refetch.
		estimate := dryRun(r, about(ids[:8], "--refetch")...)
		wantEqual(r, "estimate", joined(estimate.Sources[0].Targets, estimate.MinRequests), "8 4")
		wantEqual(r, "requests", r.Collect(pipeline.Done, about(ids[:8], "--refetch")...).Requests, 4)

		r.Must(pipeline.Paused, about(ids, "--refetch", "--max-requests", "4")...)
		wantEqual(r, "requests without the flag", r.Collect(pipeline.Done, about(ids)...).Requests, 6)
		wantEqual(r, "requests of a new refetch", r.Collect(pipeline.Done, about(ids, "--refetch")...).Requests, 10)
	})
}

func TestARefetchOfAnotherRangeIsANewOne(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		search := func(since, until int, flags ...string) []string {
			return append([]string{"pull", "search", "duckdb", "--since", dateOf(since), "--until", dateOf(until)}, flags...)
		}
		r.Must(pipeline.Done, search(28, 1)...)
		r.Must(pipeline.Paused, search(14, 1, "--refetch", "--max-requests", "2")...)
		wantEqual(r, "fetched", r.Collect(pipeline.Done, search(28, 20, "--refetch")...).Sources[0].Fetched, 1)
	})
}

func TestAContinuedRefetchReachesAnAccountThatWasFetchedByID(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		r.Must(pipeline.Done, "pull", "timeline", accountID(r, "demo_a"), "--since", dateOf(9), "--until", dateOf(1), "--max-requests", "90")
		refetch := []string{"pull", "timeline", "demo_a", "--since", dateOf(9), "--until", dateOf(1), "--refetch"}
		wantPause(r, pipeline.ReasonBudget, 0, append(refetch, "--budget-day", "1")...)
		wantEqual(r, "fetched", r.Collect(pipeline.Done, refetch...).Sources[0].Fetched, 1)
	})
}
