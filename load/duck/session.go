package duck

import (
	"context"
	"database/sql"
	"fmt"
	"iter"

	"sorsa-etl/schemas"
)

// Session is one connection. Only one goroutine uses it at a time.
type Session struct {
	Engine *Engine
	ctx    context.Context
	conn   *sql.Conn
}

// Close closes the connection, and drops its temporary tables.
func (s *Session) Close() error { return s.conn.Close() }

// ScratchName returns an unused name for a table that outlives the session.
func (s *Session) ScratchName() string {
	return fmt.Sprintf("memory.scratch_%d", s.Engine.scratch.Add(1))
}

// Exec runs statements. The arguments belong to the last.
func (s *Session) Exec(statements string, args ...any) error {
	_, err := s.conn.ExecContext(s.ctx, statements, args...)
	return err
}

// Transact runs work in one transaction, and rolls it back if work fails.
func (s *Session) Transact(work func() error) error {
	if err := s.Exec("BEGIN"); err != nil {
		return err
	}
	if err := work(); err != nil {
		// A fatal error has already ended the transaction.
		_ = s.Exec("ROLLBACK")
		return err
	}
	return s.Exec("COMMIT")
}

// Number returns the one integer that a query gives; NULL is 0.
func (s *Session) Number(query string, args ...any) (int64, error) {
	return One[int64](s, query, args...)
}

// EachRow calls use with the cells of every row, for the code that works on any
// table. The row is valid until the next.
func (s *Session) EachRow(query string, use func(schemas.Row), args ...any) error {
	var row schemas.Row
	return s.scan(query, args, func(columns []string) (into []any, err error) {
		row = make(schemas.Row, len(columns))
		for i := range row {
			into = append(into, (*cellScanner)(&row[i]))
		}
		return into, nil
	}, func() { use(row) })
}

// scan reads each row into what bind returns, and then calls scanned.
func (s *Session) scan(query string, args []any, bind func(columns []string) ([]any, error), scanned func()) error {
	result, err := s.conn.QueryContext(s.ctx, query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = result.Close() }()
	columns, err := result.Columns()
	if err != nil {
		return err
	}
	into, err := bind(columns)
	if err != nil {
		return err
	}
	for result.Next() {
		if err := result.Scan(into...); err != nil {
			return err
		}
		scanned()
	}
	return result.Err()
}

// Stage puts rows into a temporary table of this session, to join against.
func (s *Session) Stage(name string, columns []schemas.Column, rows iter.Seq[schemas.Row]) error {
	if err := s.Exec(fmt.Sprintf("CREATE OR REPLACE TEMP TABLE %s (%s)", name, schemas.Definitions(columns))); err != nil {
		return err
	}
	return s.Insert(name, columns, rows)
}

// Matching stages keys, and returns the FROM clause for the rows of table that
// have one of them in its leading columns.
func (s *Session) Matching(table *schemas.Table, keyLen int, keys iter.Seq[schemas.Row]) (string, error) {
	columns := table.Columns[:keyLen]
	// The filter drops nothing. Without one, DuckDB builds no Bloom filter from the
	// keys, and decodes every row of the table.
	from := fmt.Sprintf(" FROM %[1]s SEMI JOIN (FROM wanted_keys WHERE hash(%[2]s) >= 0) USING (%[2]s)", table.Name, schemas.Identifiers(schemas.Names(columns)))
	return from, s.Stage("wanted_keys", columns, keys)
}
