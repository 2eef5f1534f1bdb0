package merge

import (
	"fmt"

	"sorsa-etl/load/duck"
	"sorsa-etl/schemas"
)

// About restoreBytes are merged at once, and each key counts as keyBytes besides its texts.
const (
	restoreBytes = 24_000_000
	keyBytes     = 1000
)

// Restore merges the rows of a query, which were stored once, by the table's
// rule. Unlike sightings they win a tie even when undated, and they add no
// history, since that is restored as rows too.
func Restore(tx *Tx, table *schemas.Table, query string) error {
	return restore(tx, table, query, false)
}

// MergeDuplicates merges the rows that should be one: those that share their
// unique columns, and the open spells of one pair. A worker that outlived its
// lease can have uploaded a file whose rows its successor put in another, and a
// user's own INSERT can have been published.
func MergeDuplicates(tx *Tx) error {
	for _, table := range schemas.All {
		key := schemas.Identifiers(table.Unique()[:table.KeyLen])
		keys := fmt.Sprintf("SELECT %s FROM %s GROUP BY %s HAVING count(*) > 1", key, table.Name, schemas.Identifiers(table.Unique()))
		if table.Merge == schemas.Spell {
			keys += fmt.Sprintf(" UNION SELECT %[1]s FROM %[2]s WHERE ended_at IS NULL GROUP BY %[1]s HAVING count(*) > 1", key, table.Name)
		}
		// There are seldom any, and counting reads only the keys.
		n, err := tx.Number("SELECT count(*) FROM (" + keys + ")")
		if n > 0 {
			err = restore(tx, table, fmt.Sprintf("FROM %s SEMI JOIN (%s) USING (%s)", table.Name, keys, key), true)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// CompleteHistory adds an entry for each user or tweet that differs from its
// latest, as after an upload that was cut between the two tables.
func CompleteHistory(tx *Tx) error {
	for _, table := range []*schemas.Table{schemas.Users, schemas.Tweets} {
		h := table.History
		err := Restore(tx, h, fmt.Sprintf(`SELECT e.id AS %[3]s, last_seen_at AS observed_at, %[4]s FROM %[1]s e ANTI JOIN (
				SELECT %[3]s AS id, first(hash(%[4]s) ORDER BY observed_at DESC NULLS LAST) AS _digest FROM %[2]s GROUP BY 1
			) latest ON latest.id = e.id AND _digest = hash(%[4]s)`,
			table.Name, h.Name, h.Columns[0].Name, schemas.Identifiers(schemas.Names(h.Columns[historyValues:]))))
		if err != nil {
			return err
		}
	}
	return nil
}

// restore first removes the stored rows of the query's keys if replace is set.
func restore(tx *Tx, table *schemas.Table, query string, replace bool) error {
	tx.restoring = true
	defer func() { tx.restoring = false }()
	key := schemas.Identifiers(table.Unique()[:table.KeyLen])
	batches, err := tx.Number(fmt.Sprintf(`CREATE OR REPLACE TEMP TABLE restored AS
		SELECT *, ((dense_rank() OVER keys * %d + sum(%s) OVER keys) // %d)::BIGINT AS _batch FROM (%s) WINDOW keys AS (ORDER BY %s);
		SELECT max(_batch) + 1 FROM restored`, keyBytes, duck.TextBytes(table.Columns), restoreBytes, query, key))
	for i := int64(0); i < batches && err == nil; i++ {
		var batch Batch
		if replace {
			err = tx.EachRow("SELECT "+key+" FROM restored WHERE _batch = $1", func(row schemas.Row) { batch.Add(table.Remove(row...)) }, i)
		}
		if err == nil {
			err = tx.EachRow("SELECT "+duck.AsCells(table.Columns)+" FROM restored WHERE _batch = $1 ORDER BY "+schemas.Identifiers(table.Unique()),
				func(row schemas.Row) { batch.Add(schemas.Change{Table: table, Row: row}) }, i)
		}
		if err == nil {
			err = tx.MergeBatch(&batch)
		}
	}
	return err
}
