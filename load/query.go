package load

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"sorsa-etl/load/archive"
	"sorsa-etl/schemas"
)

// QueryError is a mistake in a user's SQL.
type QueryError struct{ Message string }

func (e *QueryError) Error() string { return e.Message }

// explainQuery keeps DuckDB's message and hints, without its picture of the
// statement that wrapped the user's.
func explainQuery(ctx context.Context, err error) error {
	failure, fromDuckDB := errors.AsType[*duckdb.Error](err)
	switch {
	case ctx.Err() != nil && err != nil:
		return context.Cause(ctx)
	case !fromDuckDB:
		return err
	case strings.Contains(failure.Msg, "Expected a single SELECT statement"):
		return &QueryError{"the query must be one SELECT, because it is read-only; to change the warehouse, open sorsa.duckdb with DuckDB between runs"}
	}
	message, _, _ := strings.Cut(failure.Msg, "\nLINE ")
	return &QueryError{strings.Join(strings.Fields(message), " ")}
}

// selectOnly wraps a user's query. It stays a text value, which DuckDB refuses
// unless it is one SELECT.
func selectOnly(query string) string { return "query(" + schemas.Literal(query) + ")" }

// Columns checks a query without running it, and returns its columns' names and
// types.
func (st *Store) Columns(ctx context.Context, query string) (names, types []string, err error) {
	err = st.read(ctx, func(s *session) error {
		if err := st.addResponsesView(s, query); err != nil {
			return err
		}
		columns, err := s.query("SELECT column_name, column_type FROM (DESCRIBE FROM " + selectOnly(query) + ")")
		names, types = nil, nil
		for _, column := range columns {
			names, types = append(names, column[0].Text), append(types, column[1].Text)
		}
		return err
	})
	return names, types, explainQuery(ctx, err)
}

// Result is the answer to a query. It waits in a table that can spill to disk,
// because the driver would hold all of it in memory.
type Result struct {
	store *Store
	table string
	rows  int64
}

// Query runs a user's SELECT, and keeps at most this many rows; 0 is all.
func (st *Store) Query(ctx context.Context, query string, most int64) (*Result, error) {
	limit := ""
	if most > 0 {
		limit = fmt.Sprintf(" LIMIT %d", most)
	}
	r := &Result{store: st, table: st.scratchName()}
	err := st.read(ctx, func(s *session) (err error) {
		if err := st.addResponsesView(s, query); err != nil {
			return err
		}
		keep := func(from string) error {
			return s.execWithAnyMemory("CREATE OR REPLACE TABLE " + r.table + " AS SELECT *, row_number() OVER () AS " + rowNumber + " FROM " + from + limit)
		}
		if err = keep(selectOnly(query)); err != nil && strings.Contains(err.Error(), "PIVOT statements without explicit IN") {
			// DuckDB has found it to be one statement, and only a query fits in the brackets.
			err = keep("(" + strings.TrimRight(query, "; \t\r\n") + "\n)")
		}
		if err == nil {
			r.rows, err = s.number("SELECT count(*) FROM " + r.table)
		}
		return err
	})
	return r, explainQuery(ctx, err)
}

// execWithAnyMemory lifts the memory limit for a statement that cannot spill
// enough to stay within it. An answer is better than an error.
func (s *session) execWithAnyMemory(statement string) error {
	err := s.exec(statement)
	if failure, ok := errors.AsType[*duckdb.Error](err); ok && failure.Type == duckdb.ErrorTypeOutOfMemory {
		return s.exec("RESET memory_limit; " + statement)
	}
	return err
}

// addResponsesView lets a query name the archive, which only Parquet holds.
func (st *Store) addResponsesView(s *session, query string) error {
	if !strings.Contains(strings.ToLower(query), schemas.Responses.Name) {
		return nil
	}
	if files, err := archive.In(st.Folder.Parquet()).Files(); err != nil || len(files) == 0 {
		return cmp.Or(err, s.exec("CREATE TEMP TABLE responses ("+schemas.Definitions(schemas.Responses.Columns)+")"))
	}
	return s.exec("CREATE TEMP VIEW " + parquetView(schemas.Responses, st.Folder.Parquet()))
}

// Close frees the result.
func (r *Result) Close() error { return r.store.exec("DROP TABLE " + r.table) }

const resultPageRows = 8192

// rowNumber ends each row of a result. OFFSET would read all rows before a page,
// and the result may have a column of its own named rowid.
const rowNumber = `"sorsa-etl row"`

func (r *Result) page(selectList string, from int64) string {
	return fmt.Sprintf("SELECT %s FROM %s WHERE %s BETWEEN %d AND %d", selectList, r.table, rowNumber, from+1, from+resultPageRows)
}

// Pages yields the result in pieces, at least one. Each is closed afterwards.
func (r *Result) Pages(ctx context.Context) iter.Seq2[*sql.Rows, error] {
	return func(yield func(*sql.Rows, error) bool) {
		for from := int64(0); from == 0 || from < r.rows; from += resultPageRows {
			rows, err := r.store.db.QueryContext(ctx, r.page("* EXCLUDE ("+rowNumber+")", from))
			if err != nil {
				yield(nil, explainQuery(ctx, err))
				return
			}
			more := yield(rows, nil)
			if err := errors.Join(rows.Err(), rows.Close()); more && err != nil {
				yield(nil, explainQuery(ctx, err))
				return
			}
			if !more {
				return
			}
		}
	}
}

// EachText calls each with the text of one column in every row. NULL is "".
func (r *Result) EachText(ctx context.Context, column string, each func(string) error) error {
	return r.store.with(ctx, catalog, func(s *session) error {
		for from := int64(0); from < r.rows; from += resultPageRows {
			rows, err := s.query(r.page(schemas.Identifier(column)+"::VARCHAR", from))
			if err != nil {
				return err
			}
			for _, row := range rows {
				if err := each(row[0].Text); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
