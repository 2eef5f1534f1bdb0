package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"sorsa-etl/internal/sandbox"
)

const day = 24 * time.Hour

// yesterday is a midnight that has long settled.
func yesterday(api *sandbox.Server) time.Time { return api.Now().Truncate(day).Add(-day) }

func TestAirflowBackfillsThreeDaysAndRerunsForFree(t *testing.T) {
	begin(t)
	api := sandbox.New(sandbox.Config{})
	a, until := newScheduler(t, api), yesterday(api)
	for _, end := range []time.Time{until.Add(-2 * day), until.Add(-day), until} {
		before := api.Stats().Billed
		r := a.run(end)
		a.want(r, "success", "success")
		feed, billed := r.XCom.Sources[0], api.Stats().Billed-before
		if !feed.Since.Equal(end.Add(-day)) || !feed.Until.Equal(end) || r.XCom.Requests != billed {
			t.Errorf("the day up to %v cost %d requests, but XCom has %+v", end, billed, r.XCom)
		}
		if strings.Contains(r.log, a.program.Key) {
			t.Error("the key is in Airflow's log")
		}
	}
	checkSearch(t, api, parquetOf(a.program), "duckdb OR ducklake", until.Add(-3*day), until)
	checkFollowers(t, api, parquetOf(a.program), "duckdb")

	api.ResetStats()
	r := a.run(until.Add(-day))
	a.want(r, "success", "success")
	if r.XCom.Requests != 0 || api.Stats().Billed != 0 {
		t.Errorf("the rerun cost %d requests, and XCom says %d", api.Stats().Billed, r.XCom.Requests)
	}
}

func TestAirflowLeavesNoHoleBetweenLiveIntervals(t *testing.T) {
	begin(t)
	api := sandbox.New(sandbox.Config{IndexDelay: 7 * time.Second})
	a := newScheduler(t, api)
	a.setSource("{name: live, kind: search, targets: [live], settle: 8s}", "")
	start := time.Now().Truncate(time.Second)
	since, lead := start, 10*time.Second
	// An interval is live if Airflow starts before it has settled. A slow machine gets longer ones.
	for live := 0; live < 2; {
		until := time.Now().Add(lead).Truncate(time.Second)
		postEverySecond(t, api, "live", since, until)
		a.setDAG(`CronDataIntervalTimetable("0 0 * * *", timezone="UTC")`,
			fmt.Sprintf("DeltaDataIntervalTimetable(timedelta(seconds=%.0f))", until.Sub(since).Seconds()),
			"import CronDataIntervalTimetable", "import DeltaDataIntervalTimetable")
		r := a.run(until)
		a.want(r, "success", "success")
		switch {
		case r.Tries != 1 || r.Waits == 0 && lead > time.Minute:
			t.Fatalf("want one try that waits for retry_at, got %d tries and %d waits: %s", r.Tries, r.Waits, r.log)
		case r.Waits > 0:
			live++
		default:
			live, lead = 0, 2*lead
		}
		since = until
	}
	checkSearch(t, api, parquetOf(a.program), "live", start, since)
	checkCovered(t, parquetOf(a.program), start, since)
}

func postEverySecond(t *testing.T, api *sandbox.Server, topic string, since, until time.Time) {
	for at := since; at.Before(until); at = at.Add(time.Second) {
		if _, err := api.Post(sandbox.Draft{Topic: topic, At: at}); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAirflowDoesNotRetryWhatNeedsAPerson(t *testing.T) {
	begin(t)
	api := sandbox.New(sandbox.Config{UnpaidKeys: []string{"unpaid-key"}})
	a, until := newScheduler(t, api), yesterday(api)
	checkOneTry := func(r dagRun, collect, check, logged string) {
		t.Helper()
		a.want(r, collect, check)
		if r.Tries != 1 || !strings.Contains(r.log, logged) {
			t.Errorf("want one try that logs %q, got %d: %s", logged, r.Tries, r.log)
		}
	}
	checkOneTry(a.run(until.Add(-2*day), "AIRFLOW_VAR_SORSA_API_KEY=unpaid-key"), "failed", "upstream_failed", "exited 77")

	a.setSource("{name: typo, kind: folowers, targets: [duckdb]}", "")
	checkOneTry(a.run(until.Add(-day)), "failed", "upstream_failed", "exited 2")

	api.SetFailing("demo_a", true)
	a.setSource("{name: audience, kind: followers, targets: [duckdb, demo_a]}", "")
	checkOneTry(a.run(until), "success", "failed", "demo_a")
	checkFollowers(t, api, parquetOf(a.program), "duckdb")
}

func TestAirflowRetriesAfterASignalAndABudget(t *testing.T) {
	begin(t)
	var warehouse atomic.Value
	api := sandbox.New(sandbox.Config{
		Accounts: []sandbox.Account{{Handle: "big", Followers: 6000}},
		OnRequest: func(r sandbox.Request) {
			if r.Number == 4 {
				terminateHolder(t, warehouse.Load().(string))
			}
		},
	})
	a := newScheduler(t, api)
	warehouse.Store(filepath.Join(a.program.Dir, "warehouse"))
	a.setSource("{name: audience, kind: followers, targets: [big]}", "budget: {run: 20}")

	r := a.run(yesterday(api))
	a.want(r, "success", "success")
	if r.Tries != 3 || !strings.Contains(r.log, "exited 143") || !strings.Contains(r.log, "exited 75") {
		t.Errorf("want exits 143, 75 and 0, got %d tries: %s", r.Tries, r.log)
	}
	checkFollowers(t, api, parquetOf(a.program), "big")
}

// terminateHolder sends SIGTERM to the process that the warehouse's lock names.
func terminateHolder(t *testing.T, warehouse string) {
	holder, err := os.ReadFile(filepath.Join(warehouse, ".lock"))
	pid, _ := strconv.Atoi(strings.TrimPrefix(regexp.MustCompile(`PID \d+`).FindString(string(holder)), "PID "))
	if pid == 0 {
		t.Errorf("the lock names no process: %q, %v", holder, err)
	} else if err := syscall.Kill(pid, syscall.SIGTERM); err != nil {
		t.Error(err)
	}
}
