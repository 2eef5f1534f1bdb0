package load

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"sorsa-etl/load/archive"
	"sorsa-etl/load/manifest"
	"sorsa-etl/schemas"
)

// Finding is one way in which a warehouse breaks a promise, or lags.
type Finding struct {
	Check   string `json:"check"`
	Problem string `json:"problem"`
	Remedy  string `json:"remedy"`
	// Harmless marks what breaks no promise, such as Parquet that is only behind.
	Harmless bool `json:"harmless"`
}

const (
	remedyRebuild = "run `sorsa-etl rebuild`, which takes the tables from parquet/"
	remedyReplay  = "run `sorsa-etl rebuild --replay`"
	remedyRefetch = "delete those rows in DuckDB, or run the source again with --refetch"
)

// rowChecks each count the rows that should not exist.
var rowChecks = []struct {
	check, what, remedy, sql string
	harmless                 bool
}{
	{"references", "tweets whose author is not in users", remedyReplay,
		"FROM tweets t ANTI JOIN users u ON u.id = t.user_id WHERE t.user_id IS NOT NULL", false},
	{"references", "tweets whose quoted or retweeted original is not in tweets", remedyReplay,
		"FROM (SELECT unnest([quoted_tweet_id, retweeted_tweet_id]) AS id FROM tweets WHERE coalesce(quoted_tweet_id, retweeted_tweet_id) IS NOT NULL) ANTI JOIN tweets USING (id) WHERE id IS NOT NULL", false},
	{"references", "rows of tweet_sources whose tweet is not in tweets", remedyReplay,
		"FROM tweet_sources s ANTI JOIN tweets t ON t.id = s.tweet_id", false},
	{"references", "tweets that the API gave without an author", "fetch them again with `sorsa-etl pull tweets --refetch --sql 'SELECT id FROM tweets WHERE user_id IS NULL'`",
		"FROM tweets WHERE user_id IS NULL", true},
	{"history", "users without any row of history", remedyReplay, "FROM users u ANTI JOIN user_history h ON h.user_id = u.id", false},
	{"history", "tweets without any row of history", remedyReplay, "FROM tweets t ANTI JOIN tweet_history h ON h.tweet_id = t.id", false},
	{"spells", "pairs in follows with two open spells", remedyRebuild,
		"FROM (SELECT 1 FROM follows WHERE ended_at IS NULL GROUP BY follower_id, followed_id HAVING count(*) > 1)", false},
	{"coverage", "ranges in etl.coverage that are empty, in the future, or overlap another", remedyRefetch,
		`FROM (FROM etl.coverage QUALIFY since >= until OR until > now() + INTERVAL 1 MINUTE
			OR since <= lag(until) OVER (PARTITION BY kind, target, endpoint ORDER BY since))`, false},
	{"cursors", "cursors in etl.cursors that mark no place", remedyRefetch,
		"FROM etl.cursors WHERE cursor IS NULL OR cursor = '0' OR starts_with(cursor, '0|') OR started_at IS NULL", false},
	{"cursors", "follower walks whose cursor is ahead of their rows", remedyRefetch,
		`FROM etl.cursors c WHERE kind = 'followers' AND items > 0
			AND NOT EXISTS (FROM follows WHERE followed_id = try_cast(c.target AS BIGINT) AND last_seen_at >= c.started_at)`, false},
}

// Verify checks the warehouse against its promises.
func (st *Store) Verify(ctx context.Context) (findings []Finding, err error) {
	err = st.read(ctx, func(s *session) error {
		v := &verification{session: s, folder: st.Folder}
		err := errors.Join(v.checkKeys(), v.checkRows(), v.checkResponses())
		if st.FromParquet == nil && err == nil {
			err = v.checkParquet()
		}
		findings = v.findings
		return err
	})
	return findings, err
}

type verification struct {
	*session
	folder   Folder
	findings []Finding
	// differing holds the parts whose files are wrong, not merely behind.
	differing []part
}

func (v *verification) report(f Finding) { v.findings = append(v.findings, f) }

func (v *verification) checkKeys() error {
	for _, table := range schemas.All {
		key := schemas.Identifiers(table.Unique())
		doubled, err := v.number(fmt.Sprintf("SELECT count(*) FROM (SELECT 1 FROM %s GROUP BY %s HAVING count(*) > 1)", table.Name, key))
		if err != nil {
			return err
		}
		if doubled > 0 {
			v.report(Finding{Check: "keys", Problem: fmt.Sprintf("%s has %d keys (%s) on more than one row", table.Name, doubled, key), Remedy: remedyRebuild})
		}
	}
	return nil
}

