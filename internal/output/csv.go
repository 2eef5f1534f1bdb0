package output

import (
	"bufio"
	"cmp"
	"strings"
	"unicode"
)

// writeCSV prints a header and the rows. It does its own quoting because encoding/csv cannot tell NULL from
// an empty text, and leaves bare the semicolons on which many spreadsheets would start a new cell.
func writeCSV(out *bufio.Writer, res *result, options Options) (guarded int64, err error) {
	cells := &csvCells{Options: options}
	var line []byte
	writeRow := func(values []any) error {
		line = line[:0]
		for i, v := range values {
			if i > 0 {
				line = append(line, ',')
			}
			line = cells.append(line, v, res.columns[i].shape)
		}
		line = append(line, '\n')
		_, err := out.Write(line)
		return err
	}
	header := make([]any, len(res.columns))
	for i, c := range res.columns {
		header[i] = c.name
	}
	err = writeRow(header)
	for err == nil && res.next() {
		err = writeRow(res.values)
	}
	return cells.guarded, cmp.Or(err, res.err)
}

// csvCells writes cells, and counts those that it guards.
type csvCells struct {
	Options
	guarded int64
}

func (c *csvCells) append(b []byte, v any, s *shape) []byte {
	b, isNumber := appendNumber(b, v)
	if isNumber || v == nil {
		return b
	}
	cell := text(v, s)
	if !c.Exact {
		cell = c.guard(cell)
	}
	if c.Width > 0 {
		cell = Clean(cell)
	}
	if cell != "" && !strings.ContainsAny(cell, "\",;\t\n\r") {
		return append(b, cell...)
	}
	b = append(b, '"')
	b = append(b, strings.ReplaceAll(cell, `"`, `""`)...)
	return append(b, '"')
}

func (c *csvCells) guard(cell string) string {
	safe := escape(cell, unsafeInFile)
	if isFormula(safe) {
		safe = "'" + safe
	}
	if safe != cell {
		c.guarded++
	}
	return safe
}

// unsafeInFile keeps line breaks and tabs, which quotes make safe. A file may still be piped to a terminal.
func unsafeInFile(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\r' && r != '\t'
}
