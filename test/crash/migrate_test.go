package crash

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"sorsa-etl/internal/failpoint"
	"sorsa-etl/schemas"
	"sorsa-etl/test/binary"
	"sorsa-etl/test/format1"
)

// oldRig has the format 1 warehouse, and knows what it held.
type oldRig struct {
	*rig
	// columns holds the old columns of each old table.
	columns map[string]string
	before  content
}

func newOldRig(t *testing.T) *oldRig {
	t.Helper()
	r := &oldRig{rig: newRig(t, format1.Config), columns: map[string]string{}}
	format1.Change(t, r.api)
	format1.Unpack(t, r.path())
	closeFile := r.open(r.database(), "READ_ONLY")
	for _, table := range schemas.All {
		if _, err := os.Stat(r.path("parquet", table.Name)); err == nil {
			r.columns[table.Name] = r.text(`SELECT string_agg('"' || column_name || '"', ', ') FROM (DESCRIBE ` + table.Name + ")")
		}
	}
	closeFile()
	r.before = r.oldValues()
	return r
}

func (r *oldRig) oldValues() content {
	defer r.open(r.database(), "READ_ONLY")()
	values := content{}
	for table, columns := range r.columns {
		values[table] = r.checksum("SELECT " + columns + " FROM " + table)
	}
	return values
}

func (r *oldRig) wantAnswers() {
	r.t.Helper()
	const query = "SELECT count(*) > 0 AS some, count(t.missing_since) + count(u.missing_since) AS missing FROM source_tweets t JOIN users u ON u.id = user_id"
	wantText(r.t, r.Must(0, "sql", "--format", "csv", query).Stdout, "true,0")
	wantText(r.t, r.Must(0, "status", "--json").Stdout, `"unfinished_count":1`)
	r.Must(0, "verify")
}

// wantMigrated also wants Parquet equal to the tables, which a file of the old
// format among the new ones is not.
func (r *oldRig) wantMigrated() {
	r.t.Helper()
	wantNone(r.t, r.oldValues().differences("the old warehouse", r.before))
	wantNone(r.t, r.published(r.path("parquet")).differences("sorsa.duckdb", r.tables(r.database())))
	manifest, err := os.ReadFile(r.path("parquet", "manifest.json"))
	must(r.t, err)
	wantText(r.t, string(manifest), fmt.Sprintf(`"format": %d`, schemas.FormatVersion))
	if format := r.numberIn(r.database(), "SELECT format_version FROM etl.meta"); format != schemas.FormatVersion {
		r.t.Errorf("the file has format %d", format)
	}
	r.numberIn(r.path("views.duckdb"), "SELECT count(missing_since) FROM tweets")
	wantText(r.t, r.Must(0, "verify").Stdout, "The warehouse is sound")
}

func (r *oldRig) wantNotes() {
	r.t.Helper()
	wantText(r.t, r.Must(0, "sql", "--format", "csv", "FROM my_notes ORDER BY 1").Stdout, "demo_a,walk is paused\ndemo_f,\n")
}

var openForWriting = []string{"verify", "--repair"}

// routes are what a folder can hold of an old warehouse.
var routes = map[string]func(*oldRig){
	"the file and Parquet": func(*oldRig) {},
	"the file alone":       func(r *oldRig) { must(r.t, os.RemoveAll(r.path("parquet"))) },
	"Parquet alone":        func(r *oldRig) { must(r.t, os.Remove(r.database())) },
}

func TestOldWarehouseIsMigratedAndContinues(t *testing.T) {
	t.Parallel()
	for name, leave := range routes {
		for _, command := range [][]string{openForWriting, {"rebuild"}, {"rebuild", "--replay"}} {
			t.Run(fmt.Sprint(name, command), func(t *testing.T) {
				t.Parallel()
				r := newOldRig(t)
				leave(r)
				wantText(t, r.Must(0, command...).Stderr, "migrating the warehouse")
				r.wantMigrated()
				if name != "Parquet alone" {
					r.wantNotes()
				}
			})
		}
		t.Run(name+" continues", func(t *testing.T) {
			t.Parallel()
			r := newOldRig(t)
			leave(r)
			r.Must(0, format1.PausedFollowers...)
			r.Must(0, format1.PausedSearch...)
			if got, want := r.api.Stats().ByEndpoint, (map[string]int{"/followers": 2, "/search-tweets": 6}); !maps.Equal(got, want) {
				t.Errorf("continuing bought %v, want %v", got, want)
			}
			r.before = nil
			r.wantMigrated()
		})
	}
}

