package s3

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"sorsa-etl/load/publish"
	"sorsa-etl/test/miniotest"
)

const (
	cursors  = "etl.cursors/part-0.parquet"
	coverage = "etl.coverage/part-0.parquet"
)

var (
	testLocation = location{"bucket", "prefix/"}
	errCut       = errors.New("connection cut")
	quiet        = slog.New(slog.DiscardHandler)
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func wantMessage(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
		t.Fatalf("got error %q, want one line with %q", err, want)
	}
}

func wantSet(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.SortSlices(strings.Compare), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// onEachStore runs test on the fake and on MinIO, which keeps the fake honest.
func onEachStore(t *testing.T, test func(t *testing.T, newStore func(*testing.T) store)) {
	t.Run("memory", func(t *testing.T) {
		test(t, func(*testing.T) store { return newMemory() })
	})
	t.Run("minio", func(t *testing.T) {
		server := miniotest.Start(t)
		test(t, func(t *testing.T) store { return dial(t, server.Endpoint, server.NewBucket(t)) })
	})
}

func dial(t *testing.T, endpoint, url string) store {
	t.Helper()
	miniotest.Setenv(t, endpoint)
	loc, err := parseURL(url)
	must(t, err)
	s, err := connect(t.Context(), loc)
	must(t, err)
	return s
}

// worker is a small pipeline. Its files hold words: two rows to a part, and state
// that names every row it has loaded.
type worker struct {
	*Bucket
	t    *testing.T
	dir  publish.Dir
	link *link
	logs strings.Builder
}

func newWorker(t *testing.T) *worker {
	return &worker{t: t, dir: publish.Dir(filepath.Join(t.TempDir(), "parquet"))}
}

// start begins a run: it connects and takes the lease.
func (w *worker) start(s store) *worker {
	w.t.Helper()
	w.link = &link{store: s}
	b := newBucket(testLocation, w.link, slog.New(slog.NewTextHandler(&w.logs, nil)))
	w.Bucket = b
	must(w.t, b.Acquire(w.t.Context(), "worker", 0))
	w.t.Cleanup(func() { _ = b.Release(context.Background()) })
	return w
}

func (w *worker) stop() {
	w.t.Helper()
	w.link.interceptPuts(nil)
	must(w.t, w.Release(w.t.Context()))
}

func (w *worker) behind() bool {
	w.t.Helper()
	behind, err := w.Behind(w.t.Context(), w.dir)
	must(w.t, err)
	return behind
}

func (w *worker) wantBehind(want bool) {
	w.t.Helper()
	if got := w.behind(); got != want {
		w.t.Fatalf("Behind = %v, want %v", got, want)
	}
}

func (w *worker) push() error    { return w.Push(w.t.Context(), w.dir) }
func (w *worker) restore() error { return w.Restore(w.t.Context(), w.dir) }

// run is a whole undisturbed run.
func (w *worker) run(s store, rows ...string) *worker {
	w.t.Helper()
	if w.start(s).behind() {
		must(w.t, w.restore())
	}
	w.collect(rows...)
	must(w.t, w.push())
	w.stop()
	return w
}

// cutAfter lets n more uploads through.
func (w *worker) cutAfter(n int) {
	var count atomic.Int64
	l := w.link
	l.interceptPuts(func(ctx context.Context, wr write) (string, error) {
		if wr.key != leaseKey && count.Add(1) > int64(n) {
			return "", errCut
		}
		return l.store.put(context.WithoutCancel(ctx), wr)
	})
}

func (w *worker) folder() *folder {
	w.t.Helper()
	d, err := readFolder(w.dir)
	must(w.t, err)
	return d
}

// table returns what a glob over a local table finds.
func (w *worker) table(name string) []string {
	w.t.Helper()
	paths, err := filepath.Glob(filepath.Join(string(w.dir), name, "*.parquet"))
	must(w.t, err)
	var rows []string
	for _, p := range paths {
		data, err := os.ReadFile(p)
		must(w.t, err)
		rows = append(rows, strings.Fields(string(data))...)
	}
	return rows
}

// collect buys the rows that the state does not name, and publishes locally.
func (w *worker) collect(rows ...string) {
	w.t.Helper()
	done := w.table("etl.cursors")
	bought := slices.DeleteFunc(slices.Clone(rows), func(r string) bool { return slices.Contains(done, r) })
	if len(bought) > 0 {
		w.publish("responses/"+rand.Text()+".parquet", bought...)
	}
	for _, row := range bought {
		if !slices.Contains(w.table("tweets"), row) {
			w.insert(row)
		}
	}
	w.publish(coverage, append(done, bought...)...)
	w.publish(cursors, append(done, bought...)...)
}

func (w *worker) insert(row string) {
	for part := 0; ; part++ {
		rel := fmt.Sprintf("tweets/part-%d.parquet", part)
		data, _ := os.ReadFile(filepath.Join(string(w.dir), rel))
		if rows := strings.Fields(string(data)); len(rows) < 2 {
			w.publish(rel, append(rows, row)...)
			return
		}
	}
}

func (w *worker) publish(rel string, rows ...string) {
	w.t.Helper()
	d, text := w.folder(), strings.Join(rows, " ")
	must(w.t, os.MkdirAll(filepath.Dir(d.Path(rel)), 0o755))
	must(w.t, os.WriteFile(d.Path(rel), []byte(text), 0o644))
	m := d.manifest
	if m.Warehouse == "" {
		m.Format, m.Warehouse = 1, rand.Text()
	}
	m.Generation++
	m.PartlyUploaded = false
	m.Files = slices.DeleteFunc(m.Files, func(f publish.File) bool { return f.Path == rel })
	m.Files = append(m.Files, publish.File{
		Path: rel, Table: path.Dir(rel), Rows: int64(len(rows)), Bytes: int64(len(text)), Version: rand.Text(),
	})
	publish.SortFiles(m.Files)
	must(w.t, m.Write(w.dir))
}

// glob returns what a reader of the bucket finds in a table.
func glob(t *testing.T, s store, table string) []string {
	t.Helper()
	etags, err := s.list(t.Context())
	must(t, err)
	var rows []string
	for key := range etags {
		if path.Dir(key) == table {
			data, _, err := getBytes(t.Context(), s, key)
			must(t, err)
			rows = append(rows, strings.Fields(string(data))...)
		}
	}
	return rows
}

// wantSound checks that each table in the bucket is backed by the one before it.
func wantSound(t *testing.T, s store) {
	t.Helper()
	order := []string{"responses", "tweets", "etl.coverage", "etl.cursors"}
	for i, table := range order[1:] {
		before := glob(t, s, order[i])
		for _, row := range glob(t, s, table) {
			if !slices.Contains(before, row) {
				t.Errorf("%s is ahead of %s by %s", table, order[i], row)
			}
		}
	}
}

// wantWhole checks that the bucket has each row once, and a true manifest.
func wantWhole(t *testing.T, s store, rows ...string) {
	t.Helper()
	wantSound(t, s)
	wantSet(t, "tweets in the bucket", glob(t, s, "tweets"), rows...)
	wantSet(t, "state in the bucket", glob(t, s, "etl.cursors"), rows...)
	v, err := takeSurvey(t.Context(), s)
	must(t, err)
	if diff := cmp.Diff(v.manifest(), v.commit.Manifest); diff != "" {
		t.Errorf("the bucket's manifest (-objects +listed):\n%s", diff)
	}
}
