package load

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sorsa-etl/internal/failpoint"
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

func (c Counts) add(table string, more Count) {
	if more != (Count{}) {
		c[table] = Count{New: c[table].New + more.New, Updated: c[table].Updated + more.Updated}
	}
}

// transaction changes tables, and marks in the same commit which Parquet files
// that leaves behind.
type transaction struct {
	*session
	sizes  *sizes
	dirty  map[part]bool
	counts Counts
}

func (w *Warehouse) transactOn(s *session, work func(*transaction) error) error {
	tx := &transaction{session: s, sizes: &w.sizes, dirty: make(map[part]bool), counts: make(Counts)}
	return s.transact(func() error {
		if err := work(tx); err != nil {
			return err
		}
		return tx.markUnpublished(w.NextID())
	})
}

// write runs work in a transaction of the warehouse's one writer.
func (w *Warehouse) write(work func(*transaction) error) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	return w.transactOn(w.writer, work)
}

// snapshotSessions is how many Parquet files are written at once. Each takes
// tens of megabytes.
const snapshotSessions = 2

// inSnapshot runs work on sessions that all see the same commits.
func (w *Warehouse) inSnapshot(work func([]*session) error) (err error) {
	var sessions []*session
	w.writing.Lock()
	for err == nil && len(sessions) < snapshotSessions {
		var s *session
		if s, err = w.session(context.Background(), catalog); err == nil {
			sessions = append(sessions, s)
			// A transaction takes its snapshot at its first read.
			err = s.exec("BEGIN; FROM etl.meta")
		}
	}
	w.writing.Unlock()
	if err == nil {
		err = work(sessions)
	}
	for _, s := range sessions {
		// DuckDB aborts the process if it must roll back while closing, after a
		// checkpoint has failed.
		_ = s.exec("ROLLBACK")
		err = errors.Join(err, s.close())
	}
	return err
}

// Commit applies changes at once, in a transaction of their own.
func (w *Warehouse) Commit(changes ...schemas.Change) error {
	return w.write(func(tx *transaction) error { return tx.apply(changes) })
}

func (tx *transaction) apply(changes []schemas.Change) error {
	var set changeSet
	set.add(changes...)
	return tx.applySet(&set)
}

func (tx *transaction) applySet(changes *changeSet) error {
	for _, table := range schemas.All {
		if len(changes.byTable[table]) == 0 {
			continue
		}
		if err := tx.merge(table, changes.byTable[table]); err != nil {
			return fmt.Errorf("load %s: %w", table.Name, err)
		}
		delete(changes.byTable, table)
		failpoint.Reach(failpoint.AfterTable)
	}
	return nil
}

func (tx *transaction) count(table *schemas.Table, more Count) {
	if slices.Contains(schemas.Data, table) {
		tx.counts.add(table.Name, more)
	}
}

// change runs an UPDATE or DELETE on table, and returns how many rows it hit.
func (tx *transaction) change(table *schemas.Table, statement string, args ...any) (int64, error) {
	hit, err := tx.query(statement+" RETURNING "+schemas.PartColumn, args...)
	for _, row := range hit {
		tx.dirty[part{table, row[0].Int}] = true
	}
	return int64(len(hit)), err
}

var markColumns = []schemas.Column{
	{Name: "commit_id", Storage: schemas.AsInt},
	{Name: "table_name", Storage: schemas.AsText},
	{Name: "part", Storage: schemas.AsInt},
}

func (tx *transaction) markUnpublished(commitID int64) error {
	if len(tx.dirty) == 0 {
		return nil
	}
	var marks []schemas.Row
	for p := range tx.dirty {
		marks = append(marks, schemas.Row{schemas.Int(commitID), schemas.Text(p.table.Name), schemas.Int(p.number)})
	}
	return tx.insert("etl.unpublished", markColumns, slices.Values(marks))
}
