package integration

import (
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"sorsa-etl/internal/sandbox"
	"sorsa-etl/test/miniotest"
)

func TestBucketLetsAnotherWorkerFinish(t *testing.T) {
	begin(t)
	f := newFleet(t, nil)
	first := f.worker(f.minio.Endpoint)
	f.spend(first, 20)

	var tables, responses atomic.Int64
	f.finish(f.worker(f.countDownloads(&tables, &responses)))
	if tables.Load() == 0 || responses.Load() != 0 {
		t.Errorf("the restore downloaded %d files of tables and %d of responses", tables.Load(), responses.Load())
	}
	f.checkNothingWasted()

	if s := f.finish(first); s.Requests != 0 {
		t.Errorf("the first worker came back and bought %d pages", s.Requests)
	}
	checkSearch(t, f.api, parquetOf(first), "launch", f.since, f.until)
	checkFollowers(t, f.api, parquetOf(first), "big")
	f.checkNothingWasted()
}

func TestBucketSurvivesAKillDuringAnUpload(t *testing.T) {
	begin(t)
	const budget = 10
	// With only the manifest missing, every page has been published.
	for file, mayRepeat := range map[string]int{
		"responses": budget, "users": budget, "tweet_sources": budget, "follows": budget,
		"etl.coverage": budget, "etl.cursors": budget, "etl.spend": 0, "manifest.json": 0,
	} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t, nil)
			first := f.worker(f.minio.Endpoint)
			f.spend(first, budget)
			f.killAtUpload(first, budget, func(path string) bool {
				return f.api.Stats().Billed > budget && strings.Contains(path, "/"+file)
			})
			f.finish(f.worker(f.afterTheLease()))
			f.checkBucket()
			if repeated := f.api.Stats().Repeated; repeated > mayRepeat {
				t.Errorf("%d pages were bought twice, want at most %d", repeated, mayRepeat)
			}

			if s := f.finish(first); s.Requests != 0 {
				t.Errorf("the killed worker came back and bought %d pages", s.Requests)
			}
			f.checkBucket()
		})
	}
}

func TestBucketSurvivesAKillDuringItsFirstUpload(t *testing.T) {
	begin(t)
	f := newFleet(t, nil)
	f.killAtUpload(f.worker(f.minio.Endpoint), 10, func(path string) bool { return strings.Contains(path, "/follows/") })
	f.finish(f.worker(f.afterTheLease()))
	f.checkNothingWasted()
}

func TestBucketTurnsASecondWriterAway(t *testing.T) {
	begin(t)
	asking, proceed := make(chan struct{}), make(chan struct{})
	noteAsking, release := sync.OnceFunc(func() { close(asking) }), sync.OnceFunc(func() { close(proceed) })
	defer release()
	const secondKey = "second-writer"
	var bySecond atomic.Int64
	f := newFleet(t, func(r sandbox.Request) {
		if r.Key == secondKey {
			bySecond.Add(1)
			return
		}
		noteAsking()
		<-proceed
	})
	first := f.worker(f.minio.Endpoint).Start(f.args()...)
	select {
	case <-asking:
	case <-first.Done():
		t.Fatal(first.Wait())
	}

	second := f.worker(f.minio.Endpoint).With("SORSA_API_KEY=" + secondKey)
	s := summaryOf(t, second.Must(75, f.args("--lock-wait", "1s")...))
	if s.Reason != "locked" || !strings.Contains(s.Message, "PID") || bySecond.Load() != 0 {
		t.Errorf("the second writer sent %d requests, and ended with %+v", bySecond.Load(), s)
	}
	release()
	if result := first.Wait(); result.Code != 0 {
		t.Fatal(result)
	}
	f.checkNothingWasted()
}

func TestBucketGetsAFailedUploadFromTheNextRun(t *testing.T) {
	begin(t)
	f := newFleet(t, nil)
	failing := f.minio.Proxy(t, func(_ int, path string) bool {
		return f.api.Stats().Billed == 0 || !strings.Contains(path, "/follows/")
	})
	worker := f.worker(failing.Endpoint)
	if s := summaryOf(t, worker.Must(1, f.args()...)); !strings.Contains(s.Message, "next run uploads it again") {
		t.Errorf("the message gives no remedy: %s", s.Message)
	}
	if s := f.finish(worker.With(miniotest.Env(f.minio.Endpoint)...)); s.Requests != 0 {
		t.Errorf("the next run bought %d pages", s.Requests)
	}
	f.checkNothingWasted()
}

func TestBucketOfAnotherWarehouseIsRefused(t *testing.T) {
	begin(t)
	f := newFleet(t, nil)
	f.finish(f.worker(f.minio.Endpoint))
	stranger := f.worker(f.minio.Endpoint)
	stranger.Must(0, "pull", "followers", "@duckdb")
	before := f.api.Stats()

	if s := summaryOf(t, stranger.Must(2, f.args()...)); !strings.Contains(s.Message, "another warehouse") {
		t.Errorf("the message does not say why: %s", s.Message)
	}
	if after := f.api.Stats(); !maps.Equal(after.ByEndpoint, before.ByEndpoint) {
		t.Errorf("requests went from %v to %v", before.ByEndpoint, after.ByEndpoint)
	}
	f.checkBucket()
	checkFollowers(t, f.api, parquetOf(stranger), "duckdb")
}
