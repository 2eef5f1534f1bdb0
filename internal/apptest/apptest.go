// Package apptest runs whole commands against the sandbox, for tests.
package apptest

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"sorsa-etl/internal/commands"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
)

// Key is the API key that a Rig uses unless its Env is changed.
const Key = "test-key-0123456789"

// Rig is a sandbox, a warehouse folder, and commands that run in this process.
type Rig struct {
	T   *testing.T
	API *sandbox.Server
	// Handler answers the requests. It is API until a test wraps or replaces it.
	Handler http.Handler
	// Dir is a scratch folder, and Warehouse a folder in it.
	Dir, Warehouse string
	Env            map[string]string
	Stdin          string
}

// Simulate runs a test on a fake clock. Latency, backoff and days between runs
// then cost nothing, while the client, the limiter and DuckDB are the real ones.
// The clock always starts at the same time, since the sandbox's quirks depend on it.
func Simulate(t *testing.T, config sandbox.Config, test func(*Rig)) {
	t.Helper()
	simulateFrom(time.Date(2026, 10, 14, 10, 30, 0, 0, time.UTC), t, config, test)
}

// SimulateToday starts the clock at the real time, for SQL that calls now(): DuckDB
// stays on the real clock.
func SimulateToday(t *testing.T, config sandbox.Config, test func(*Rig)) {
	t.Helper()
	simulateFrom(time.Now().Truncate(time.Second), t, config, test)
}

func simulateFrom(start time.Time, t *testing.T, config sandbox.Config, test func(*Rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(start))
		api, dir := sandbox.New(config), t.TempDir()
		test(&Rig{
			T: t, API: api, Handler: api, Dir: dir, Warehouse: filepath.Join(dir, "warehouse"),
			Env: map[string]string{"SORSA_API_KEY": Key, "SORSA_BASE_URL": "http://127.0.0.1:1/v3"},
		})
	})
}

// RoundTrip hands a request straight to the Handler.
func (r *Rig) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Body == nil {
		request = request.Clone(request.Context())
		request.Body = http.NoBody
	}
	recorder := httptest.NewRecorder()
	r.Handler.ServeHTTP(recorder, request)
	return recorder.Result(), request.Context().Err()
}

// Result is how a command ended.
type Result struct {
	Status         pipeline.Status
	Err            error
	Stdout, Stderr string
}

// Run runs a command on the rig's warehouse.
func (r *Rig) Run(args ...string) Result { return r.RunContext(r.T.Context(), args...) }

// RunContext is Run with a context that the test can cancel.
func (r *Rig) RunContext(ctx context.Context, args ...string) Result {
	return r.RunExactly(ctx, append([]string{"--warehouse", r.Warehouse}, args...)...)
}

// RunExactly runs a command line with nothing added.
func (r *Rig) RunExactly(ctx context.Context, args ...string) Result {
	var stdout, stderr bytes.Buffer
	err := commands.Process{
		Version: "test", Stdin: strings.NewReader(r.Stdin), Stdout: &stdout, Stderr: &stderr,
		Getenv: func(name string) string { return r.Env[name] }, Transport: r,
	}.Run(ctx, args)
	return Result{Status: pipeline.StatusOf(err), Err: err, Stdout: stdout.String(), Stderr: stderr.String()}
}

// Must runs a command, and fails the test unless it ends as wanted.
func (r *Rig) Must(want pipeline.Status, args ...string) Result {
	r.T.Helper()
	result := r.Run(args...)
	if result.Status != want {
		r.T.Fatalf("%s: ended as %s, want %s\n%s%s", strings.Join(args, " "), result.Status, want, result.Stdout, result.Stderr)
	}
	return result
}

// Collect is Must for pull, run and import, and returns the summary.
func (r *Rig) Collect(want pipeline.Status, args ...string) pipeline.Summary {
	r.T.Helper()
	return r.SummaryOf(r.Must(want, append([]string{"--json"}, args...)...))
}

// SummaryOf reads the summary that a command with --json printed.
func (r *Rig) SummaryOf(result Result) (summary pipeline.Summary) {
	r.T.Helper()
	if err := json.Unmarshal([]byte(result.Stdout), &summary); err != nil {
		r.T.Fatalf("read the summary %q: %v", result.Stdout, err)
	}
	return summary
}

// Column returns the first column of a query, as the csv format prints it.
func (r *Rig) Column(query string) (values []string) {
	r.T.Helper()
	// The second column keeps a NULL from being an empty line.
	padded := "SELECT #1, 0 FROM (" + query + "\n)"
	records, err := csv.NewReader(strings.NewReader(r.Must(pipeline.Done, "sql", "--format", "csv", "--", padded).Stdout)).ReadAll()
	if err != nil {
		r.T.Fatal(err)
	}
	for _, record := range records[1:] {
		values = append(values, record[0])
	}
	return values
}

// Ints returns the first column of a query as integers.
func (r *Rig) Ints(query string) (values []int64) {
	r.T.Helper()
	for _, text := range r.Column(query) {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			r.T.Fatalf("%s: %v", query, err)
		}
		values = append(values, n)
	}
	return values
}

// Int returns the one integer that a query gives.
func (r *Rig) Int(query string) int64 {
	r.T.Helper()
	values := r.Ints(query)
	if len(values) != 1 {
		r.T.Fatalf("%s: gave %d rows, want 1", query, len(values))
	}
	return values[0]
}

// Decode reads a query's rows into a slice of structs, through the json format.
func Decode[Row any](r *Rig, query string) (rows []Row) {
	r.T.Helper()
	if err := json.Unmarshal([]byte(r.Must(pipeline.Done, "sql", "--format", "json", "--", query).Stdout), &rows); err != nil {
		r.T.Fatalf("%s: %v", query, err)
	}
	return rows
}

// Write puts a file in the scratch folder, and returns its path.
func (r *Rig) Write(name, content string) string {
	r.T.Helper()
	path := filepath.Join(r.Dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		r.T.Fatal(err)
	}
	return path
}

// Shared returns the path of a file in the folder "shared" beside the checkout,
// which holds other people's data. It skips the test where that is absent.
func Shared(t *testing.T, name string) string {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	path := filepath.Join(filepath.Dir(here), "..", "..", "..", "shared", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("needs ../shared/%s beside the checkout", name)
	}
	return path
}
