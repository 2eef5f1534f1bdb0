package merge

import (
	"fmt"
	"iter"
	"slices"

	"sorsa-etl/internal/failpoint"
	"sorsa-etl/load/duck"
	"sorsa-etl/schemas"
)

// Count is what happened to one table.
type Count struct {
	New int64 `json:"new"`
	// Updated leaves out rows that were only seen again.
	Updated int64 `json:"updated"`
}

// Counts is what happened to each data table, by name.
type Counts map[string]Count

// Add adds to a table's count.
func (c Counts) Add(table string, more Count) {
	if more != (Count{}) {
		c[table] = Count{New: c[table].New + more.New, Updated: c[table].Updated + more.Updated}
	}
}

// Part is one Parquet file of a table. A row gets its part when it is first
// stored and keeps it, so a file is rewritten only when one of its rows changes.
type Part struct {
	Table  *schemas.Table
	Number int64
}

// Mark is a row of etl.unpublished: a part that a commit changed.
type Mark struct {
	CommitID  int64
	TableName string
	Part      int64
}

// Step is a change that depends on stored rows, and so runs inside a transaction.
type Step interface{ Apply(*Tx) error }

// Tx is a transaction. Its own methods change tables, and mark the parts that
// they change in the same commit; those of its session only read.
type Tx struct {
	*duck.Session
	Counts Counts
	writer *Writer
	marked map[Part]bool
	// restoring is set during Restore.
	restoring bool
}

// Merge merges changes into their tables.
func (tx *Tx) Merge(changes ...schemas.Change) error {
	var batch Batch
	batch.Add(changes...)
	return tx.MergeBatch(&batch)
}

// MergeBatch merges a batch into its tables.
func (tx *Tx) MergeBatch(batch *Batch) error {
	for _, table := range schemas.All {
		if len(batch.byTable[table]) == 0 {
			continue
		}
		if err := mergeTable(tx, table, batch.byTable[table]); err != nil {
			return fmt.Errorf("load %s: %w", table.Name, err)
		}
		failpoint.Reach(failpoint.AfterTable)
	}
	for _, end := range batch.ListEnds {
		if err := end.apply(tx); err != nil {
			return fmt.Errorf("end a walk of %s: %w", end.Table.Name, err)
		}
	}
	return nil
}

// Change runs an UPDATE or DELETE on table, and returns how many rows it hit.
func (tx *Tx) Change(table *schemas.Table, statement string, args ...any) (hit int64, err error) {
	if table == schemas.Users {
		tx.writer.recent.forget()
	}
	err = duck.Each(tx.Session, statement+" RETURNING "+schemas.PartColumn, func(number int64) {
		tx.Mark(Part{table, number})
		hit++
	}, args...)
	return hit, err
}

// InsertQuery appends the rows of a query, which has table's columns by name
// and no _part, and returns how many there were. They are not merged.
func (tx *Tx) InsertQuery(table *schemas.Table, query string, args ...any) (int64, error) {
	size, err := tx.grow(table, 0)
	if err != nil {
		return 0, err
	}
	added, err := tx.Number(fmt.Sprintf("INSERT INTO %s BY NAME SELECT *, %s AS _part FROM (%s)", table.Name, partSQL(table, size), query), args...)
	if err != nil {
		return 0, err
	}
	_, err = tx.grow(table, added)
	return added, err
}

// newPart stands for the part that a new row is given.
const newPart = -1

// insertRows appends rows to their parts.
func (tx *Tx) insertRows(table *schemas.Table, rows iter.Seq2[schemas.Row, int64]) error {
	size, err := tx.grow(table, 0)
	if err != nil {
		return err
	}
	var added int64
	measure := tx.writer.widths.meter(table)
	err = tx.Insert(table.Name, table.Stored(), func(yield func(schemas.Row) bool) {
		var withPart schemas.Row
		for row, number := range rows {
			if number == newPart {
				number = partAt(table, size+added)
				added++
			} else {
				tx.Mark(Part{table, number})
			}
			measure(row)
			withPart = append(append(withPart[:0], row...), schemas.Int(number))
			if !yield(withPart) {
				return
			}
		}
	})
	if err == nil {
		_, err = tx.grow(table, added)
	}
	return err
}

// partAt is the part of a new row that has this many rows before it.
func partAt(table *schemas.Table, position int64) int64 { return position / table.PartRows }

// partSQL is partAt for each row of a query whose first has this position.
func partSQL(table *schemas.Table, position int64) string {
	return fmt.Sprintf("(%d + row_number() OVER () - 1) // %d", position, table.PartRows)
}

// grow counts n new rows and marks their parts. It returns how many rows the
// table had before.
func (tx *Tx) grow(table *schemas.Table, n int64) (before int64, err error) {
	tx.writer.counting.Lock()
	defer tx.writer.counting.Unlock()
	before, counted := tx.writer.rows[table]
	if !counted {
		before, err = tx.Number("SELECT count(*) FROM " + table.Name)
		if err != nil {
			return 0, err
		}
	}
	for number := partAt(table, before); n > 0 && number <= partAt(table, before+n-1); number++ {
		tx.Mark(Part{table, number})
	}
	tx.count(table, Count{New: n})
	tx.writer.rows[table] = before + n
	return before, nil
}

func (tx *Tx) count(table *schemas.Table, more Count) {
	if slices.Contains(schemas.Data, table) {
		tx.Counts.Add(table.Name, more)
	}
}

// Mark has the next publish write a part again.
func (tx *Tx) Mark(part Part) { tx.marked[part] = true }

func (tx *Tx) saveMarks() error {
	if len(tx.marked) == 0 {
		return nil
	}
	var marks []schemas.Row
	commitID := tx.writer.NextID()
	for part := range tx.marked {
		marks = append(marks, schemas.Put(schemas.Unpublished, Mark{commitID, part.Table.Name, part.Number}).Row)
	}
	return tx.Insert(schemas.Unpublished.Name, schemas.Unpublished.Columns, slices.Values(marks))
}