func TestReadersLeaveAnOldWarehouseAsItIs(t *testing.T) {
	t.Parallel()
	for name, leave := range routes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newOldRig(t)
			r.edit(r.database(), `CREATE SCHEMA mine; CREATE TABLE mine.a (id INT PRIMARY KEY); CREATE TABLE mine.b (id INT REFERENCES mine.a);
				CREATE INDEX by_id ON mine.b (id); CREATE MACRO twice(n) AS 2 * n; CREATE VIEW noted AS SELECT twice(count(*)) AS n FROM my_notes`)
			leave(r)
			parquet := r.listParquet()
			file, _ := os.ReadFile(r.database())
			r.wantAnswers()
			r.Must(0, append(slices.Clone(format1.PausedSearch), "--dry-run")...)
			if file != nil {
				r.wantNotes()
				wantText(t, r.Must(0, "sql", "--format", "csv", "SELECT twice(n) + (SELECT count(*) FROM mine.b) AS n FROM noted").Stdout, "n\n8\n")
			}
			if now, _ := os.ReadFile(r.database()); !bytes.Equal(now, file) || !maps.Equal(r.listParquet(), parquet) {
				t.Error("a reader changed the warehouse")
			}
		})
	}
}

func TestUsersObjectsWithOurNamesSurviveAMigration(t *testing.T) {
	t.Parallel()
	r := newOldRig(t)
	r.edit(r.database(), `CREATE TABLE etl.Jobs (title TEXT PRIMARY KEY); INSERT INTO etl.jobs VALUES ('cook'); CREATE INDEX by_title ON etl.jobs (title);
		CREATE TABLE etl.jobs_own (n INT); CREATE VIEW etl.failures AS SELECT 'none' AS so_far;
		DROP VIEW interactions; CREATE TABLE interactions AS SELECT 7 AS mine`)
	wantBoth := func() {
		const query = "SELECT *, (SELECT count(to_user_id) >= 0 FROM interactions) FROM etl.jobs_own_own, etl.failures_own, interactions_own"
		wantText(t, r.Must(0, "sql", "--format", "csv", query).Stdout, "cook,none,7,true")
	}
	wantBoth()
	wantText(t, r.Must(0, openForWriting...).Stderr, "interactions_own")
	wantBoth()
	r.wantMigrated()
}

func TestKillDuringAMigration(t *testing.T) {
	t.Parallel()
	// After two moved files, users has the new format and tweets the old.
	for step, n := range map[failpoint.Step]int{
		failpoint.AfterCopiedTable: 3, failpoint.BeforeReplacedDB: 1, failpoint.AfterReplacedDB: 1,
		failpoint.AfterStagedFile: 3, failpoint.AfterStaging: 1, failpoint.AfterMovedFile: 2, failpoint.AfterManifest: 1,
	} {
		for _, route := range []string{"the file and Parquet", "Parquet alone"} {
			t.Run(fmt.Sprint(route, " ", step), func(t *testing.T) {
				t.Parallel()
				r := newOldRig(t)
				routes[route](r)
				r.killedAt(step, strconv.Itoa(n)).Must(binary.Killed, openForWriting...)
				r.wantAnswers()
				r.Must(0, openForWriting...)
				r.wantMigrated()
				if route != "Parquet alone" {
					r.wantNotes()
				}
			})
		}
	}
}

// A copy of parquet/ that was taken during the moves has both formats in one table.
func TestTableWithFilesOfBothFormatsIsMigrated(t *testing.T) {
	t.Parallel()
	r := newOldRig(t)
	must(t, os.Remove(r.database()))
	newer := r.path("parquet", "users", "part-000001.parquet")
	r.exec(fmt.Sprintf("COPY (SELECT * REPLACE (5 AS id, 1 AS _part), now() AS missing_since FROM %s LIMIT 1) TO %s",
		glob(r.path("parquet"), schemas.Users), schemas.Literal(filepath.Join(r.Dir, "newer"))+" (FORMAT parquet)"))
	must(t, os.Rename(filepath.Join(r.Dir, "newer"), newer))
	missing := []string{"sql", "--format", "csv", "SELECT id FROM users WHERE missing_since IS NOT NULL"}
	wantText(t, r.Must(0, missing...).Stdout, "id\n5\n")
	r.Must(0, "rebuild")
	wantText(t, r.Must(0, missing...).Stdout, "id\n5\n")
	wantNone(t, r.published(r.path("parquet")).differences("sorsa.duckdb", r.tables(r.database())))
}

func TestMigrationKeepsWhatWasNotPublished(t *testing.T) {
	t.Parallel()
	r := newOldRig(t)
	r.edit(r.database(), "INSERT INTO etl.handles VALUES ('@unpublished', 5, now(), 1); INSERT INTO etl.unpublished VALUES (1, 'etl.handles', 1)")
	r.before = r.oldValues()
	r.Must(0, openForWriting...)
	r.wantMigrated()
}

func TestMigrationDoesNotTakeADroppedTableForANewOne(t *testing.T) {
	t.Parallel()
	r := newOldRig(t)
	r.edit(r.database(), "DROP TABLE follows")
	wantText(t, r.Must(1, format1.PausedFollowers...).Stderr, "follows", "sorsa-etl rebuild")
	r.Must(0, "rebuild")
	r.wantMigrated()
}
