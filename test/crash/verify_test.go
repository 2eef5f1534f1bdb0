package crash

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sorsa-etl/internal/failpoint"
	"sorsa-etl/test/binary"
)

func TestVerifyTellsLagFromDamage(t *testing.T) {
	t.Parallel()
	r := newFollowersRig(t)
	r.Must(75, pullFollowers("--max-requests", "4")...)
	for _, step := range []failpoint.Step{failpoint.AfterCommit, failpoint.AfterMovedFile} {
		r.killedAt(step, "1").Must(binary.Killed, pullFollowers("--max-requests", "2")...)
		wantText(t, r.Must(0, "verify").Stdout, "behind")
	}
	if result := r.Must(0, "verify", "--repair"); strings.Contains(result.Stdout, "behind") {
		t.Errorf("after --repair: %s", result)
	}
	wantNone(t, r.published(r.path("parquet")).differences("sorsa.duckdb", r.tables(r.database())))
}

// damage is a harm, what verify must say of it, and the remedy that it must name.
type damage struct {
	harm    func(*rig)
	problem string
	// remedy is a command of the program, or "move it away" for the file stray.
	remedy, stray string
	// changes names a table that the remedy does not bring back as it was.
	changes string
}

func edited(statements string) func(*rig) {
	return func(r *rig) { r.edit(r.database(), statements) }
}

// alsoInParquet is a harm that has been published since.
func alsoInParquet(statements string) func(*rig) {
	return func(r *rig) {
		r.edit(r.database(), statements)
		r.Run("verify", "--repair")
	}
}

func overwritten(path string, at int64, bytes int) func(*rig) {
	return func(r *rig) {
		file, err := os.OpenFile(r.path(path), os.O_WRONLY, 0)
		must(r.t, err)
		_, err = file.WriteAt([]byte(strings.Repeat("x", bytes)), at)
		must(r.t, err)
		must(r.t, file.Close())
	}
}

func strayCopy(path string) damage {
	return damage{
		harm:    func(r *rig) { copyFile(r.t, r.path(tweetsFile), r.path(path)) },
		problem: "is not one of the warehouse's files", remedy: "move it away", stray: path,
	}
}

const (
	tweetsFile   = "parquet/tweets/part-000000.parquet"
	doubleATweet = "INSERT INTO tweets FROM tweets LIMIT 1"
	dropAnAuthor = "DELETE FROM users WHERE id = (SELECT min(user_id) FROM tweets)"
)

var damages = map[string]damage{
	"doubled key":              {harm: edited(doubleATweet), problem: "on more than one row", remedy: "rebuild"},
	"doubled key, published":   {harm: alsoInParquet(doubleATweet), problem: "on more than one row", remedy: "rebuild"},
	"missing author":           {harm: alsoInParquet(dropAnAuthor), problem: "author is not in users", remedy: "rebuild --replay"},
	"table edited by mistake":  {harm: edited("UPDATE tweets SET lang = 'xx'"), problem: "differs from the table", remedy: "rebuild"},
	"table edited on purpose":  {harm: edited("UPDATE tweets SET lang = 'xx'"), problem: "differs from the table", remedy: "verify --repair", changes: "tweets"},
	"dropped table":            {harm: edited("DROP TABLE follows"), problem: "follows", remedy: "rebuild"},
	"deleted Parquet file":     {harm: func(r *rig) { must(r.t, os.Remove(r.path(tweetsFile))) }, problem: "missing or damaged", remedy: "verify --repair"},
	"damaged Parquet file":     {harm: overwritten(tweetsFile, 4, 2000), problem: "missing or damaged", remedy: "verify --repair"},
	"damaged manifest":         {harm: overwritten("parquet/manifest.json", 0, 10), problem: "manifest.json", remedy: "verify --repair", stray: "parquet/manifest.json"},
	"damaged header":           {harm: overwritten("sorsa.duckdb", 0, headerBytes), problem: "sorsa.duckdb", remedy: "rebuild"},
	"stray file":               strayCopy("parquet/tweets/copy.parquet"),
	"stray file in a folder":   strayCopy("parquet/tweets/old/part-000000.parquet"),
	"stray file among answers": strayCopy("parquet/responses/copy.parquet"),
	"two open spells": {
		harm:    alsoInParquet("INSERT INTO follows SELECT * REPLACE (first_seen_at + INTERVAL 1 SECOND AS first_seen_at) FROM follows LIMIT 1"),
		problem: "two open spells", remedy: "rebuild",
	},
	"coverage in the future": {
		harm:    edited("INSERT INTO etl.coverage VALUES ('search', 'other', '/search-tweets', now(), now() + INTERVAL 1 DAY, 0)"),
		problem: "etl.coverage", remedy: "verify --repair",
	},
	"cursor ahead of its rows": {
		harm:    edited("INSERT INTO etl.cursors (kind, target, cursor, started_at, items, _part) VALUES ('followers', '7', 'abc', now(), 200, 0)"),
		problem: "ahead of their rows", remedy: "verify --repair",
	},
}

