// Package merge says how a sighting changes stored rows, and writes the result.
// Every change of a table goes through it, and marks the Parquet files that it
// leaves behind.
package merge

import (
	"context"
	"errors"
	"sync"
	"time"

	"sorsa-etl/load/duck"
	"sorsa-etl/schemas"
)

// Writer runs the transactions that change a warehouse's tables.
type Writer struct {
	writing sync.Mutex
	session *duck.Session

	counting sync.Mutex
	lastID   int64
	// rows counts the rows of each table, which decides the part of the next one.
	rows map[*schemas.Table]int64

	// These are guarded by writing.
	widths widths
	recent recentUsers
}

// NewWriter returns the one writer of a session's engine. Its ids follow lastID.
func NewWriter(session *duck.Session, lastID int64) *Writer {
	return &Writer{
		session: session, lastID: lastID, rows: make(map[*schemas.Table]int64),
		widths: widths{latest: make(map[*schemas.Table]*int64)},
	}
}

// Close closes the writer's session.
func (w *Writer) Close() error { return w.session.Close() }

// NextID returns the time in microseconds, but always more than it has given
// before, whatever happens to the clock.
func (w *Writer) NextID() int64 {
	w.counting.Lock()
	defer w.counting.Unlock()
	w.lastID = max(w.lastID+1, time.Now().UnixMicro())
	return w.lastID
}

// Write runs work in a transaction, once any other has ended. It repeats work that
// runs out of memory.
func (w *Writer) Write(work func(*Tx) error) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	tried := false
	err := w.transact(w.session, func(tx *Tx) error {
		if tried {
			w.recent.forget()
		}
		tried = true
		if err := work(tx); err != nil {
			return err
		}
		return tx.saveWidth()
	})
	if err != nil {
		w.recent.forget()
		return err
	}
	w.widths.saved = w.widths.widest
	return nil
}

// Commit applies changes at once, in a transaction of their own.
func (w *Writer) Commit(changes ...schemas.Change) error {
	return w.Write(func(tx *Tx) error { return tx.Merge(changes...) })
}

// CommitAside is Commit on a connection of its own, so that it never waits for a
// batch. Calls must not overlap, and nothing else may change the same table.
func (w *Writer) CommitAside(changes ...schemas.Change) error {
	return w.session.Engine.With(context.Background(), func(s *duck.Session) error {
		return w.transact(s, func(tx *Tx) error { return tx.Merge(changes...) })
	})
}

func (w *Writer) transact(s *duck.Session, work func(*Tx) error) error {
	return s.Engine.Memory.Retry(func() error {
		tx := &Tx{Session: s, Counts: make(Counts), writer: w, marked: make(map[Part]bool)}
		err := s.Transact(func() error {
			if err := work(tx); err != nil {
				return err
			}
			return tx.saveMarks()
		})
		if err != nil {
			w.forgetRows(tx)
		}
		return err
	})
}

// forgetRows has the tables of a failed transaction counted again.
func (w *Writer) forgetRows(tx *Tx) {
	w.counting.Lock()
	defer w.counting.Unlock()
	for part := range tx.marked {
		delete(w.rows, part.Table)
	}
}

// Snapshot runs work on n sessions that all see the same commits. It repeats work
// that runs out of memory, on a new snapshot.
func (w *Writer) Snapshot(n int, work func([]*duck.Session) error) error {
	return w.session.Engine.Memory.Retry(func() error { return w.snapshot(n, work) })
}

func (w *Writer) snapshot(n int, work func([]*duck.Session) error) (err error) {
	var sessions []*duck.Session
	w.writing.Lock()
	for err == nil && len(sessions) < n {
		var s *duck.Session
		s, err = w.session.Engine.Session(context.Background())
		if err == nil {
			sessions = append(sessions, s)
			// A transaction takes its snapshot at its first read.
			err = s.Exec("BEGIN; FROM etl.meta")
		}
	}
	w.writing.Unlock()
	if err == nil {
		err = work(sessions)
	}
	for _, s := range sessions {
		// DuckDB aborts the process if it must roll back while closing, after a
		// checkpoint has failed.
		_ = s.Exec("ROLLBACK")
		err = errors.Join(err, s.Close())
	}
	return err
}
