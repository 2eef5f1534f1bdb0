// Package output prints the result of a DuckDB query as a table, CSV or JSON.
// The text in a result was written by strangers, so no format lets it act on a terminal or a spreadsheet.
package output

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"sorsa-etl/load/duck"
)

// Check returns an error unless a Printer knows the format.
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
	// OnlyWhole prints nothing until the query has ended.
	OnlyWhole bool
}

// format writes the pieces of a result.
type format interface {
	head(*part)
	// row also gets the row's position, from 0.
	row(p *part, values []any, position int64)
	tail(p *part, rows int64)
}

// part is the text of some rows.
type part struct {
	text []byte
	// cell is reused from one to the next.
	cell    []byte
	guarded int64
}

// Printer prints one result. It is a duck.Receiver.
type Printer struct {
	ctx     context.Context
	options Options
	spool   *spool

	columns []field
	format  format
	// parts has one for each goroutine that formats rows.
	parts         []part
	rows, guarded int64
}

// NewPrinter returns a printer, which must be closed. The format must have passed Check.
func NewPrinter(ctx context.Context, w io.Writer, options Options) *Printer {
	return &Printer{ctx: ctx, options: options, spool: newSpool(w)}
}

// MostRows is how many rows the format can use, or 0 for all.
func (p *Printer) MostRows() int64 {
	if p.options.Format == "table" {
		// One more shows that there are more.
		return tableRows + 1
	}
	return 0
}

// Begin starts the result, or starts it over.
func (p *Printer) Begin(heading duck.Heading) error {
	p.columns, p.rows, p.guarded = nil, 0, 0
	for _, c := range heading.Columns {
		if strings.Contains(c.Type, `STRUCT("" `) { // the driver fails on these, without saying where
			return fmt.Errorf("column %q holds a row without field names: write it as {name: value}, or cast it with ::VARCHAR", c.Name)
		}
		p.columns = append(p.columns, newField(c.Name, parseShape(c.Type)))
	}
	p.parts = make([]part, runtime.GOMAXPROCS(0))
	switch p.options.Format {
	case "csv":
		p.format = csvFormat{p.options, p.columns}
	case "json":
		p.format = newJSONFormat(p.columns)
	default:
		// A table collects its rows, so they must come in order.
		p.format, p.parts = newGrid(p.columns, p.options.Width), p.parts[:1]
	}
	p.spool.startOver(heading.Repeatable && !p.options.OnlyWhole)
	p.format.head(&p.parts[0])
	return p.flush()
}

// minPartRows keeps the few rows that a filter leaves from being shared out.
const minPartRows = 128

// Rows formats a chunk on all cores.
func (p *Printer) Rows(chunk duck.Chunk) error {
	var formatting errgroup.Group
	n := min(len(p.parts), 1+chunk.Len/minPartRows)
	for i := range n {
		formatting.Go(func() error { return p.formatRows(&p.parts[i], chunk, i*chunk.Len/n, (i+1)*chunk.Len/n) })
	}
	err := formatting.Wait()
	p.rows += int64(chunk.Len)
	return cmp.Or(err, p.flush())
}

func (p *Printer) formatRows(into *part, chunk duck.Chunk, from, to int) (err error) {
	// Parts lie side by side in memory, and cores that wrote to them would slow each other.
	own, values := *into, make([]any, len(p.columns))
	for row := from; row < to; row++ {
		for i, c := range p.columns {
			values[i], err = chunk.Value(i, row)
			if err != nil {
				return fmt.Errorf("read the result: %w", err)
			}
			if c.shape.mayHoldJSON && lostDigits(values[i], c.shape) {
				return fmt.Errorf("column %q holds JSON with a number too long to print exactly: cast it with ::VARCHAR", c.name)
			}
		}
		p.format.row(&own, values, p.rows+int64(row))
	}
	*into = own
	return nil
}

func (p *Printer) flush() error {
	texts := make([][]byte, len(p.parts))
	for i := range p.parts {
		part := &p.parts[i]
		texts[i], p.guarded = part.text, p.guarded+part.guarded
		part.text, part.guarded = part.text[:0], 0
	}
	return p.spool.add(p.ctx, bytes.Join(texts, nil))
}

// Close prints the rest, unless the query has failed with err. It returns how many
// cells of a CSV it changed to guard them.
func (p *Printer) Close(err error) (guarded int64, _ error) {
	if err == nil {
		p.format.tail(&p.parts[0], p.rows)
		err = p.flush()
	}
	return p.guarded, p.spool.close(p.ctx, err)
}

// lostDigits finds an id that was rounded on its way here: the driver decodes JSON numbers as floats.
func lostDigits(v any, s *shape) bool {
	switch v := v.(type) {
	case nil, string:
		return false
	case float64:
		return s.mayHoldJSON && math.Abs(v) >= maxExact && math.Abs(v) <= math.MaxUint64
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return lostDigits(item, s.item()) })
	}
	return slices.ContainsFunc(members(v, s), func(m member) bool { return lostDigits(m.value, m.shape) })
}
