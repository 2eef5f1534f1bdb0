// Package output prints the result of a DuckDB query as a table, CSV or JSON.
// The text in a result was written by strangers, so no format lets it act on a terminal or a spreadsheet.
package output

import (
	"bufio"
	"database/sql"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"strings"
)

// Check returns an error unless Write knows the format.
func Check(format string) error {
	switch format {
	case "table", "csv", "json":
		return nil
	}
	return fmt.Errorf("unknown format %q: use table, csv or json", format)
}

// Options say how to print.
type Options struct {
	Format string
	// Exact turns off the guards of a CSV file.
	Exact bool
	// Width is that of the terminal, or 0 if the output goes elsewhere.
	Width int
}

// Write prints rows, and returns how many cells of a CSV it changed to guard them.
// CSV and JSON stream; a table stops after TableRows rows.
// The result comes in one or more pages, which their producer closes.
func Write(w io.Writer, options Options, pages iter.Seq2[*sql.Rows, error]) (guarded int64, err error) {
	if err := Check(options.Format); err != nil {
		return 0, err
	}
	nextPage, stop := iter.Pull2(pages)
	defer stop()
	res, err := newResult(nextPage)
	if err != nil {
		return 0, err
	}
	out := bufio.NewWriterSize(w, 64<<10)
	switch options.Format {
	case "csv":
		guarded, err = writeCSV(out, res, options)
	case "json":
		err = writeJSON(out, res)
	default:
		err = writeTable(out, res, options.Width)
	}
	if err != nil {
		return guarded, err
	}
	return guarded, out.Flush()
}

// result steps through a query's rows, reusing one slice for their values.
type result struct {
	rows    *sql.Rows
	columns []field
	values  []any
	dests   []any
	err     error

	nextPage func() (*sql.Rows, error, bool)
}

func newResult(nextPage func() (*sql.Rows, error, bool)) (*result, error) {
	rows, err, _ := nextPage() //nolint:rowserrcheck // next checks it.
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
	more, err := r.scan()
	if err != nil {
		r.err = fmt.Errorf("read the result: %w", err)
	}
	return more
}

func (r *result) scan() (more bool, err error) {
	for !r.rows.Next() {
		if err := r.rows.Err(); err != nil {
			return false, err
		}
		r.rows, err, more = r.nextPage() //nolint:rowserrcheck // This loop checks it when the page ends.
		if !more || err != nil {
			return false, err
		}
	}
	if err := r.rows.Scan(r.dests...); err != nil {
		return false, err
	}
	for i, c := range r.columns {
		if c.shape.mayHoldJSON && lostDigits(r.values[i], c.shape) {
			return false, fmt.Errorf("column %q holds JSON with a number too long to print exactly: cast it with ::VARCHAR", c.name)
		}
	}
	return true, nil
}

// lostDigits finds an id that was rounded on its way here: the driver decodes JSON numbers as floats.
func lostDigits(v any, s *shape) bool {
	if f, ok := v.(float64); ok {
		return s.mayHoldJSON && math.Abs(f) >= maxExact && math.Abs(f) <= math.MaxUint64
	}
	return slices.ContainsFunc(children(v, s), func(c child) bool { return lostDigits(c.value, c.shape) })
}
