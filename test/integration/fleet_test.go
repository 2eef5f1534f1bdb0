package integration

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"sorsa-etl/internal/sandbox"
	"sorsa-etl/test/binary"
	"sorsa-etl/test/miniotest"
)

// fleet is workers that run one job, and share only the API and a bucket.
type fleet struct {
	t            *testing.T
	api          *sandbox.Server
	minio        *miniotest.Server
	program      *binary.Program
	bucket, job  string
	since, until time.Time
}

func newFleet(t *testing.T, onRequest func(sandbox.Request)) *fleet {
	api := sandbox.New(sandbox.Config{
		Accounts:  []sandbox.Account{{Handle: "big", Followers: 4000}},
		Topics:    []sandbox.Topic{{Word: "launch", Tweets: 500}},
		OnRequest: onRequest,
	})
	f := &fleet{t: t, api: api, minio: miniotest.Start(t), program: binary.New(t, api)}
	f.bucket, f.since, f.until = f.minio.NewBucket(t), api.Now().AddDate(0, 0, -8), api.Now().Add(-time.Hour)
	f.job = write(t, filepath.Join(t.TempDir(), "job.yaml"), fmt.Sprintf(`
publish: %s
rate: 200
sources:
  - {name: launch, kind: search, targets: [launch], since: %q, until: %q}
  - {name: audience, kind: followers, targets: ["@big"]}
`, f.bucket, stamp(f.since), stamp(f.until)))
	return f
}

// worker has an empty folder, and reaches the bucket through endpoint.
func (f *fleet) worker(endpoint string) *binary.Program {
	return elsewhere(f.program, miniotest.Env(endpoint)...)
}

func (f *fleet) args(more ...string) []string {
	return append([]string{"run", f.job, "--warehouse", "warehouse", "--json"}, more...)
}

// spend runs the job until a budget stops it.
func (f *fleet) spend(worker *binary.Program, budget int) {
	f.t.Helper()
	result := worker.Must(75, f.args("--max-requests", fmt.Sprint(budget))...)
	if s := summaryOf(f.t, result); s.Reason != "budget" {
		f.t.Fatalf("want a pause for the budget, got %s", result)
	}
}

func (f *fleet) finish(worker *binary.Program) summary {
	f.t.Helper()
	s := summaryOf(f.t, worker.Must(0, f.args()...))
	worker.Must(0, "verify")
	return s
}

// checkBucket compares the bucket's objects with the ground truth, and returns a copy of them.
func (f *fleet) checkBucket() string {
	f.t.Helper()
	root := f.minio.Download(f.t, f.bucket)
	checkSearch(f.t, f.api, root, "launch", f.since, f.until)
	checkFollowers(f.t, f.api, root, "big")
	return root
}

// checkNothingWasted wants each page bought once, and its response in the bucket once.
func (f *fleet) checkNothingWasted() {
	f.t.Helper()
	stored, stats := ids(f.t, "SELECT id FROM "+parquetTable(f.checkBucket(), "responses")), f.api.Stats()
	if stats.Repeated != 0 || len(stored) != stats.Billed {
		f.t.Errorf("%d pages were bought, %d of them twice, and the bucket holds %d", stats.Billed, stats.Repeated, len(stored))
	}
}

// countDownloads returns an endpoint that counts the Parquet files fetched through it.
func (f *fleet) countDownloads(tables, responses *atomic.Int64) string {
	target, err := url.Parse(f.minio.Endpoint)
	if err != nil {
		f.t.Fatal(err)
	}
	forward := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method != http.MethodGet || !strings.HasSuffix(r.URL.Path, ".parquet"):
		case strings.Contains(r.URL.Path, "/responses/"):
			responses.Add(1)
		default:
			tables.Add(1)
		}
		forward.ServeHTTP(w, r)
	}))
	f.t.Cleanup(server.Close)
	return server.URL
}

// killAtUpload runs the job with a budget, and kills it as it sends the first file that fatal accepts.
func (f *fleet) killAtUpload(worker *binary.Program, budget int, fatal func(path string) bool) {
	f.t.Helper()
	var process *binary.Process
	started := make(chan struct{})
	proxy := f.minio.Proxy(f.t, func(_ int, path string) bool {
		if !fatal(path) {
			return true
		}
		<-started
		process.Kill()
		return false
	})
	process = worker.With(miniotest.Env(proxy.Endpoint)...).Start(f.args("--max-requests", fmt.Sprint(budget))...)
	close(started)
	if result := process.Wait(); result.Code != binary.Killed {
		f.t.Fatalf("the upload never came: %s", result)
	}
}

// afterTheLease returns an endpoint at which a killed worker's lease has expired.
func (f *fleet) afterTheLease() string {
	proxy := f.minio.Proxy(f.t, nil)
	proxy.AgeLeases(time.Minute)
	return proxy.Endpoint
}
