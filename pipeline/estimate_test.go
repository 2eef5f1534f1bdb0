package pipeline_test

import (
	"encoding/json"
	"os"
	"testing"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
)

func dryRun(r *apptest.Rig, args ...string) (estimate pipeline.Estimate) {
	r.T.Helper()
	succeed(r, json.Unmarshal([]byte(r.Must(pipeline.Done, append(args, "--dry-run", "--json")...).Stdout), &estimate))
	return estimate
}

func TestADryRunSpendsAndInventsNothing(t *testing.T) {
	inWorld(t, sandbox.Config{Quota: 700}, func(r *apptest.Rig) {
		estimate := dryRun(r, "pull", "followers", "duckdb")
		wantEqual(r, "upper bound of an unknown list", estimate.MaxRequests, nil)
		wantEqual(r, "remaining requests", *estimate.RemainingRequests, 700)
		estimate = dryRun(r, "pull", "users", "--file", r.Write("handles.txt", handleList(r.API.Crowd(250))))
		wantEqual(r, "requests for 250 profiles", joined(estimate.MinRequests, *estimate.MaxRequests), "3 3")
		wantEqual(r, "billed", r.API.Stats().Billed, 0)
		if _, err := os.Stat(r.Warehouse); err == nil {
			r.T.Error("a dry run made a warehouse")
		}
	})
}

func TestAProbeSizesAJob(t *testing.T) {
	config := sandbox.Config{
		Accounts: []sandbox.Account{{Handle: "big", Followers: 8000}},
		Topics:   []sandbox.Topic{{Word: "steady", Tweets: 800}},
	}
	inWorld(t, config, func(r *apptest.Rig) {
		r.Write("handles.txt", handleList(r.API.Crowd(1050)))
		job := r.Write("job.yaml", `sources:
  - {name: audience, kind: followers, targets: [big, duckdb]}
  - {name: profiles, kind: users, file: handles.txt}
  - {name: topic, kind: search, targets: [steady]}`)
		estimate := dryRun(r, "run", job, "--probe")
		wantEqual(r, "stated requests", estimate.ProbeRequests, int64(r.API.Stats().Billed))
		wantEqual(r, "requests of the probe", estimate.ProbeRequests, 2)
		wantEqual(r, "tweets kept", r.Int("SELECT count(*) FROM tweet_sources"), 20)
		for i, source := range r.Collect(pipeline.Done, "run", job).Sources {
			least, most, cost := estimate.Sources[i].MinRequests, *estimate.Sources[i].MaxRequests, source.Requests
			r.T.Logf("%s: estimated %d to %d, cost %d", source.Name, least, most, cost)
			right := least*10 >= cost*9 && least <= most && most*10 <= cost*11
			if source.Kind == "search" {
				right = least < cost && cost < most
			}
			if !right {
				r.T.Errorf("%s: the estimate is off", source.Name)
			}
		}
	})
}