func (v *verification) checkRows() error {
	for _, c := range rowChecks {
		n, err := v.number("SELECT count(*) " + c.sql)
		if err != nil {
			return err
		}
		if n > 0 {
			v.report(Finding{Check: c.check, Problem: fmt.Sprintf("%d %s", n, c.what), Remedy: c.remedy, Harmless: c.harmless})
		}
	}
	return nil
}

func (v *verification) checkResponses() error {
	published, err := v.folder.published()
	absent := 0
	for _, file := range published.Files {
		path := filepath.Join(v.folder.Parquet(), file.Path)
		if !file.IsResponses() {
			continue
		}
		if !exists(path) {
			absent++
		} else if rows, _, err := (archive.File{Path: path}).Contents(); err != nil || rows < file.Rows {
			v.report(Finding{Check: "responses", Problem: "parquet/" + file.Path + " is damaged", Remedy: "put it back from a copy, or move it away; the tables do not need it"})
		}
	}
	if absent > 0 {
		v.report(Finding{Check: "responses", Harmless: true, Problem: fmt.Sprintf("%d files of responses are not in this folder, as after a restore from a bucket", absent),
			Remedy: "copy them into parquet/responses if you want to replay them"})
	}
	return err
}

// checkParquet compares each part of each table with its file.
func (v *verification) checkParquet() error {
	marks, err := v.query("SELECT DISTINCT table_name, part FROM etl.unpublished")
	if err != nil {
		return err
	}
	neverPublished := !exists(filepath.Join(v.folder.Parquet(), manifest.Name))
	if len(marks) > 0 || neverPublished {
		v.report(Finding{Check: "parquet", Harmless: true, Problem: fmt.Sprintf("parquet/ is behind the tables by %d files, because the last run did not finish", len(marks)),
			Remedy: "the next run catches up, and so does `sorsa-etl verify --repair`"})
	}
	if neverPublished {
		return nil
	}
	for _, table := range schemas.All {
		err := v.compareTable(table, func(number int64) bool {
			return slices.ContainsFunc(marks, func(m schemas.Row) bool { return m[0].Text == table.Name && m[1].Int == number })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (v *verification) compareTable(table *schemas.Table, behind func(number int64) bool) error {
	digest := "count(*), coalesce(bit_xor(hash(" + schemas.Identifiers(schemas.Names(table.Stored())) + ")), 0)::VARCHAR"
	rows, err := v.query("SELECT _part, " + digest + " FROM " + table.Name + " GROUP BY _part")
	if err != nil {
		return err
	}
	empty := schemas.Row{schemas.Int(0), schemas.Text("0")}
	inTable := map[int64]schemas.Row{0: empty}
	files, _ := filepath.Glob(filepath.Join(globEscaper.Replace(v.folder.Parquet()), table.Name, "*.parquet"))
	for _, file := range files {
		p := part{table, partNumber(file)}
		if filepath.Base(file) == filepath.Base(p.path()) {
			inTable[p.number] = empty
		} else {
			v.report(Finding{Check: "parquet", Problem: file + " is not one of the warehouse's files", Remedy: "move it away"})
		}
	}
	for _, row := range rows {
		inTable[row[0].Int] = row[1:]
	}
	for _, number := range slices.Sorted(maps.Keys(inTable)) {
		if !behind(number) {
			v.comparePart(part{table, number}, digest, inTable[number])
		}
	}
	return v.ctx.Err()
}

func (v *verification) comparePart(p part, digest string, want schemas.Row) {
	got, err := v.queryRow("SELECT " + digest + " FROM " + v.folder.readPublished(p.path()))
	const repair = "run `sorsa-etl verify --repair`, which writes it again from the table"
	switch {
	case err != nil:
		v.report(Finding{Check: "parquet", Problem: "parquet/" + p.path() + " is missing or damaged", Remedy: repair})
	case !slices.Equal(got, want):
		v.report(Finding{Check: "parquet", Problem: fmt.Sprintf("parquet/%s (%d rows) differs from the table (%d rows)", p.path(), got[0].Int, want[0].Int),
			Remedy: "if the table is right, " + repair + "; if the table was changed by mistake, " + remedyRebuild})
	default:
		return
	}
	v.differing = append(v.differing, p)
}

// Repair publishes, and writes again every file that differs from its table.
func (w *Warehouse) Repair(ctx context.Context) error {
	v := &verification{folder: w.Folder}
	err := w.with(ctx, catalog, func(s *session) error {
		v.session = s
		return v.checkParquet()
	})
	if err != nil {
		return err
	}
	err = w.write(func(tx *transaction) error {
		for _, p := range v.differing {
			tx.dirty[p] = true
		}
		return nil
	})
	if err != nil {
		return err
	}
	return w.Publish()
}
