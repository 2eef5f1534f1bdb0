package load

import (
	"fmt"

	"sorsa-etl/schemas"
)

// dropDoubles keeps one copy of each row. A worker that outlived its lease can
// have uploaded a file whose rows its successor put in another.
func dropDoubles(s *session, table *schemas.Table) error {
	key := schemas.Identifiers(table.Unique())
	doubled, err := s.query(fmt.Sprintf(`DELETE FROM %[1]s WHERE rowid IN (
		SELECT rowid FROM %[1]s QUALIFY row_number() OVER (PARTITION BY %[2]s ORDER BY _part) > 1) RETURNING _part`, table.Name, key))
	for i, row := range doubled {
		if err == nil && (i == 0 || row[0] != doubled[i-1][0]) {
			err = s.exec("INSERT INTO etl.unpublished VALUES (0, $1, $2)", table.Name, row[0].Int)
		}
	}
	return err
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
