package output

import (
	"bufio"
	"cmp"
	"strings"
	"unicode"
)

// writeCSV prints a header and the rows. It does its own quoting because encoding/csv cannot tell NULL from
// an empty text, and leaves bare the semicolons on which many spreadsheets would start a new cell.
func writeCSV(out *bufio.Writer, res *result, terminal bool) error {
	unsafe := unsafeInFile
	if terminal {
		unsafe = actsOnTerminal
	}
	var line []byte
	writeRow := func(values []any) error {
		line = line[:0]
		for i, v := range values {
			if i > 0 {
				line = append(line, ',')
			}
			line = appendCell(line, v, res.columns[i].shape, unsafe)
		}
		line = append(line, '\n')
		_, err := out.Write(line)
		return err
	}
	header := make([]any, len(res.columns))
	for i, c := range res.columns {
		header[i] = c.name
	}
	err := writeRow(header)
	for err == nil && res.next() {
		err = writeRow(res.values)
	}
	return cmp.Or(err, res.err)
}

// unsafeInFile keeps line feeds and tabs, which quotes make safe. A file may still be piped to a terminal.
func unsafeInFile(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t'
}

func appendCell(b []byte, v any, s *shape, unsafe func(rune) bool) []byte {
	b, isNumber := appendNumber(b, v)
	if isNumber || v == nil {
		return b
	}
	cell := escape(text(v, s), unsafe)
	if isFormula(cell) {
		cell = "'" + cell
	}
	if cell != "" && !strings.ContainsAny(cell, "\",;\t\n") {
		return append(b, cell...)
	}
	b = append(b, '"')
	b = append(b, strings.ReplaceAll(cell, `"`, `""`)...)
	return append(b, '"')
}

// isFormula reports whether a spreadsheet would evaluate the cell. A negative number is only a number.
func isFormula(cell string) bool {
	cell = strings.TrimSpace(cell)
	if size, ok := strings.CutPrefix(cell, "-"); ok {
		return size == "" || strings.Trim(size, "0123456789.") != ""
	}
	for _, first := range cell {
		return strings.ContainsRune("=+@＝＋－＠", first)
	}
	return false
}
