package load

import (
	"context"
	"fmt"
	"slices"
	"time"

	"sorsa-etl/load/duck"
	"sorsa-etl/schemas"
)

// Rows returns the rows of a table whose leading columns equal one of keys.
func (st *Store) Rows(ctx context.Context, table *schemas.Table, keys []schemas.Row) (rows []schemas.Row, err error) {
	if len(keys) == 0 {
		return nil, nil
	}
	err = st.Read(ctx, func(s *duck.Session) (err error) {
		from, err := s.Matching(table, len(keys[0]), slices.Values(keys))
		if err == nil {
			rows, err = queryRows(s, "SELECT "+duck.AsCells(table.Columns)+from)
		}
		return err
	})
	return rows, err
}

// Counts returns one column of the users or tweets with these ids, where known.
func (st *Store) Counts(ctx context.Context, table *schemas.Table, column string, ids []int64) (map[int64]int64, error) {
	counts := make(map[int64]int64)
	err := st.Read(ctx, func(s *duck.Session) error {
		rows, err := queryRows(s, fmt.Sprintf("SELECT id, %[1]s FROM %[2]s WHERE id IN (SELECT unnest($1::BIGINT[])) AND %[1]s IS NOT NULL", column, table.Name), ids)
		for _, row := range rows {
			counts[row[0].Int] = row[1].Int
		}
		return err
	})
	return counts, err
}

// CoveredTweets counts, for each of a feed's targets, the tweets in its covered ranges.
func (st *Store) CoveredTweets(ctx context.Context, kind string, targets []string) (map[string]int64, error) {
	counts := make(map[string]int64)
	err := st.Read(ctx, func(s *duck.Session) error {
		rows, err := queryRows(s, `SELECT target, count(DISTINCT t.id)
			FROM tweet_sources s JOIN etl.coverage c USING (kind, target) JOIN tweets t ON t.id = s.tweet_id
			WHERE kind = $1 AND target IN (SELECT unnest($2::VARCHAR[])) AND t.created_at >= c.since AND t.created_at < c.until
			GROUP BY target`, kind, targets)
		for _, row := range rows {
			counts[row[0].Text] = row[1].Int
		}
		return err
	})
	return counts, err
}

// NthNewest returns, for each of a feed's targets that has n tweets before its
// time, when the oldest of the newest n was posted.
func (st *Store) NthNewest(ctx context.Context, kind string, before map[string]time.Time, n int64) (map[string]time.Time, error) {
	var (
		targets []string
		seconds []int64
	)
	for target, at := range before {
		targets, seconds = append(targets, target), append(seconds, at.Unix())
	}
	nth := make(map[string]time.Time)
	err := st.Read(ctx, func(s *duck.Session) error {
		return s.EachRow(`SELECT target, t.created_at
			FROM (SELECT unnest($2::VARCHAR[]) AS target, unnest($3::BIGINT[]) AS until) JOIN tweet_sources s USING (target)
			JOIN tweets t ON t.id = s.tweet_id WHERE kind = $1 AND epoch(t.created_at) < until
			QUALIFY row_number() OVER (PARTITION BY target ORDER BY t.created_at DESC) = $4`,
			func(row schemas.Row) { nth[row[0].Text] = row[1].Time() }, kind, targets, seconds, n)
	})
	return nth, err
}

func queryRows(s *duck.Session, query string, args ...any) (rows []schemas.Row, err error) {
	err = s.EachRow(query, func(row schemas.Row) { rows = append(rows, slices.Clone(row)) }, args...)
	return rows, err
}

// queryRow returns the first row of a query that always has one.
func queryRow(s *duck.Session, query string, args ...any) (schemas.Row, error) {
	rows, err := queryRows(s, query, args...)
	if err != nil {
		return nil, err
	}
	return rows[0], nil
}
