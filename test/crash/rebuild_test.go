package crash

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"sorsa-etl/internal/failpoint"
	"sorsa-etl/schemas"
	"sorsa-etl/test/binary"
)

func TestRebuild(t *testing.T) {
	t.Parallel()
	loaded := newQuickJobRig(t)
	loaded.Must(0, quickJob...)
	before := loaded.tables(loaded.database())
	// Each of these must end with the tables as they were.
	for name, test := range map[string]func(*rig){
		"after the file was deleted":        rebuildDeleted,
		"keeps what users made":             rebuildKeepsOwnObjects,
		"of a file with a damaged header":   rebuildDamagedHeader,
		"of a file with damaged rows":       rebuildDamagedRows,
		"ignores a stray file":              rebuildBesideAStray,
		"that is killed":                    rebuildKilled,
		"with a replay":                     func(r *rig) { r.Must(0, "rebuild", "--replay") },
		"with a replay mends a value":       replayMends,
		"with a replay and no responses":    replayWithoutResponses,
		"with a replay and only later ones": replayWithLaterResponses,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := loaded.clone(t)
			test(r)
			wantNone(t, r.tables(r.database()).differences("the old file", before))
			wantNone(t, r.published(r.path("parquet")).differences("the old file", before))
		})
	}
}

func rebuildDeleted(r *rig) {
	must(r.t, os.Remove(r.database()))
	wantText(r.t, r.Must(0, countFollows...).String(), "2500", "rebuild")
	r.Must(0, "rebuild")
	next := r.clone(r.t)
	wantText(r.t, next.Must(0, append(quickJob, "--json")...).Stdout, `"requests":0,"dollars"`)
}

