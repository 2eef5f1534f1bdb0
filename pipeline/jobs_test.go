package pipeline_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
	"sorsa-etl/test/format1"
)

// writeJob writes a job whose sources each cost one request a run.
func writeJob(r *apptest.Rig, file, budget string, names ...string) string {
	text := "budget: {" + budget + "}\nsources:\n"
	for _, name := range names {
		text += "  - {name: " + name + ", kind: trends, targets: ['1']}\n"
	}
	succeed(r, os.MkdirAll(filepath.Dir(filepath.Join(r.Dir, file)), 0o777))
	return r.Write(file, text)
}

// shown is the part of status that is about jobs.
type shown struct {
	Spend struct {
		Day   int64 `json:"day_budget"`
		Month int64 `json:"month_budget"`
	}
	Sources []struct {
		Name      string
		RetiredAt *time.Time `json:"retired_at"`
	}
}

func shownBy(r *apptest.Rig) (status shown) {
	r.T.Helper()
	succeed(r, json.Unmarshal([]byte(r.Must(pipeline.Done, "status", "--json").Stdout), &status))
	return status
}

func wantBudgets(r *apptest.Rig, day, month int64) {
	r.T.Helper()
	spend := shownBy(r).Spend
	wantEqual(r, "budgets in status", joined(spend.Day, spend.Month), joined(day, month))
}

func wantRetired(r *apptest.Rig, want ...string) {
	r.T.Helper()
	var retired []string
	for _, source := range shownBy(r).Sources {
		if source.RetiredAt != nil {
			retired = append(retired, source.Name)
		}
	}
	wantEqual(r, "retired", joined(retired), joined(want))
}

func TestAJobsBudgetBindsEveryRunUntilTheJobDropsIt(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		job := writeJob(r, "a/job.yaml", "month: 30", "first")
		r.Must(pipeline.Done, "run", job)
		r.Must(pipeline.Done, "run", writeJob(r, "b/job.yaml", "run: 9", "second"))
		wantEqual(r, "budget left", dryRun(r, manyTargets(r, 100)...).BudgetLeft, 28)
		wantPause(r, pipeline.ReasonBudget, 3, manyTargets(r, 100, "--budget-day", "5")...)
		wantBudgets(r, 0, 30)
		wantText(r, wantPause(r, pipeline.ReasonBudget, 25, manyTargets(r, 100)...).Message, job)
		wantPause(r, pipeline.ReasonBudget, 0, manyTargets(r, 100, "--budget-month", "500")...)
		wantPause(r, pipeline.ReasonBudget, 0, "run", job, "--budget-month", "500", "--budget-day", "400")
		wantBudgets(r, 0, 30)

		// A dry run goes by the file, and changes nothing.
		wantEqual(r, "budget left", dryRun(r, "run", writeJob(r, "a/job.yaml", "month: 40", "first")).BudgetLeft, 10)
		wantBudgets(r, 0, 30)
		r.Must(pipeline.Done, "run", writeJob(r, "a/job.yaml", "run: 9", "first"), "--budget-day", "31")
		wantBudgets(r, 0, 0)
		r.Must(pipeline.Done, manyTargets(r, 100)...)
	})
}

func TestAJobIsKnownAfterItsFileHasMoved(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		old := writeJob(r, "old/job.yaml", "day: 5", "kept", "dropped")
		r.Must(pipeline.Done, "run", old)
		succeed(r, os.Remove(old))
		r.Must(pipeline.Done, "run", writeJob(r, "other.yaml", "day: 90", "other"))
		wantBudgets(r, 5, 0)
		r.Must(pipeline.Done, "run", writeJob(r, "daily.yaml", "day: 50", "kept"))
		wantBudgets(r, 50, 0)
		wantRetired(r, "dropped")

		// The job and its warehouse are copied together.
		copied := r.T.TempDir()
		succeed(r, os.CopyFS(copied, os.DirFS(r.Dir)))
		r.Dir, r.Warehouse = copied, filepath.Join(copied, "warehouse")
		r.Must(pipeline.Done, "run", writeJob(r, "daily.yaml", "day: 70", "kept"))
		wantBudgets(r, 70, 0)
	})
}

func TestAJobDropsOneThatIsGoneFromItsFolder(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		old := writeJob(r, "old.yaml", "month: 5", "before")
		r.Must(pipeline.Done, "run", old)
		succeed(r, os.Remove(old))
		wantText(r, wantPause(r, pipeline.ReasonBudget, 4, manyTargets(r, 100)...).Message, "if its file is gone")

		warnings := r.Collect(pipeline.Done, "run", writeJob(r, "new.yaml", "month: 500", "after")).Warnings
		wantText(r, strings.Join(warnings, "\n"), old)
		wantBudgets(r, 0, 500)
		wantRetired(r, "before")
		r.Must(pipeline.Done, manyTargets(r, 100)...)
	})
}

func TestAJobOfAnotherMachineKeepsItsBudget(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		theirs := writeJob(r, "theirs.yaml", "month: 5", "theirs")
		r.Must(pipeline.Done, "run", theirs)
		succeed(r, os.Remove(theirs))
		changeFile(r, "UPDATE etl.jobs SET host = 'another-' || host")
		r.Must(pipeline.Done, "run", writeJob(r, "ours.yaml", "month: 500", "ours"))
		wantBudgets(r, 0, 5)
		wantRetired(r)

		r.Must(pipeline.Done, "run", writeJob(r, "ours.yaml", "month: 500", "ours", "theirs"))
		wantBudgets(r, 0, 500)
	})
}