func TestVerifyNamesARemedyThatWorks(t *testing.T) {
	t.Parallel()
	sound := newQuickJobRig(t)
	sound.Must(0, quickJob...)
	wantText(t, sound.Must(0, "verify").Stdout, "The warehouse is sound")
	before := sound.tables(sound.database())
	for name, d := range damages {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := sound.clone(t)
			// The copy needs views of its own.
			r.Must(0, "verify", "--repair")
			d.harm(r)
			wantText(t, r.Must(1, "verify").String(), d.problem, d.remedy)
			if d.stray != "" {
				must(t, os.Rename(r.path(d.stray), filepath.Join(r.Dir, "away")))
			}
			if d.remedy != "move it away" {
				r.Must(0, strings.Fields(d.remedy)...)
			}
			r.Must(0, "verify")
			after := r.tables(r.database())
			if d.changes != "" && after[d.changes] != before[d.changes] {
				after[d.changes] = before[d.changes]
			} else if d.changes != "" {
				t.Errorf("the edit of %s was undone", d.changes)
			}
			wantNone(t, after.differences("the sound warehouse", before))
		})
	}
}

// clone returns a rig on the same sandbox, with a copy of the folder.
func (r *rig) clone(t *testing.T) *rig {
	t.Helper()
	c := &rig{Program: binary.New(t, r.meter), inspector: newInspector(t), t: t, api: r.api, meter: r.meter}
	must(t, os.CopyFS(c.Dir, os.DirFS(r.Dir)))
	return c
}

func TestVerifyMissesNoFileWithoutTheTables(t *testing.T) {
	t.Parallel()
	r := newFollowersRig(t)
	r.Must(0, pullFollowers()...)
	must(t, os.Remove(r.database()))
	r.Must(0, "verify")
	must(t, os.Remove(r.path("parquet", "follows", "part-000000.parquet")))
	for _, args := range [][]string{{"verify"}, {"rebuild"}, countFollows, pullFollowers()} {
		wantText(t, r.Must(1, args...).String(), "follows/part-000000.parquet is missing", "put it back")
	}
}

func TestOnlyTheArchivesOwnNamesAreResponses(t *testing.T) {
	t.Parallel()
	r := newFollowersRig(t)
	r.Must(0, pullFollowers()...)
	files, _ := filepath.Glob(r.path("parquet", "responses", "1*.parquet"))
	stem := strings.TrimSuffix(files[0], ".parquet")
	wantResponses := func(want int) {
		t.Helper()
		const query = "SELECT count(*) AS n FROM responses"
		wantText(t, r.Must(0, "sql", "--format", "csv", query).Stdout, fmt.Sprintf("n\n%d\n", want))
		if got := r.numberIn(r.path("views.duckdb"), query); got != want {
			t.Errorf("views.duckdb has %d responses, want %d", got, want)
		}
	}
	// A restore gives this name to a file that two workers wrote.
	copyFile(t, files[0], stem+"-VERSION2.parquet")
	r.Must(0, "verify")
	wantResponses(2 * r.billed())
	copyFile(t, files[0], stem+" (1).parquet")
	wantText(t, r.Must(1, "verify").Stdout, "(1).parquet is not one of the warehouse's files")
	wantResponses(2 * r.billed())
}