func rebuildKeepsOwnObjects(r *rig) {
	r.edit(r.database(), `
		CREATE SCHEMA mine;
		CREATE TYPE mood AS ENUM ('glad', 'sad');
		CREATE SEQUENCE numbers;
		CREATE TABLE mine.users (id BIGINT PRIMARY KEY DEFAULT nextval('numbers'), mood mood);
		CREATE TABLE mine."a note" (user_id BIGINT REFERENCES mine.users (id), words VARCHAR);
		CREATE TABLE sizes (n BIGINT, twice AS (2 * n), unit VARCHAR);
		INSERT INTO mine.users (mood) VALUES ('glad'), ('sad');
		INSERT INTO mine."a note" VALUES (2, 'kept');
		INSERT INTO sizes VALUES (21, 'cm');
		CREATE MACRO plus_one(n) AS n + 1;
		CREATE MACRO first_tweets(n) AS TABLE FROM tweets LIMIT n;
		CREATE VIEW audience AS SELECT plus_one(count(*)) AS n FROM follows;
		COMMENT ON TABLE sizes IS 'Mine.'`)
	r.Must(0, "rebuild")
	defer r.open(r.database(), "READ_WRITE")()
	for query, want := range map[string]string{
		`SELECT mood || words FROM mine.users JOIN mine."a note" ON id = user_id`: "sadkept",
		"SELECT twice || unit FROM sizes":                                         "42cm",
		"FROM audience":                                                           "2501",
		"SELECT count(*) FROM first_tweets(3)":                                    "3",
		"SELECT nextval('numbers')":                                               "3",
		"SELECT comment FROM duckdb_tables() WHERE table_name = 'sizes'":          "Mine.",
	} {
		if got := r.text(query); got != want {
			r.t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}

func rebuildDamagedHeader(r *rig) {
	overwritten("sorsa.duckdb", 0, headerBytes)(r)
	wantText(r.t, r.Must(1, quickJob...).Stderr, "sorsa-etl rebuild")
	r.wantRebuildToKeepTheOldFile()
}

// The layout of a DuckDB file.
const headerBytes, blockBytes = 12 << 10, 256 << 10

// rebuildDamagedRows spoils blocks of tweets and of a user's table, in a file
// that still opens.
func rebuildDamagedRows(r *rig) {
	r.edit(r.database(), "CREATE TABLE mine AS SELECT md5(range::VARCHAR) FROM range(20000)")
	for _, table := range []string{"tweets", "mine"} {
		block := r.numberIn(r.database(), fmt.Sprintf("SELECT max(block_id) FROM pragma_storage_info('%s')", table))
		overwritten("sorsa.duckdb", int64(headerBytes+block*blockBytes+100), 100)(r)
	}
	wantText(r.t, r.Must(1, "verify").Stderr, "sorsa-etl rebuild")
	r.wantRebuildToKeepTheOldFile()
}

func (r *rig) wantRebuildToKeepTheOldFile() {
	r.t.Helper()
	result := r.Must(0, "rebuild")
	kept, _ := filepath.Glob(r.database() + ".damaged-*")
	if len(kept) != 1 {
		r.t.Fatalf("want the old file kept aside, found %q", kept)
	}
	wantText(r.t, result.Stderr, kept[0])
}

func rebuildBesideAStray(r *rig) {
	stray := r.path("parquet", "tweets", "export.parquet")
	r.exec(fmt.Sprintf("COPY (SELECT 1 AS id) TO %s", schemas.Literal(stray)))
	r.Must(0, "rebuild")
	must(r.t, os.Remove(stray))
}

func rebuildKilled(r *rig) {
	r.edit(r.database(), "CREATE TABLE mine AS SELECT 7 AS n")
	before := r.tables(r.database())
	r.killedAt(failpoint.BeforeReplacedDB, "1").Must(binary.Killed, "rebuild", "--replay")
	wantNone(r.t, r.tables(r.database()).differences("the old file", before))
	// The new file is in place by then, and is being published.
	r.killedAt(failpoint.AfterMovedFile, "3").Must(binary.Killed, "rebuild", "--replay")
	r.Must(0, "verify")
	r.Must(0, "rebuild")
	if n := r.numberIn(r.database(), "FROM mine"); n != 7 {
		r.t.Errorf("the user's table holds %d", n)
	}
}

func replayMends(r *rig) {
	alsoInParquet(`UPDATE tweets SET full_text = 'wrong', hashtags = NULL; UPDATE tweet_history SET likes_count = -1;
		UPDATE users SET location = 'wrong'`)(r)
	r.Must(0, "rebuild", "--replay")
}

func replayWithoutResponses(r *rig) {
	must(r.t, os.RemoveAll(r.path("parquet", "responses")))
	wantText(r.t, r.Must(0, "rebuild", "--replay").Stdout, "0 responses")
}

// replayWithLaterResponses leaves the first sightings of many rows without a response.
func replayWithLaterResponses(r *rig) {
	r.keepResponses("id > (SELECT median(id) FROM " + glob(r.path("parquet"), schemas.Responses) + ")")
	r.Must(0, "rebuild", "--replay")
}

// keepResponses drops from the archive those that do not meet a condition.
func (r *rig) keepResponses(condition string) {
	folder, kept := r.path("parquet", "responses"), filepath.Join(r.Dir, "kept.parquet")
	responses := glob(r.path("parquet"), schemas.Responses)
	r.exec(fmt.Sprintf("COPY (FROM %s WHERE %s ORDER BY id) TO %s", responses, condition, schemas.Literal(kept)))
	must(r.t, os.RemoveAll(folder))
	copyFile(r.t, kept, filepath.Join(folder, r.text("SELECT min(id) FROM "+schemas.Literal(kept))+".parquet"))
}

func TestRebuildKeepsWhatAKilledRunCommitted(t *testing.T) {
	t.Parallel()
	r := newFollowersRig(t)
	r.Must(75, pullFollowers("--max-requests", "4")...)
	r.killedAt(failpoint.AfterCommit, "1").Must(binary.Killed, pullFollowers("--max-requests", "2")...)
	before := r.tables(r.database())
	r.Must(0, "rebuild")
	wantNone(t, r.tables(r.database()).differences("the old file", before))
}

func TestStaleCopyOfTheFileNeverWins(t *testing.T) {
	t.Parallel()
	r := newFollowersRig(t)
	r.Must(75, pullFollowers("--max-requests", "4")...)
	r.edit(r.database(), "CREATE TABLE mine AS SELECT 7 AS n")
	backup := filepath.Join(r.Dir, "backup.duckdb")
	copyFile(t, r.database(), backup)
	r.Must(0, pullFollowers()...)
	for _, args := range [][]string{pullFollowers(), {"rebuild"}, {"verify", "--repair"}} {
		copyFile(t, backup, r.database())
		wantText(t, r.Must(0, countFollows...).String(), "n\n2400\n", "rebuild")
		r.Must(0, args...)
		r.wantAllFollowers()
		if n := r.numberIn(r.database(), "FROM mine"); n != 7 {
			t.Errorf("after %q the user's table holds %d", args, n)
		}
	}
	if got := r.billed(); got != 1+followerPages {
		t.Errorf("%d requests were billed, want %d", got, 1+followerPages)
	}
}

func TestRebuildLeavesAnotherWarehousesFileAlone(t *testing.T) {
	t.Parallel()
	r := newFollowersRig(t)
	r.Must(0, "pull", "users", "demo_a")
	r.Must(0, pullFollowers("--warehouse", "other")...)
	copyFile(t, filepath.Join(r.Dir, "other", "sorsa.duckdb"), r.database())
	wantText(t, r.Must(1, "rebuild").Stderr, "different warehouses")
	wantNone(t, r.failing(r.database(), allFollowers...))
}

func TestNewerFormatIsRefused(t *testing.T) {
	t.Parallel()
	loaded := newFollowersRig(t)
	loaded.Must(75, pullFollowers("--max-requests", "4")...)
	must(t, os.WriteFile(filepath.Join(loaded.Dir, "saved.json"), []byte(`{"id":"7","username":"seven"}`), 0o666))
	newerManifest := func(r *rig) {
		path := r.path("parquet", "manifest.json")
		text, err := os.ReadFile(path)
		must(r.t, err)
		must(r.t, os.WriteFile(path, bytes.Replace(text, []byte(`"format": `), []byte(`"format": 9`), 1), 0o666))
	}
	for name, upgrade := range map[string]func(*rig){
		"in the file":     edited("UPDATE etl.meta SET format_version = format_version + 1"),
		"in the manifest": newerManifest,
	} {
		t.Run(name, func(t *testing.T) {
			r := loaded.clone(t)
			upgrade(r)
			before, billed := r.listParquet(), r.billed()
			for _, args := range [][]string{
				pullFollowers(), pullFollowers("--dry-run"), {"import", "saved.json"}, countFollows,
				{"status"}, {"verify"}, {"verify", "--repair"}, {"rebuild"}, {"rebuild", "--replay"},
			} {
				wantText(t, r.Must(2, args...).Stderr, "upgrade sorsa-etl")
			}
			if !maps.Equal(before, r.listParquet()) || r.billed() != billed {
				t.Error("a refused command changed parquet/ or made a request")
			}
		})
	}
}

func TestReplayedNullErasesNothing(t *testing.T) {
	t.Parallel()
	const (
		bare = `{"id":"7","full_text":"t","entities":[],"likes_count":%d,"user":{"id":"8","favourites_count":%[1]d}}`
		rich = `{"id":"7","full_text":"t","entities":[],"likes_count":%d,"view_count":9,"lang":"en","user":{"id":"8","favourites_count":%[1]d,"location":"Oulu"}}`
	)
	for name, days := range map[string][]string{"the first response is gone": {rich, bare}, "a later response is gone": {bare, rich, bare}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newFollowersRig(t)
			for i, saved := range days {
				must(t, os.WriteFile(filepath.Join(r.Dir, "saved.json"), fmt.Appendf(nil, saved, i+1), 0o666))
				r.Must(0, "import", "saved.json", "--observed-at", fmt.Sprint("2026-06-0", i+1))
			}
			before := r.tables(r.database())
			r.keepResponses("NOT contains(decode(body), 'Oulu')")
			r.Must(0, "rebuild", "--replay")
			wantNone(t, r.tables(r.database()).differences("the old file", before))
		})
	}
}
