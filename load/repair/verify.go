package repair

import (
	"cmp"
	"context"
	"fmt"

	"sorsa-etl/load"
	"sorsa-etl/load/duck"
	"sorsa-etl/load/merge"
	"sorsa-etl/load/publish"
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
	remedyAuthors = remedyReplay + "; if their responses are gone, fetch them with `sorsa-etl pull users --refetch --sql 'SELECT user_id FROM tweets EXCEPT SELECT id FROM users'`"
	remedyForget  = "run `sorsa-etl verify --repair`, which forgets them, so that the next run fetches that again"
)

// rowCheck counts rows that should not exist. Its problem has a %d for how many.
type rowCheck struct {
	check, problem, remedy, sql string
	harmless                    bool
}

var rowChecks = []rowCheck{
	{"references", "%d tweets whose author is not in users", remedyAuthors,
		"FROM tweets t ANTI JOIN users u ON u.id = t.user_id WHERE t.user_id IS NOT NULL", false},
	{"references", "%d tweets whose quoted or retweeted original is not in tweets", remedyReplay,
		"FROM (SELECT unnest([quoted_tweet_id, retweeted_tweet_id]) AS id FROM tweets WHERE coalesce(quoted_tweet_id, retweeted_tweet_id) IS NOT NULL) ANTI JOIN tweets USING (id) WHERE id IS NOT NULL", false},
	{"references", "%d rows of tweet_sources whose tweet is not in tweets", remedyReplay,
		"FROM tweet_sources s ANTI JOIN tweets t ON t.id = s.tweet_id", false},
	{"references", "%d tweets that the API gave without an author", "fetch them again with `sorsa-etl pull tweets --refetch --sql 'SELECT id FROM tweets WHERE user_id IS NULL'`",
		"FROM tweets WHERE user_id IS NULL", true},
	{"history", "%d users without any row of history", remedyReplay, "FROM users u ANTI JOIN user_history h ON h.user_id = u.id", false},
	{"history", "%d tweets without any row of history", remedyReplay, "FROM tweets t ANTI JOIN tweet_history h ON h.tweet_id = t.id", false},
	{"spells", "%d pairs in follows with two open spells", remedyRebuild,
		"FROM (SELECT 1 FROM follows WHERE ended_at IS NULL GROUP BY follower_id, followed_id HAVING count(*) > 1)", false},
}

// stateChecks each select state that cannot be true. Forgetting it
// costs only requests.
var stateChecks = []struct {
	table              *schemas.Table
	check, what, where string
}{
	{schemas.Coverage, "coverage", "ranges in etl.coverage that are empty, in the future, or overlap another",
		`QUALIFY since >= until OR until > now() + INTERVAL 1 MINUTE
			OR since <= lag(until) OVER (PARTITION BY kind, target, endpoint ORDER BY since)`},
	{schemas.Cursors, "cursors", "cursors in etl.cursors that mark no place",
		"WHERE cursor IS NULL AND ended_after IS NULL OR cursor = '0' OR starts_with(cursor, '0|') OR started_at IS NULL"},
	{schemas.Cursors, "cursors", "follower walks whose cursor is ahead of their rows",
		`WHERE kind = 'followers' AND items > 0
			AND NOT EXISTS (FROM follows WHERE followed_id = try_cast(state.target AS BIGINT) AND last_seen_at >= state.started_at)`},
}

// Verify checks the warehouse against its promises.
func Verify(ctx context.Context, st *load.Store) (findings []Finding, err error) {
	err = st.Read(ctx, func(s *duck.Session) error {
		v := &verification{ctx: ctx, dir: st.Folder.Parquet()}
		v.checkFolder(st.Folder)
		err := cmp.Or(v.checkRows(s), v.checkResponses(), v.checkStrays())
		if st.FromParquet == nil && err == nil {
			err = v.checkParquet(s)
		}
		findings = v.findings
		return err
	})
	if st.FromParquet == nil {
		err = load.ExplainDamage("read", err)
	}
	return findings, err
}

type verification struct {
	ctx      context.Context
	dir      publish.Dir
	findings []Finding
	// differing holds the parts whose files are wrong, not merely behind.
	differing []merge.Part
}

func (v *verification) report(f Finding) { v.findings = append(v.findings, f) }

func (v *verification) checkRows(s *duck.Session) error {
	var checks []rowCheck
	for _, table := range schemas.All {
		key := schemas.Identifiers(table.Unique())
		checks = append(checks, rowCheck{check: "keys", problem: table.Name + " has %d keys (" + key + ") on more than one row", remedy: remedyRebuild,
			sql: fmt.Sprintf("FROM (SELECT 1 FROM %s GROUP BY %s HAVING count(*) > 1)", table.Name, key)})
	}
	checks = append(checks, rowChecks...)
	for _, c := range stateChecks {
		checks = append(checks, rowCheck{check: c.check, problem: "%d " + c.what, remedy: remedyForget, sql: "FROM (FROM " + c.table.Name + " state " + c.where + ")"})
	}
	for _, c := range checks {
		n, err := s.Number("SELECT count(*) " + c.sql)
		if err != nil {
			return err
		}
		if n > 0 {
			v.report(Finding{Check: c.check, Problem: fmt.Sprintf(c.problem, n), Remedy: c.remedy, Harmless: c.harmless})
		}
	}
	return nil
}
