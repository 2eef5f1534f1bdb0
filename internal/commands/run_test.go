package commands_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
)

func TestTheExampleJobRunsBesideItsFile(t *testing.T) {
	apptest.SimulateToday(t, sandbox.Config{}, func(r *apptest.Rig) {
		job := r.Write("job.yaml", contentOf(r.T, "../../testdata/job.yaml"))
		r.Write("accounts.csv", contentOf(r.T, "../../testdata/accounts.csv"))
		summary := r.SummaryOf(r.RunExactly(r.T.Context(), "run", job, "--json"))
		if summary.Status != pipeline.Done || summary.Warehouse != r.Warehouse || len(summary.Sources) != 5 {
			r.T.Fatalf("got %+v", summary)
		}
		for _, source := range summary.Sources {
			if source.Items == 0 {
				r.T.Errorf("%s collected nothing", source.Name)
			}
		}
	})
}

func TestInitWritesAJobThatRuns(t *testing.T) {
	simulate(t, func(r *apptest.Rig) {
		job := filepath.Join(r.Dir, "my job.yaml")
		expectText(r.T, r.RunExactly(r.T.Context(), "init", job).Stdout, "sorsa-etl run '"+job+"' --dry-run")
		if printed := r.RunExactly(r.T.Context(), "init", "-").Stdout; printed != contentOf(r.T, job) {
			r.T.Errorf("init - printed %q", printed)
		}
		expectText(r.T, r.Must(pipeline.Done, "run", job, "--dry-run").Stdout, "topic", "discussion", "audience", "Nothing was spent")
		expectText(r.T, r.Must(pipeline.Done, "run", job).Stdout, "Rows: users ", "Done in")
	})
}

func TestFlagsOverrideTheJobAndOnlyChoosesSources(t *testing.T) {
	simulate(t, func(r *apptest.Rig) {
		job := r.Write("job.yaml", `
warehouse: unused
budget: {run: 5}
sources:
  - {name: a, kind: search, targets: duckdb, since: 2026-01-01}
  - {name: b, kind: users, targets: demo_a}
  - {name: "c,d", kind: timeline, targets: demo_a}`)
		estimate := func(flags string) pipeline.Estimate {
			return oneJSONLine[pipeline.Estimate](r.T, r.Must(pipeline.Done, append(words(r, "run --dry-run --json "+flags), job)...).Stdout)
		}
		for flags, want := range map[string]string{"": "a b c,d ", "--only b": "b ", "--only b --only a": "a b ", "--only a,b": "a b ", "--only c,d": "c,d "} {
			got, e := "", estimate(flags)
			for _, source := range e.Sources {
				got += source.Name + " "
			}
			if got != want || e.BudgetLeft != 5 {
				r.T.Errorf("%s: got %q with a budget of %d", flags, got, e.BudgetLeft)
			}
		}
		e, june := estimate("--since 2026-06-01 --refresh 0 --max-requests 9"), time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)
		if !e.Sources[0].Since.Equal(june) || !e.Sources[2].Since.Equal(june) || e.BudgetLeft != 9 {
			r.T.Errorf("got %+v", e)
		}
		r.Must(pipeline.Done, "run", job, "--only", "b")
		expectRows(r, "SELECT lower(username) FROM users", "demo_a")
		if _, err := os.Stat(filepath.Join(r.Dir, "unused")); err == nil {
			r.T.Error("the job's own warehouse was made")
		}
	})
}
