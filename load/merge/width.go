package merge

import (
	"fmt"
	"slices"

	"sorsa-etl/load/duck"
	"sorsa-etl/schemas"
)

// DuckDB reads and writes vectorRows rows at once, however long their texts are. A
// checkpoint that lacks the memory for that cannot be repeated, so etl.meta keeps
// the most text that such a vector holds, and the writer reserves memory for it.
const (
	vectorRows = 2048
	// vectorCopies is how many a checkpoint and a publish hold between them.
	vectorCopies = 6
)

// widths follows the bytes of text in each data table's latest vector.
type widths struct {
	latest map[*schemas.Table]*int64
	// atStart is what etl.meta said at first, and saved what it says now.
	atStart, saved, widest int64
}

// ReserveMemory makes room for the rows that are already stored.
func (w *Writer) ReserveMemory() error {
	stored, err := w.session.Number("SELECT vector_bytes FROM etl.meta")
	if err != nil {
		return err
	}
	w.widths.atStart, w.widths.saved, w.widths.widest = stored, stored, stored
	return w.session.Engine.Memory.Reserve(vectorCopies * stored)
}

// meter returns the function that takes each row that is appended to a table.
func (w *widths) meter(table *schemas.Table) func(schemas.Row) {
	if !slices.Contains(schemas.Data, table) {
		return func(schemas.Row) {}
	}
	if w.latest[table] == nil {
		// An earlier run may have begun the vector.
		w.latest[table] = new(w.atStart)
	}
	latest := w.latest[table]
	return func(row schemas.Row) {
		// A moving sum, from which the oldest row's share drops out.
		*latest -= *latest / vectorRows
		for i := range row {
			*latest += int64(len(row[i].Text))
		}
		w.widest = max(w.widest, *latest)
	}
}

// saveWidth runs before a commit, which may bring a checkpoint.
func (tx *Tx) saveWidth() error {
	w := &tx.writer.widths
	if w.widest == w.saved {
		return nil
	}
	if err := tx.Engine.Memory.Reserve(vectorCopies * w.widest); err != nil {
		return err
	}
	return tx.Exec("UPDATE etl.meta SET vector_bytes = $1", w.widest)
}

// MeasureWidth takes in the rows that were copied by SQL.
func MeasureWidth(tx *Tx) error {
	for _, table := range schemas.Data {
		widest, err := tx.Number(fmt.Sprintf("SELECT max(bytes)::BIGINT FROM (SELECT sum(%s) AS bytes FROM %s GROUP BY rowid // %d)",
			duck.TextBytes(table.Columns), table.Name, vectorRows))
		if err != nil {
			return err
		}
		tx.writer.widths.widest = max(tx.writer.widths.widest, widest)
	}
	return nil
}
