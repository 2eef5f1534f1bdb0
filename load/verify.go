package load

import (
	"cmp"
	"context"
	"fmt"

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

// rowChecks each count the rows that should not exist.
var rowChecks = []struct {
	check, what, remedy, sql string
	harmless                 bool
}{
	{"references", "tweets whose author is not in users", remedyAuthors,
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
		"WHERE cursor IS NULL OR cursor = '0' OR starts_with(cursor, '0|') OR started_at IS NULL"},
	{schemas.Cursors, "cursors", "follower walks whose cursor is ahead of their rows",
		`WHERE kind = 'followers' AND items > 0
			AND NOT EXISTS (FROM follows WHERE followed_id = try_cast(state.target AS BIGINT) AND last_seen_at >= state.started_at)`},
}

// Verify checks the warehouse against its promises.
func (st *Store) Verify(ctx context.Context) (findings []Finding, err error) {
	err = st.read(ctx, func(s *session) error {
		v := &verification{session: s, folder: st.Folder}
		err := cmp.Or(v.checkKeys(), v.checkRows(), v.checkState(), v.checkResponses(), v.checkStrays())
		if st.FromParquet == nil && err == nil {
			err = v.checkParquet()
		}
		findings = v.findings
		return err
	})
	if st.FromParquet == nil && isDamage(err) {
		err = fmt.Errorf("read sorsa.duckdb: %w; %w", err, ErrUnreadable)
	}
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

func (v *verification) checkState() error {
	for _, c := range stateChecks {
		n, err := v.number(fmt.Sprintf("SELECT count(*) FROM (FROM %s state %s)", c.table.Name, c.where))
		if err != nil {
			return err
		}
		if n > 0 {
			v.report(Finding{Check: c.check, Problem: fmt.Sprintf("%d %s", n, c.what), Remedy: remedyForget})
		}
	}
	return nil
}
