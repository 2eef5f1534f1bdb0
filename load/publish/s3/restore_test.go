package s3

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sorsa-etl/load/publish"
	"sorsa-etl/schemas"
)

func TestEmptyFolderIsRestoredWithoutResponses(t *testing.T) {
	onEachStore(t, func(t *testing.T, newStore func(*testing.T) store) {
		s := newStore(t)
		first := newWorker(t).start(s)
		first.wantBehind(false)
		first.stop()
		first.run(s, early...)

		w := newWorker(t).start(s)
		w.wantBehind(true)
		must(t, w.restore())
		w.wantBehind(false)
		wantSet(t, "tweets", w.table("tweets"), early...)
		wantSet(t, "responses", w.table("responses"))
		if diff := cmp.Diff(first.folder().manifest, w.folder().manifest); diff != "" {
			t.Errorf("restored manifest:\n%s", diff)
		}
	})
}

func TestRestoreFetchesWhatDiffersInContent(t *testing.T) {
	s := newMemory()
	w := newWorker(t).run(s, "a", "b", "c", "d", "e")
	newWorker(t).run(s, "f")
	// As a kill in the middle of a local publish, or of a download, leaves them.
	for _, name := range []string{"part-1.parquet", "part-7.parquet", ".part-0.parquet123"} {
		must(t, os.WriteFile(filepath.Join(string(w.dir), "tweets", name), []byte("x y"), 0o644))
	}
	must(t, w.start(s).restore())
	wantSet(t, "downloads", w.link.gets, "tweets/part-1.parquet", "tweets/part-2.parquet", coverage, cursors)
	wantSet(t, "tweets", w.table("tweets"), "a", "b", "c", "d", "e", "f")
	if w.folder().Has("tweets/.part-0.parquet123") {
		t.Error("an unfinished download was left")
	}
}

func TestInterruptedUploadIsRestoredAsPartlyUploaded(t *testing.T) {
	s := newMemory()
	first := newWorker(t).run(s, early...).start(s)
	first.collect(all...)
	first.cutAfter(4) // Responses and three parts, but no state.
	wantError(t, first.push(), errCut)
	first.stop()

	w := newWorker(t).start(s)
	must(t, w.restore())
	if m := w.folder().manifest; !m.PartlyUploaded || m.Generation != first.folder().manifest.Generation {
		t.Errorf("PartlyUploaded = %v at generation %d", m.PartlyUploaded, m.Generation)
	}
	wantSet(t, "tweets", w.table("tweets"), all...)
	wantSet(t, "state", w.table("etl.cursors"), early...)

	w.collect()
	must(t, w.push())
	w.stop()
	first.start(s).wantBehind(true)
}

func TestBucketWinsButPaidResponsesSurvive(t *testing.T) {
	onEachStore(t, func(t *testing.T, newStore func(*testing.T) store) {
		s := newStore(t)
		w := newWorker(t).run(s, early...)
		w.collect("v", "w", "x", "y", "z") // More generations than the other worker makes.
		newWorker(t).run(s, "d")

		w.start(s).wantBehind(true)
		must(t, w.restore())
		wantSet(t, "tweets", w.table("tweets"), "a", "b", "c", "d")
		if !strings.Contains(w.logs.String(), "level=WARN") {
			t.Error("no warning")
		}
		w.stop()

		w.start(s).wantBehind(false)
		must(t, w.push())
		wantWhole(t, s, "a", "b", "c", "d")
		wantSet(t, "responses", glob(t, s, "responses"), "a", "b", "c", "d", "v", "w", "x", "y", "z")
	})
}

func TestFilesOfResponsesWithOneName(t *testing.T) {
	const shared = "responses/1.parquet"
	for name, tc := range map[string]struct{ ours, theirs, want string }{
		"we added":   {"p q", "", "p q"},
		"they added": {"", "p r", "p r"},
		"both added": {"p q", "p r", "p p q r"},
	} {
		t.Run(name, func(t *testing.T) {
			s, w, other := newMemory(), newWorker(t), newWorker(t)
			w.publish(shared, "p")
			w.run(s)
			must(t, os.CopyFS(string(other.dir), os.DirFS(string(w.dir))))
			if tc.ours != "" {
				w.publish(shared, strings.Fields(tc.ours)...)
			}
			if tc.theirs != "" {
				other.publish(shared, strings.Fields(tc.theirs)...)
			}
			other.run(s)
			w.run(s)
			wantSet(t, "responses", glob(t, s, "responses"), strings.Fields(tc.want)...)
		})
	}
}

