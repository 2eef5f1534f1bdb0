package s3

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sorsa-etl/load/publish"
)

var (
	early = strings.Fields("a b c")
	all   = strings.Fields("a b c d e f g")
)

func reversed(rows []string) []string {
	rows = slices.Clone(rows)
	slices.Reverse(rows)
	return rows
}

// eachCut leaves a bucket as every possible cut of a first and a later push does.
// The uploads are responses, four or three parts, two of state, and the manifest.
func eachCut(t *testing.T, newStore func(*testing.T) store, then func(*testing.T, store, *worker)) {
	for name, uploads := range map[string]int{"first": 8, "later": 7} {
		for n := range uploads {
			t.Run(fmt.Sprintf("%s push after %d uploads", name, n), func(t *testing.T) {
				s, w := newStore(t), newWorker(t)
				if name == "later" {
					w.run(s, early...)
				}
				w.start(s).collect(all...)
				w.cutAfter(n)
				wantError(t, w.push(), errCut)
				w.stop()
				wantSound(t, s)
				then(t, s, w)
			})
		}
	}
}

func TestCutPushIsFinishedByTheSameFolder(t *testing.T) {
	onEachStore(t, func(t *testing.T, newStore func(*testing.T) store) {
		eachCut(t, newStore, func(t *testing.T, s store, w *worker) {
			w.start(s).wantBehind(false)
			w.collect("h")
			must(t, w.push())
			rows := append(slices.Clone(all), "h")
			wantWhole(t, s, rows...)
			wantSet(t, "responses", glob(t, s, "responses"), rows...)
		})
	})
}

func TestCutPushIsContinuedByAnotherWorker(t *testing.T) {
	onEachStore(t, func(t *testing.T, newStore func(*testing.T) store) {
		eachCut(t, newStore, func(t *testing.T, s store, _ *worker) {
			// The other order puts the missing rows in other parts.
			newWorker(t).run(s, reversed(all)...)
			wantWhole(t, s, all...)
		})
	})
}

func TestOnlyChangedFilesGoUp(t *testing.T) {
	onEachStore(t, func(t *testing.T, newStore func(*testing.T) store) {
		s := newStore(t)
		w := newWorker(t).run(s, early...).start(s)
		must(t, w.push())
		wantSet(t, "uploads with no change", w.link.puts)
		w.insert("d")
		must(t, w.push())
		wantSet(t, "uploads", w.link.puts, "tweets/part-1.parquet", publish.ManifestName)
	})
}

func TestKillBetweenCommitAndNote(t *testing.T) {
	s := newMemory()
	w := newWorker(t).run(s, early...).start(s)
	w.collect(all...)
	var before note
	w.link.interceptPuts(func(ctx context.Context, wr write) (string, error) {
		if wr.key == publish.ManifestName {
			before = w.folder().note
		}
		return s.put(ctx, wr)
	})
	must(t, w.push())
	w.stop()
	must(t, before.write(w.dir))

	w.collect("h")
	w.start(s).wantBehind(false)
}

func TestRetryAfterALostAnswerIsNoConflict(t *testing.T) {
	onEachStore(t, func(t *testing.T, newStore func(*testing.T) store) {
		s := newStore(t)
		w := newWorker(t).run(s, early...).start(s)
		w.collect(all...)
		w.link.interceptPuts(func(ctx context.Context, wr write) (string, error) {
			_, _ = s.put(ctx, wr)
			_, _ = wr.body.Seek(0, io.SeekStart)
			return s.put(ctx, wr)
		})
		must(t, w.push())
		wantWhole(t, s, all...)
	})
}

// seize ends a lease behind its holder's back, as expiry does for a frozen process.
func seize(t *testing.T, s store) {
	t.Helper()
	attrs, err := s.head(t.Context(), leaseKey)
	must(t, err)
	_, err = putBytes(t.Context(), s, leaseKey, attrs.etag, []byte(`{"released":true}`))
	must(t, err)
}

// stall starts a push that freezes just before it uploads key. The result resumes
// it and returns its error.
func (w *worker) stall(key string) (resume func() error) {
	frozen, thaw, done := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	w.link.interceptPuts(func(ctx context.Context, wr write) (string, error) {
		if wr.key == key {
			close(frozen)
			<-thaw
		}
		return w.link.store.put(context.WithoutCancel(ctx), wr)
	})
	go func() { done <- w.push() }()
	<-frozen
	return func() error {
		close(thaw)
		return <-done
	}
}

func TestStaleWriterOverwritesNothing(t *testing.T) {
	onEachStore(t, func(t *testing.T, newStore func(*testing.T) store) {
		for _, key := range []string{"tweets/part-1.parquet", coverage, publish.ManifestName} {
			s := newStore(t)
			stale := newWorker(t).run(s, early...).start(s)
			stale.collect("d")
			resume := stale.stall(key)
			seize(t, s)
			newWorker(t).run(s, reversed(all)...)

			err := resume()
			wantError(t, err, publish.ErrLeaseLost)
			if !isLost(stale.Bucket) {
				wantMessage(t, err, "upload "+key)
			}
			wantError(t, stale.push(), publish.ErrLeaseLost)
			wantWhole(t, s, all...)
		}
	})
}

func TestLateUploadDoesNotDoubleARow(t *testing.T) {
	onEachStore(t, func(t *testing.T, newStore func(*testing.T) store) {
		s := newStore(t)
		stale := newWorker(t).run(s, early...).start(s)
		stale.publish("tweets/part-9.parquet", "d")
		resume := stale.stall("tweets/part-9.parquet")
		seize(t, s)
		next := newWorker(t).start(s)
		must(t, next.restore())
		next.collect("d")
		must(t, next.push())
		wantError(t, resume(), publish.ErrLeaseLost)
		wantSet(t, "tweets after the late upload", glob(t, s, "tweets"), "a", "b", "c", "d", "d")

		must(t, next.push())
		wantWhole(t, s, "a", "b", "c", "d")
	})
}

func TestPushRefusesAFolderThatIsBehind(t *testing.T) {
	s := newMemory()
	w := newWorker(t).run(s, early...)
	newWorker(t).run(s, all...)
	wantError(t, w.start(s).push(), errBehind)
	wantWhole(t, s, all...)
}

func TestPushRefusesAFileThatIsNotTheManifests(t *testing.T) {
	w := newWorker(t).start(newMemory())
	w.collect("a")
	must(t, os.WriteFile(filepath.Join(string(w.dir), cursors), []byte("a b"), 0o644))
	wantMessage(t, w.push(), "not the one in the manifest")
}

func TestObjectsOfOthers(t *testing.T) {
	onEachStore(t, func(t *testing.T, newStore func(*testing.T) store) {
		s := newStore(t)
		_, err := putBytes(t.Context(), s, "reports/march.parquet", "", []byte("x"))
		must(t, err)
		w := newWorker(t).run(s, early...)
		wantSet(t, "a folder that is no table", glob(t, s, "reports"), "x")

		_, err = putBytes(t.Context(), s, "tweets/copy.parquet", "", []byte("a"))
		must(t, err)
		_, err = w.start(s).Behind(t.Context(), w.dir)
		wantMessage(t, err, "tweets/copy.parquet was not written by --publish")
	})
}

func TestReturningToAnEarlierBucket(t *testing.T) {
	first, second := newMemory(), newMemory()
	w := newWorker(t).run(first, early...).start(second)
	w.location = location{bucket: "second"}
	w.collect(all...)
	must(t, w.push())
	w.stop()
	w.start(first).wantBehind(false)
}
