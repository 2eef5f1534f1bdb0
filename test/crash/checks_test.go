package crash

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"sorsa-etl/load"
	"sorsa-etl/schemas"
)

// check counts rows that should not exist.
type check struct{ what, rows string }

const missingTweets = `memory.true_tweets t ANTI JOIN (
	SELECT kind, target, id FROM tweet_sources JOIN tweets ON id = tweet_id) USING (kind, target, id)`

var listsNeverAhead = []check{
	{"cursors are ahead of their followers", `etl.cursors c
		WHERE kind = 'followers' AND items > (SELECT count(*) FROM follows WHERE followed_id::VARCHAR = c.target)`},
	{"followers are lost from a list that counts as fetched", `memory.true_follows ANTI JOIN follows USING (follower_id, followed_id)
		WHERE followed_id::VARCHAR IN (SELECT target FROM etl.fetches WHERE kind = 'followers')`},
}

// neverAhead holds at every moment: state vouches only for rows that are there.
var neverAhead = append([]check{
	{"tweets are lost inside covered ranges", `(SELECT t.* FROM ` + missingTweets + `) t JOIN etl.coverage c USING (kind, target, endpoint)
		WHERE t.second >= epoch(c.since) AND t.second < epoch(c.until)`},
	{"look-ups count as fetched, but their rows are lost", `etl.fetches
		WHERE kind IN ('tweets', 'users') AND (kind, target) NOT IN (
			SELECT ('tweets', id::VARCHAR) FROM tweets UNION ALL SELECT ('users', id::VARCHAR) FROM users)`},
	{"authors or followers are lost", `(SELECT user_id AS id FROM tweets UNION SELECT follower_id FROM follows) ANTI JOIN users USING (id)`},
}, listsNeverAhead...)

var allFollowers = []check{
	{"followers of the ground truth are lost", `(FROM memory.true_follows EXCEPT ALL SELECT follower_id, followed_id FROM follows)`},
	{"followers are doubled or invented", `(SELECT follower_id, followed_id FROM follows EXCEPT ALL FROM memory.true_follows)`},
}

// complete holds once the job has ended with exit 0.
var complete = append([]check{
	// Of an account's tweets that only one endpoint gives, neverAhead asks for those in its ranges.
	{"tweets of the ground truth are lost", `(SELECT 1 FROM ` + missingTweets + ` GROUP BY kind, target, id HAVING kind = 'search' OR count(*) = 2)`},
	{"tweets lie in no covered range", `memory.true_tweets t ANTI JOIN etl.coverage c
		ON (t.kind, t.target) = (c.kind, c.target) AND t.second >= epoch(c.since) AND t.second < epoch(c.until)`},
	{"found tweets are not in the ground truth", `tweet_sources WHERE kind = 'search' AND tweet_id NOT IN (SELECT id FROM memory.true_tweets)`},
	{"look-ups are missing", fmt.Sprintf(`(SELECT id FROM memory.true_tweets WHERE kind = 'search' ORDER BY id LIMIT %d)
		WHERE id::VARCHAR NOT IN (SELECT target FROM etl.fetches WHERE kind = 'tweets')`, lookedUp)},
}, allFollowers...)

// failing runs checks on a database file.
func (in *inspector) failing(path string, checks ...check) (problems []string) {
	in.test.Helper()
	defer in.open(path, "READ_ONLY")()
	for _, c := range checks {
		if n := in.number("SELECT count(*) FROM " + c.rows); n > 0 {
			problems = append(problems, fmt.Sprintf("%d %s", n, c.what))
		}
	}
	return problems
}

