package load

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/duckdb/duckdb-go/v2"

	"sorsa-etl/schemas"
)

// session is one connection. Only one goroutine uses it at a time.
type session struct {
	// ctx interrupts the session's statements. A session that writes has one
	// that never ends, so that a commit is always seen through.
	ctx  context.Context
	conn *sql.Conn
}

func (e *engine) session(ctx context.Context, catalog string) (*session, error) {
	conn, err := e.db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	s := &session{ctx, conn}
	if err := s.exec("USE " + catalog); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *session) close() error { return s.conn.Close() }

func (s *session) exec(statements string, args ...any) error {
	_, err := s.conn.ExecContext(s.ctx, statements, args...)
	return err
}

// transact runs work in one transaction, and rolls it back if work fails.
func (s *session) transact(work func() error) error {
	if err := s.exec("BEGIN"); err != nil {
		return err
	}
	if err := work(); err != nil {
		// A fatal error has already ended the transaction.
		_ = s.exec("ROLLBACK")
		return err
	}
	return s.exec("COMMIT")
}

// each calls use for every row of a result whose columns are all scalars. The
// row is valid until the next.
func (s *session) each(query string, use func(schemas.Row), args ...any) error {
	result, err := s.conn.QueryContext(s.ctx, query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = result.Close() }()
	names, err := result.Columns()
	if err != nil {
		return err
	}
	row, into := make(schemas.Row, len(names)), make([]any, len(names))
	for i := range row {
		into[i] = (*cellScanner)(&row[i])
	}
	for result.Next() {
		if err := result.Scan(into...); err != nil {
			return err
		}
		use(row)
	}
	return result.Err()
}

// query returns every row of a result whose columns are all scalars.
func (s *session) query(query string, args ...any) (rows []schemas.Row, err error) {
	err = s.each(query, func(row schemas.Row) { rows = append(rows, slices.Clone(row)) }, args...)
	return rows, err
}

// queryRow returns the first row of a query that always has one.
func (s *session) queryRow(query string, args ...any) (schemas.Row, error) {
	rows, err := s.query(query, args...)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, sql.ErrNoRows
	}
	return rows[0], nil
}

// number returns the one integer that a query gives.
func (s *session) number(query string, args ...any) (int64, error) {
	row, err := s.queryRow(query, args...)
	if err != nil {
		return 0, err
	}
	return row[0].Int, nil
}

type cellScanner schemas.Cell

func (c *cellScanner) Scan(value any) error {
	switch value := value.(type) {
	case nil:
		*c = cellScanner{}
	case int64:
		*c = cellScanner(schemas.Int(value))
	case string:
		*c = cellScanner(schemas.Text(value))
	case bool:
		*c = cellScanner(schemas.Bool(value))
	case float64:
		*c = cellScanner(schemas.Float(value))
	case time.Time:
		*c = cellScanner(schemas.Time(value))
	default:
		return fmt.Errorf("a cell cannot hold a %T", value)
	}
	return nil
}

// asCells is the select list that reads columns in the form that cells have.
func asCells(columns []schemas.Column) string {
	list := make([]string, len(columns))
	for i, c := range columns {
		list[i] = schemas.Identifier(c.Name)
		if c.Storage == schemas.AsJSON {
			list[i] = "to_json(" + list[i] + ")::VARCHAR"
		}
	}
	return strings.Join(list, ", ")
}

// insert appends rows to a table that has these columns.
func (s *session) insert(table string, columns []schemas.Column, rows iter.Seq[schemas.Row]) error {
	types := make([]duckdb.TypeInfo, len(columns))
	list := make([]string, len(columns))
	for i, c := range columns {
		var err error
		if types[i], err = duckdb.NewTypeInfo(appendedTypes[c.Storage]); err != nil {
			return err
		}
		list[i] = schemas.Identifier(c.Name)
		if c.Storage == schemas.AsJSON {
			list[i] = fromJSON(list[i], c.Type)
		}
	}
	statement := fmt.Sprintf("INSERT INTO %s SELECT %s FROM appended", table, strings.Join(list, ", "))
	return s.conn.Raw(func(conn any) error {
		appender, err := duckdb.NewQueryAppender(conn.(driver.Conn), statement, "appended", types, schemas.Names(columns))
		if err != nil {
			return err
		}
		values := make([]driver.Value, len(columns))
		for row := range rows {
			for i := range values {
				values[i] = driverValue(columns[i].Storage, row[i])
			}
			if err = appender.AppendRow(values...); err != nil {
				break
			}
		}
		// Most failures show only when Close flushes.
		return errors.Join(err, appender.Close())
	})
}

// fromJSON is the SQL that turns a cell's JSON into a list or struct. Most lists
// are empty, and need no parser.
func fromJSON(column string, of arrow.DataType) string {
	parsed := fmt.Sprintf("from_json(%s, %s)", column, schemas.Literal(strconv.Quote(schemas.SQLType(of))))
	if list, ok := of.(*arrow.ListType); ok && list.Elem().ID() != arrow.STRUCT {
		return fmt.Sprintf("if(%s = '[]', [], %s)", column, parsed)
	}
	return parsed
}

var appendedTypes = map[schemas.Storage]duckdb.Type{
	schemas.AsInt:   duckdb.TYPE_BIGINT,
	schemas.AsFloat: duckdb.TYPE_DOUBLE,
	schemas.AsBool:  duckdb.TYPE_BOOLEAN,
	schemas.AsTime:  duckdb.TYPE_TIMESTAMP_TZ,
	schemas.AsText:  duckdb.TYPE_VARCHAR,
	schemas.AsJSON:  duckdb.TYPE_VARCHAR,
}

func driverValue(storage schemas.Storage, cell schemas.Cell) driver.Value {
	switch {
	case !cell.Known:
		return nil
	case storage == schemas.AsInt:
		return cell.Int
	case storage == schemas.AsFloat:
		return cell.Float()
	case storage == schemas.AsBool:
		return cell.Bool()
	case storage == schemas.AsTime:
		return cell.Time()
	default:
		return cell.Text
	}
}

// stage puts rows into a temporary table of this session, to join against.
func (s *session) stage(name string, columns []schemas.Column, rows iter.Seq[schemas.Row]) error {
	if err := s.exec(fmt.Sprintf("CREATE OR REPLACE TEMP TABLE %s (%s)", name, schemas.Definitions(columns))); err != nil {
		return err
	}
	return s.insert(name, columns, rows)
}

// matching stages keys, and returns the FROM clause for the rows of table that
// have one of them in its leading columns.
func (s *session) matching(table *schemas.Table, keyLen int, keys iter.Seq[schemas.Row]) (string, error) {
	columns := table.Columns[:keyLen]
	// The filter drops nothing. Without one, DuckDB builds no Bloom filter from the
	// keys, and decodes every row of the table.
	from := fmt.Sprintf(" FROM %[1]s SEMI JOIN (FROM wanted_keys WHERE hash(%[2]s) >= 0) USING (%[2]s)", table.Name, schemas.Identifiers(schemas.Names(columns)))
	return from, s.stage("wanted_keys", columns, keys)
}

// rows returns the rows of table whose leading columns equal one of keys.
func (s *session) rows(table *schemas.Table, keys []schemas.Row) ([]schemas.Row, error) {
	from, err := s.matching(table, len(keys[0]), slices.Values(keys))
	if err != nil {
		return nil, err
	}
	return s.query("SELECT " + asCells(table.Columns) + from)
}
