package output

import (
	"database/sql"
	"fmt"
	"math"
	"strings"
)

// result steps through a query's rows, reusing one slice for their values.
type result struct {
	rows    *sql.Rows
	columns []field
	values  []any
	dests   []any
	failure error

	nextPage func() (*sql.Rows, error, bool)
}

func newResult(nextPage func() (*sql.Rows, error, bool)) (*result, error) {
	rows, err, _ := nextPage()
	if err != nil {
		return nil, err
	}
	types, err := rows.ColumnTypes()
	if err != nil {
		return nil, fmt.Errorf("read the result's columns: %w", err)
	}
	r := &result{rows: rows, nextPage: nextPage, values: make([]any, len(types))}
	for i, t := range types {
		if strings.Contains(t.DatabaseTypeName(), `STRUCT("" `) { // the driver fails on these, without saying where
			return nil, fmt.Errorf("column %q holds a row without field names: write it as {name: value}, or cast it with ::VARCHAR", t.Name())
		}
		r.columns = append(r.columns, newField(t.Name(), parseShape(t.DatabaseTypeName())))
		r.dests = append(r.dests, &r.values[i])
	}
	return r, nil
}

// next loads the next row into values. Once it returns false, err says whether that was the end.
func (r *result) next() bool {
	for !r.rows.Next() {
		if r.failure = r.rows.Err(); r.failure != nil {
			return false
		}
		var more bool
		if r.rows, r.failure, more = r.nextPage(); !more || r.failure != nil {
			return false
		}
	}
	if r.failure = r.rows.Scan(r.dests...); r.failure != nil {
		return false
	}
	for i, c := range r.columns {
		if c.shape.mayHoldJSON && lostDigits(r.values[i], c.shape) {
			r.failure = fmt.Errorf("column %q holds JSON with a number too long to print exactly: cast it with ::VARCHAR", c.name)
			return false
		}
	}
	return true
}

func (r *result) err() error {
	if r.failure != nil {
		return fmt.Errorf("read the result: %w", r.failure)
	}
	return nil
}

// lostDigits finds an id that was rounded on its way here: the driver decodes JSON numbers as floats.
func lostDigits(v any, s *shape) bool {
	if f, ok := v.(float64); ok {
		return s.mayHoldJSON && math.Abs(f) >= maxExact && math.Abs(f) <= math.MaxUint64
	}
	for child := range children(v, s) {
		if lostDigits(child.value, child.shape) {
			return true
		}
	}
	return false
}
