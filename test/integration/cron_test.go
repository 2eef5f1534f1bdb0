package integration

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sorsa-etl/internal/sandbox"
	"sorsa-etl/test/binary"
)

func TestCrontabLineCollectsLogsAndWritesMetrics(t *testing.T) {
	begin(t)
	api := sandbox.New(sandbox.Config{})
	p := binary.New(t, api)
	write(t, filepath.Join(p.Dir, "job.yaml"), `sources: [{name: audience, kind: followers, targets: ["@duckdb"]}]`)
	write(t, filepath.Join(p.Dir, "key"), p.Key+"\n")
	write(t, filepath.Join(p.Dir, "metrics", "sorsa.prom"), "")
	lines := strings.Split(strings.TrimSpace(example(t, "crontab", "/usr/local/bin/sorsa-etl", p.Path, "/srv/sorsa", p.Dir)), "\n")
	command := strings.SplitN(lines[len(lines)-1], " ", 6)[5]

	result := run(t, t.TempDir(), []string{"SORSA_BASE_URL=" + p.BaseURL}, "/bin/sh", "-c", command)
	log := read(t, p.Dir, "run.log")
	if result != (binary.Result{}) || !strings.Contains(log, "audience") {
		t.Fatalf("want exit 0, nothing for cron to mail, and a log; got %s\nlog: %s", result, log)
	}
	checkFollowers(t, api, parquetOf(p), "duckdb")
	if metrics := read(t, p.Dir, "metrics", "sorsa.prom"); !strings.Contains(metrics, `status="done"`) {
		t.Errorf("the metrics have no status:\n%s", metrics)
	}
	p.Must(0, "status", "--max-lag", "3h")
}

// This is what a DAG with the schedule "@daily" would ask for.
func TestEmptyRangeIsRefused(t *testing.T) {
	begin(t)
	api := sandbox.New(sandbox.Config{})
	midnight := stamp(api.Now().Truncate(24 * time.Hour))
	result := binary.New(t, api).Must(2, "pull", "search", "duckdb", "--since", midnight, "--until", midnight)
	if !strings.Contains(result.Stderr, "empty") || api.Stats().Requests != 0 {
		t.Errorf("%d requests, and %s", api.Stats().Requests, result)
	}
}