func TestUncommittedWorkOfAnotherPutsAFolderBehind(t *testing.T) {
	s := newMemory()
	w := newWorker(t).run(s, early...)
	other := newWorker(t).start(s)
	must(t, other.restore())
	other.collect(all...)
	other.cutAfter(2)
	wantError(t, other.push(), errCut)
	other.stop()
	w.start(s).wantBehind(true)
}

func TestInterruptedRestoreStaysBehind(t *testing.T) {
	s := newMemory()
	w := newWorker(t).run(s, early...).start(s)
	w.collect(all...) // Only ahead, so that nothing else makes it behind.
	w.link.onGet = func(key string) error {
		if key == cursors {
			return errCut
		}
		return nil
	}
	wantError(t, w.restore(), errCut)
	wantError(t, w.push(), errBehind)
	w.stop()

	w.start(s).wantBehind(true)
	must(t, w.restore())
	wantSet(t, "state", w.table("etl.cursors"), early...)
}

func TestAnotherWarehouseIsLeftAlone(t *testing.T) {
	for name, uploads := range map[string]int{"committed": 9, "never committed": 1} {
		t.Run(name, func(t *testing.T) {
			s := newMemory()
			first := newWorker(t).start(s)
			first.collect("a")
			first.cutAfter(uploads)
			_ = first.push()
			first.stop()

			w := newWorker(t).start(s)
			w.collect()
			w.wantBehind(true) // It has another id, but no rows.
			w.collect("x")
			_, err := w.Behind(t.Context(), w.dir)
			wantError(t, err, publish.ErrOtherWarehouse)
			wantError(t, w.restore(), publish.ErrOtherWarehouse)
			wantError(t, w.push(), publish.ErrOtherWarehouse)
			wantSet(t, "local tweets", w.table("tweets"), "x")
			wantSet(t, "uploads", w.link.puts)
		})
	}
}

func TestDamagedBuckets(t *testing.T) {
	const part = "tweets/part-0.parquet"
	for want, damage := range map[string]func(*memory){
		"not in the bucket": func(s *memory) { delete(s.objects, part) },
		"checksum is wrong": func(s *memory) { s.objects[part].data[0]++ },
		"bucket is empty":   func(s *memory) { clear(s.objects) },
		"choose an empty":   func(s *memory) { s.objects[publish.ManifestName] = stored{data: []byte("{}")} },
	} {
		s := newMemory()
		newWorker(t).run(s, early...)
		damage(s)
		wantMessage(t, newWorker(t).start(s).restore(), want)
	}
}

func TestExpiredResponsesDoNotStopARestore(t *testing.T) {
	s := newMemory()
	gone := newWorker(t).run(s, early...).folder().manifest.Files[0].Path
	must(t, s.remove(context.Background(), gone, s.objects[gone].etag))
	newWorker(t).run(s, all...)
	wantSet(t, "tweets", glob(t, s, "tweets"), all...)
	wantSet(t, "responses", glob(t, s, "responses"), "d", "e", "f", "g")
}

func TestMixedFormatsAreRestoredAsTheOlderUnlessOneIsUnknown(t *testing.T) {
	for uploaded, want := range map[int]int{schemas.FormatVersion: 1, schemas.FormatVersion + 1: schemas.FormatVersion + 1} {
		s := newMemory()
		first := newWorker(t).run(s, early...).start(s)
		first.collect(all...)
		migrated := first.folder().manifest
		migrated.Format = uploaded
		must(t, migrated.Write(first.dir))
		first.cutAfter(2)
		wantError(t, first.push(), errCut)
		first.stop()

		w := newWorker(t).start(s)
		must(t, w.restore())
		if got := w.folder().manifest.Format; got != want {
			t.Errorf("files of formats 1 and %d were restored as format %d, want %d", uploaded, got, want)
		}
	}
}