// asOpened returns a copy of the DuckDB file as the next run would start with it,
// which is with the inbox merged.
func (r *rig) asOpened() (path string, err error) {
	folder := r.t.TempDir()
	if err := os.CopyFS(filepath.Join(folder, ".inbox"), os.DirFS(r.path(".inbox"))); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	path = filepath.Join(folder, "sorsa.duckdb")
	for _, ending := range []string{".wal", ""} {
		if content, err := os.ReadFile(r.database() + ending); err == nil {
			must(r.t, os.WriteFile(path+ending, content, 0o666))
		}
	}
	w, err := load.Open(r.t.Context(), load.Options{Folder: load.Folder(folder), Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return "", err
	}
	return path, w.Close()
}

// checkTables checks the DuckDB file as a reader finds it, and as the next run will.
func (r *rig) checkTables() []string {
	r.t.Helper()
	if _, err := os.Stat(r.database()); err != nil {
		if r.billed() > 0 {
			return []string{"requests were billed, but there is no sorsa.duckdb to count them"}
		}
		return nil
	}
	checks := append([]check{
		{"billed requests are not in etl.spend", fmt.Sprintf("range(%d) WHERE range >= (SELECT coalesce(sum(requests), 0) FROM etl.spend)", r.billed())},
		{"rows have no archived response", `(SELECT unnest([first_seen_at, last_seen_at]) AS observed_at FROM (
			SELECT first_seen_at, last_seen_at FROM users UNION SELECT first_seen_at, last_seen_at FROM tweets
			UNION SELECT first_seen_at, last_seen_at FROM follows)) ANTI JOIN ` + r.storedResponses() + " USING (observed_at)"},
	}, neverAhead...)
	problems := r.failing(r.database(), checks...)
	if waiting, _ := os.ReadDir(r.path(".inbox")); len(waiting) == 0 {
		return problems
	}
	opened, err := r.asOpened()
	must(r.t, err)
	return append(problems, r.failing(opened, checks...)...)
}

// storedResponses reads the archive, and the spool that the next publish adds to it.
func (r *rig) storedResponses() string {
	archived, _ := filepath.Glob(r.path("parquet", "responses", "*.parquet"))
	spooled, _ := filepath.Glob(r.path("parquet", ".spool", "*.spool"))
	var files []string
	for _, file := range append(archived, spooled...) {
		files = append(files, schemas.Literal(file))
	}
	if len(files) == 0 {
		return "(SELECT now() AS observed_at LIMIT 0)"
	}
	return "read_parquet([" + strings.Join(files, ", ") + "])"
}

// listing describes the Parquet files under each folder of parquet/, so that
// what has not changed since the last kill need not be read again.
type listing map[string]string

func (r *rig) listParquet() listing {
	all := listing{}
	root := r.path("parquet")
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".parquet" && entry.Name() != "manifest.json" {
			return err
		}
		info, err := entry.Info()
		must(r.t, err)
		folder, _, _ := strings.Cut(strings.TrimPrefix(path, root+"/"), "/")
		all[folder] += fmt.Sprintln(path, info.Size(), info.ModTime().UnixNano())
		return nil
	})
	return all
}

// checkParquet reads every value of every file that changed, by a plain glob.
func (r *rig) checkParquet(before, now listing) (problems []string) {
	tables := map[string]*schemas.Table{schemas.Responses.Name: schemas.Responses}
	for _, table := range schemas.All {
		tables[table.Name] = table
	}
	for folder, files := range now {
		table := tables[folder]
		if files == before[folder] {
			continue
		}
		if table == nil {
			if strings.Contains(files, ".parquet ") {
				problems = append(problems, "Parquet files lie outside the tables' folders: "+files)
			}
			continue
		}
		var doubled, read int
		err := r.db.QueryRow(fmt.Sprintf("SELECT count(*) - count(DISTINCT row(%s)), count(DISTINCT hash(t)) FROM %s t",
			schemas.Identifiers(table.Unique()), glob(r.path("parquet"), table))).Scan(&doubled, &read)
		if err != nil {
			problems = append(problems, fmt.Sprintf("a file of %s is not whole: %v", table.Name, err))
		} else if doubled > 0 {
			problems = append(problems, fmt.Sprintf("%d rows appear twice in parquet/%s", doubled, table.Name))
		}
	}
	return problems
}

// checkRebuild rebuilds a copy of parquet/ alone. Without staging, the copy lacks
// the hidden folders too, as one made by `cp -r parquet/*` does.
func (r *rig) checkRebuild(staging bool) (problems []string) {
	r.t.Helper()
	folder := filepath.Join(r.Dir, "copy")
	// views.duckdb stays: it holds no rows, and is a third of the cost.
	must(r.t, errors.Join(os.RemoveAll(filepath.Join(folder, "parquet")), os.RemoveAll(filepath.Join(folder, "sorsa.duckdb"))))
	must(r.t, os.CopyFS(filepath.Join(folder, "parquet"), os.DirFS(r.path("parquet"))))
	if _, err := os.Stat(r.path("parquet", "manifest.json")); err == nil && !staging {
		must(r.t, os.RemoveAll(filepath.Join(folder, "parquet", ".staging")))
		must(r.t, os.RemoveAll(filepath.Join(folder, "parquet", ".spool")))
	}
	if result := r.frugal().Run("rebuild", "--warehouse", folder); result.Code != 0 {
		return []string{"a copy of parquet/ cannot be rebuilt: " + result.String()}
	}
	for _, problem := range r.failing(filepath.Join(folder, "sorsa.duckdb"), neverAhead...) {
		problems = append(problems, "in a rebuilt copy of parquet/, "+problem)
	}
	return problems
}

// checkFinished checks a warehouse whose job has ended with exit 0.
func (r *rig) checkFinished() []string {
	r.t.Helper()
	problems := append(r.checkTables(), r.failing(r.database(), complete...)...)
	problems = append(problems, r.checkParquet(nil, r.listParquet())...)
	return append(problems, r.published(r.path("parquet")).differences("sorsa.duckdb", r.tables(r.database()))...)
}