func TestOnlyStillHoldsBackTheFeedsPart(t *testing.T) {
	inWorld(t, withBigAccount(12_000), func(r *apptest.Rig) {
		job := r.Write("job.yaml", `budget: {day: 40}
sources:
  - {name: audience, kind: followers, targets: [big]}
  - {name: news, kind: search, targets: [hourly], since: 1h}`)
		sleepUntilMidnight(0)
		wantAtMost(r, "requests", r.Collect(pipeline.Paused, "run", job, "--only", "audience").Requests, 21)
		r.Must(pipeline.Done, "run", job, "--only", "news")
	})
}

func TestASourceThatLeavesItsJobIsRetired(t *testing.T) {
	inWorld(t, sandbox.Config{}, func(r *apptest.Rig) {
		job := func(name string) string {
			return r.Write("job.yaml", "sources:\n  - {name: "+name+", kind: search, targets: [ducklake]}\n  - {name: hot, kind: trends, targets: ['1']}")
		}
		others := func() {
			r.Must(pipeline.Done, "run", writeJob(r, "other.yaml", "run: 9", "other"))
			r.Must(pipeline.Done, "pull", "users", "duckdb")
		}
		others()
		r.Must(pipeline.Done, "run", job("old"))
		tweets := r.Ints(tweetsOfSource("old"))
		r.Must(pipeline.Done, "run", job("old"), "--only", "hot")
		r.Must(pipeline.Done, "run", job("new"), "--dry-run", "--probe")
		wantRetired(r)

		time.Sleep(oneDay)
		r.Must(pipeline.Done, "run", job("new"))
		wantRetired(r, "old")
		wantText(r, r.Must(pipeline.Failed, "status", "--max-lag", "3h").Err, "behind: other (24h00m)")
		others()
		wantText(r, r.Must(pipeline.Done, "status", "--max-lag", "3h").Stdout, "old (search): retired")
		r.WantIDs(tweetsOfSource("old"), tweets)

		r.Must(pipeline.Done, "run", job("old"))
		wantRetired(r, "new")
		r.Must(pipeline.Done, "pull", "search", "ducklake", "--name", "new")
		r.Must(pipeline.Done, "run", job("old"))
		wantRetired(r)
	})
}

func TestMaxLagLeavesOutPullsOnceThereIsAJob(t *testing.T) {
	inWorld(t, sandbox.Config{}, func(r *apptest.Rig) {
		r.Must(pipeline.Done, "pull", "users", "duckdb")
		time.Sleep(oneDay)
		wantText(r, r.Must(pipeline.Failed, "status", "--max-lag", "3h").Err, "behind: users")
		r.Must(pipeline.Done, "run", writeJob(r, "job.yaml", "run: 9", "hot"))
		r.Must(pipeline.Done, "status", "--max-lag", "3h")
		wantText(r, r.Must(pipeline.Failed, "status", "--max-lag", "3h", "--only", "users", "--only", "hot").Err, "behind: users")
	})
}

func TestTheFirstJobTakesOverWhatRunLeftInFormat1(t *testing.T) {
	inWorld(t, format1.Config, func(r *apptest.Rig) {
		time.Sleep(time.Until(format1.Made))
		format1.Unpack(r.T, r.Warehouse)
		changeFile(r, "UPDATE etl.runs SET command = 'run', month_budget = 5 WHERE command = 'pull timeline'")
		wantBudgets(r, 0, 5)
		wantPause(r, pipeline.ReasonBudget, 0, format1.PausedFollowers...)
		r.Must(pipeline.Done, "run", writeJob(r, "job.yaml", "month: 900", "renamed"))
		wantBudgets(r, 0, 900)
		wantRetired(r, "timeline")
	})
}

var lagLine = regexp.MustCompile(`(?m)^sorsa_etl_source_lag_seconds\{source="(\w+)".*\} (.+)$`)

func TestTheLagMetricGrowsWhileAJobStaysPaused(t *testing.T) {
	inWorld(t, withBigAccount(12_000), func(r *apptest.Rig) {
		job, metrics := r.Write("job.yaml", `budget: {run: 4}
sources:
  - {name: audience, kind: followers, targets: [big]}
  - {name: hot, kind: trends, targets: ['1']}`), r.Write("sorsa.prom", "")
		lagHours := func(want pipeline.Status, flags ...string) string {
			r.Must(want, append([]string{"run", job, "--metrics-file", metrics}, flags...)...)
			text, err := os.ReadFile(metrics)
			succeed(r, err)
			var lags []string
			for _, line := range lagLine.FindAllStringSubmatch(string(text), -1) {
				seconds, err := strconv.ParseFloat(line[2], 64)
				succeed(r, err)
				lags = append(lags, joined(line[1], int(seconds)/3600))
			}
			return strings.Join(lags, ", ")
		}
		r.Must(pipeline.Done, "pull", "users", "duckdb")
		wantEqual(r, "lag", lagHours(pipeline.Paused), "audience 0, hot 0")
		time.Sleep(4 * time.Hour)
		wantEqual(r, "lag", lagHours(pipeline.Paused), "audience 4, hot 0")
		time.Sleep(time.Hour)
		wantEqual(r, "lag with --only", lagHours(pipeline.Done, "--only", "hot"), "audience 5, hot 0")
		time.Sleep(time.Hour)
		wantEqual(r, "lag of a run that never began", lagHours(pipeline.Invalid, "--since", "1d", "--limiter", "nonsense"), "audience 6, hot 1")
		wantEqual(r, "lag once it has caught up", lagHours(pipeline.Done, "--max-requests", "500"), "audience 0, hot 0")
	})
}
