package load

import (
	"cmp"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"sorsa-etl/load/duck"
	"sorsa-etl/load/merge"
	"sorsa-etl/schemas"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, folder string) *Warehouse {
	t.Helper()
	w, err := Open(t.Context(), Options{Folder: Folder(folder), Log: slog.New(slog.DiscardHandler)})
	must(t, err)
	return w
}

func text(t *testing.T, w *Warehouse, query string) (value string) {
	t.Helper()
	must(t, w.Read(t.Context(), func(s *duck.Session) (err error) {
		value, err = duck.One[string](s, query)
		return err
	}))
	return value
}

const storedUsers = "SELECT string_agg(id, ' ' ORDER BY id) FROM users"

func userPage(id int64) Page {
	return Page{Changes: []schemas.Change{schemas.Users.Put(schemas.Int(id))}}
}

// killedRun publishes a warehouse, and loads each page in a commit of its own. It
// returns a copy of the folder as a kill would have left it.
func killedRun(t *testing.T, sent ...Page) (left string) {
	left = t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		folder := t.TempDir()
		w := open(t, folder)
		must(t, w.Publish())
		pages, loaded := make(chan Page), make(chan error)
		go func() { loaded <- w.Load(pages, CommitInterval) }()
		for _, page := range sent {
			pages <- page
			time.Sleep(CommitInterval)
			synctest.Wait()
		}
		must(t, os.CopyFS(left, os.DirFS(folder)))
		close(pages)
		must(t, cmp.Or(<-loaded, w.Close()))
		if !w.Folder.Inbox().IsEmpty() {
			t.Error("a finished run has left commits in the inbox")
		}
	})
	return left
}

func TestTheNextRunMergesWhatAKilledOneCommitted(t *testing.T) {
	flushed := userPage(1)
	flushed.Merged = make(chan struct{})
	killed := killedRun(t, flushed, userPage(2), userPage(3), userPage(4))
	for name, test := range map[string]struct {
		harm func(folder string) error
		want string
	}{
		"all of it":            {func(string) error { return nil }, "1 2 3 4"},
		"up to a missing file": {func(folder string) error { return os.Remove(filepath.Join(folder, ".inbox", "3")) }, "1 2"},
		"up to a damaged file": {func(folder string) error { return os.Truncate(filepath.Join(folder, ".inbox", "3"), 100) }, "1 2"},
		"none onto a new file": {func(folder string) error { return os.Remove(filepath.Join(folder, "sorsa.duckdb")) }, ""},
		"none that was merged": {func(folder string) error { return os.WriteFile(filepath.Join(folder, ".inbox", "1"), nil, 0o666) }, "1 2 3 4"},
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			must(t, os.CopyFS(folder, os.DirFS(killed)))
			must(t, test.harm(folder))
			w := open(t, folder)
			if got := text(t, w, storedUsers); got != test.want || !w.Folder.Inbox().IsEmpty() {
				t.Errorf("it has the users %q, want %q; the inbox is empty: %t", got, test.want, w.Folder.Inbox().IsEmpty())
			}
			must(t, w.Close())
		})
	}
}

func TestAFileMadeFromParquetTakesNoCommitOfTheOldOne(t *testing.T) {
	killed := killedRun(t, userPage(1))
	must(t, os.Remove(filepath.Join(killed, "sorsa.duckdb")))
	w := open(t, killed)
	if got := text(t, w, storedUsers); got != "" {
		t.Errorf("it has the users %q", got)
	}
	must(t, w.Close())
}

func TestTheEndOfAListOutlivesAKill(t *testing.T) {
	end := merge.ListEnd{Table: schemas.Follows, Owner: "followed_id", Kind: "followers", Target: "9", StartedAt: time.Unix(1e9, 0), Count: new(int64)}
	w := open(t, killedRun(t, Page{ListEnd: &end}))
	if got := text(t, w, "SELECT string_agg(concat_ws(' ', kind, target, item_count)) FROM etl.walks"); got != "followers 9 0" {
		t.Errorf("the walks are %q", got)
	}
	must(t, w.Close())
}

func TestAPublishDuringARunHasWhatTheInboxHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := open(t, t.TempDir())
		stop, err := w.StartPublishing()
		must(t, err)
		pages, loaded := make(chan Page), make(chan error)
		go func() { loaded <- w.Load(pages, CommitInterval) }()
		pages <- userPage(7)
		time.Sleep(minPublishPause)
		synctest.Wait()
		if got := text(t, w, "SELECT string_agg(id) FROM "+w.Folder.Parquet().Read("users/*.parquet", schemas.FormatVersion)); got != "7" {
			t.Errorf("parquet/ has the users %q", got)
		}
		close(pages)
		stop()
		must(t, cmp.Or(<-loaded, w.Close()))
	})
}
