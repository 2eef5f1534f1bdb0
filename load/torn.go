package load

import (
	"fmt"

	"sorsa-etl/schemas"
)

// dropDoubles keeps one copy of each row, and one open spell of each pair. A
// worker that outlived its lease can have uploaded a file whose rows its
// successor put in another, and a user's own INSERT can have been published.
func dropDoubles(s *session, table *schemas.Table) error {
	if err := keepOne(s, table, table.Name, table.Unique(), "_part"); err != nil || table.Merge != schemas.Spell {
		return err
	}
	return keepOne(s, table, table.Name+" WHERE ended_at IS NULL", table.Unique()[:table.KeyLen], "first_seen_at")
}

// keepOne deletes all but the first in order of the rows that share a key.
func keepOne(s *session, table *schemas.Table, rows string, key []string, order string) error {
	columns := schemas.Identifiers(key)
	// Counting is far cheaper than ranking, and there are seldom any.
	doubled, err := s.number(fmt.Sprintf("SELECT count(*) FROM (SELECT 1 FROM %s GROUP BY %s HAVING count(*) > 1)", rows, columns))
	if err != nil || doubled == 0 {
		return err
	}
	return dropRows(s, table, fmt.Sprintf("SELECT rowid FROM %s QUALIFY row_number() OVER (PARTITION BY %s ORDER BY %s, rowid) > 1", rows, columns, order))
}

// dropRows deletes the rows whose rowids a query gives, and marks their files.
func dropRows(s *session, table *schemas.Table, rowIDs string) error {
	return s.exec(fmt.Sprintf(`CREATE OR REPLACE TEMP TABLE dropped AS %[2]s;
		INSERT INTO etl.unpublished SELECT DISTINCT 0, %[3]s, _part FROM %[1]s WHERE rowid IN (FROM dropped);
		DELETE FROM %[1]s WHERE rowid IN (FROM dropped)`, table.Name, rowIDs, schemas.Literal(table.Name)))
}

// mendHistory adds the entry that is missing where a user or tweet is ahead of
// its history, as after an upload that was cut between the two tables.
func mendHistory(s *session) error {
	for _, table := range []*schemas.Table{schemas.Users, schemas.Tweets} {
		h := table.History
		values := schemas.Identifiers(schemas.Names(h.Columns[historyValues:]))
		err := s.exec(fmt.Sprintf(`INSERT INTO %[2]s
			WITH latest AS (
				SELECT %[3]s AS id, max(observed_at) AS observed_at, first(digest ORDER BY observed_at DESC NULLS LAST) AS digest
				FROM (SELECT %[3]s, observed_at, hash(%[4]s) AS digest FROM %[2]s) GROUP BY 1
			), behind AS (
				SELECT id FROM (SELECT id, last_seen_at, hash(%[4]s) AS digest FROM %[1]s) e LEFT JOIN latest l USING (id)
				WHERE l.digest IS DISTINCT FROM e.digest AND (l.id IS NULL OR e.last_seen_at > coalesce(l.observed_at, '-infinity'))
			)
			SELECT id, last_seen_at, %[4]s, %[5]s FROM %[1]s SEMI JOIN behind USING (id)`,
			table.Name, h.Name, h.Columns[0].Name, values, nextPart(h)))
		if err != nil {
			return err
		}
		if err := markWholeTable(s, h); err != nil {
			return err
		}
	}
	return nil
}
