package commands_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/commands"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/load/state"
	"sorsa-etl/pipeline"
)

func TestMachineOutputIsJSONHoweverARunEnds(t *testing.T) {
	t.Parallel()
	apptest.Simulate(t, sandbox.Config{Latency: 4 * time.Second}, func(r *apptest.Rig) {
		r.Write("bad.jsonl", "oops\n"+post(1, "a", `"mood":1`))
		for line, want := range map[string]pipeline.Status{
			"pull search duckdb --since 30d --max-requests 8": pipeline.Paused,
			"import DIR/bad.jsonl":                            pipeline.Partial,
			"import DIR/none.json":                            pipeline.Invalid,
			"pull search a --sinse 7d":                        pipeline.Invalid,
			"pull search a --since":                           pipeline.Invalid,
			"pull search a --dry-run=maybe":                   pipeline.Invalid,
			"pull tweets a --dry-run":                         pipeline.Invalid,
			"run DIR/none.yaml":                               pipeline.Invalid,
			"nonsense":                                        pipeline.Invalid,
		} {
			result := r.Must(want, words(r, line+" --json=true --log-format json")...)
			if summary := oneJSONLine[pipeline.Summary](r.T, result.Stdout); summary.Status != want || summary.Message == "" {
				r.T.Errorf("%s: got %+v", line, summary)
			}
			var last struct{ Level, Status string }
			for log := range strings.Lines(result.Stderr) {
				last = oneJSONLine[struct{ Level, Status string }](r.T, log)
			}
			if last.Level != "ERROR" || last.Status != string(want) {
				r.T.Errorf("%s: logged %s", line, result.Stderr)
			}
		}
		if result := r.Must(pipeline.Invalid, "pull", "users", "--", "--json"); result.Stdout != "" {
			r.T.Errorf("an argument was taken for a flag: %s", result.Stdout)
		}
	})
}

func TestMetricsFile(t *testing.T) {
	simulate(t, func(r *apptest.Rig) {
		path := filepath.Join(r.Dir, "sorsa.prom")
		r.Must(pipeline.Done, "pull", "users", "demo_a", "demo_b", "--name", `my "team"`, "--metrics-file", path)
		warehouse := fmt.Sprintf("warehouse=%q}", r.Warehouse)
		expectText(r.T, contentOf(r.T, path),
			fmt.Sprintf("sorsa_etl_last_run_requests{%s %d\n", warehouse, r.API.Stats().Billed),
			`sorsa_etl_last_run_rows{change="new",table="users",`+warehouse+" 2\n",
			`sorsa_etl_last_run_targets{outcome="fetched",source="my \"team\"",`+warehouse+" 2\n",
			`status="done",`+warehouse+" 1\n")

		r.Must(pipeline.Invalid, "pull", "tweets", "abc", "--metrics-file", path)
		expectText(r.T, contentOf(r.T, path), `status="invalid",`+warehouse+" 1\n")
	})
}

func TestStatus(t *testing.T) {
	simulate(t, func(r *apptest.Rig) {
		r.Must(pipeline.Done, "pull", "users", "demo_a", sandbox.SuspendedHandle, "--name", "team")
		job := r.Write("job.yaml", "budget: {month: 500}\nsources: [{kind: search, targets: [duckdb], since: 30d}]")
		paused := r.Must(pipeline.Paused, "run", job, "--max-requests", "2")
		expectText(r.T, paused.Stdout, "1 left", "Paused after", "raise --max-requests")
		spent := r.API.Stats().Billed
		expectText(r.T, r.Must(pipeline.Done, "status").Stdout, "team (users): 2 targets; caught up", "1 left; never caught up",
			"···", "not covered: ", "Unavailable targets (1;", sandbox.SuspendedHandle, fmt.Sprintf("Requests: %d of 500 this month", spent), "paused")

		time.Sleep(3 * time.Hour)
		r.Must(pipeline.Done, "pull", "users", "demo_a", "--name", "team")
		r.Must(pipeline.Done, "status", "--max-lag", "4h")
		r.Must(pipeline.Done, "status", "--max-lag", "2h", "--only", "team")
		late := r.Must(pipeline.Failed, "status", "--max-lag", "2h", "--json")
		expectText(r.T, late.Stderr, "behind: search (3h00m)\n")
		if status := oneJSONLine[state.Status](r.T, late.Stdout); len(status.Sources) != 2 || len(status.Runs) != 3 || status.UnavailableCount != 1 {
			r.T.Errorf("got %+v", status)
		}
	})
}

func TestDemo(t *testing.T) {
	t.Parallel()
	run := func(args ...string) (string, error) {
		var stdout, stderr strings.Builder
		// The demo must ignore both variables.
		env := map[string]string{"SORSA_BASE_URL": "http://127.0.0.1:1/v3", "SORSA_API_KEY": apptest.Key}
		err := commands.Process{Stdout: &stdout, Stderr: &stderr, Getenv: func(name string) string { return env[name] }}.Run(t.Context(), args)
		return stdout.String(), err
	}
	folder := t.TempDir()
	text, err := run("demo", "--json", "--warehouse", folder)
	first := oneJSONLine[pipeline.Summary](t, text)
	if err != nil || first.Requests < 20 {
		t.Fatalf("%v: %s", err, text)
	}
	if text, err = run("demo", "--warehouse", folder); err != nil {
		t.Fatal(err)
	}
	expectText(t, text, "Rows: ", "1 fresh", "Which tweets were liked most?", "launch")

	if _, err := run("import", samplePage, "--warehouse", folder); err != nil {
		t.Fatal(err)
	}
	if _, err := run("demo", "--warehouse", folder); pipeline.StatusOf(err) != pipeline.Invalid || !strings.Contains(err.Error(), "another --warehouse") {
		t.Errorf("a warehouse with real data gave %v", err)
	}
}
