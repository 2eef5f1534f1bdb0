package duck

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"sorsa-etl/schemas"
)

// QueryError is a mistake in a user's SQL.
type QueryError struct{ Message string }

func (e *QueryError) Error() string { return e.Message }

// ExplainQuery keeps DuckDB's message and hints, without its picture of the
// statement that wrapped the user's.
func ExplainQuery(ctx context.Context, err error) error {
	failure, fromDuckDB := errors.AsType[*duckdb.Error](err)
	switch {
	case ctx.Err() != nil && err != nil:
		return context.Cause(ctx)
	case !fromDuckDB:
		return err
	}
	message, _, _ := strings.Cut(failure.Msg, "\nLINE ")
	return &QueryError{strings.Join(strings.Fields(message), " ")}
}

// Column is one column of a user's query.
type Column struct{ Name, Type string }

// Describe checks a user's query without running it, and returns its columns.
func Describe(s *Session, query string) ([]Column, error) {
	from, err := asTable(s, query)
	if err != nil {
		return nil, err
	}
	return All[Column](s, "SELECT column_name AS name, column_type AS type FROM (DESCRIBE FROM "+from+")")
}

// Result is the answer to a user's query. It waits in a table that can spill to
// disk, because the driver would hold all of it in memory.
type Result struct {
	engine *Engine
	table  string
	rows   int64
}

// Query runs a user's SELECT.
func Query(s *Session, query string) (*Result, error) {
	from, err := asTable(s, query)
	if err != nil {
		return nil, err
	}
	r := &Result{engine: s.Engine, table: s.ScratchName()}
	err = s.Engine.withoutCheckpoints(func() error {
		return s.Exec("CREATE TABLE " + r.table + " AS SELECT *, row_number() OVER () AS " + rowNumber + " FROM " + from)
	})
	if err == nil {
		r.rows, err = s.Number("SELECT count(*) FROM " + r.table)
	}
	return r, err
}

// Close frees the result.
func (r *Result) Close() error { return r.engine.Exec("DROP TABLE " + r.table) }

const resultPageRows = 8192

// rowNumber ends each row of a result. OFFSET would read all rows before a page,
// and the result may have a column of its own named rowid.
const rowNumber = `"sorsa-etl row"`

func (r *Result) page(selectList string, from int64) string {
	return fmt.Sprintf("SELECT %s FROM %s WHERE %s BETWEEN %d AND %d", selectList, r.table, rowNumber, from+1, from+resultPageRows)
}

// EachText calls each with the text of one column in every row. NULL is "".
func (r *Result) EachText(ctx context.Context, column string, each func(string) error) error {
	return r.engine.With(ctx, func(s *Session) error {
		for from := int64(0); from < r.rows; from += resultPageRows {
			var texts []string
			err := r.engine.Memory.Retry(func() (err error) {
				texts, err = All[string](s, r.page(schemas.Identifier(column)+"::VARCHAR", from))
				return err
			})
			if err != nil {
				return err
			}
			for _, text := range texts {
				if err := each(text); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
