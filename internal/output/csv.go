package output

import (
	"bytes"
	"unicode"
)

// csvFormat does its own quoting, because encoding/csv cannot tell NULL from an empty
// text, and leaves bare the semicolons on which many spreadsheets would start a new cell.
type csvFormat struct {
	Options
	columns []field
}

func (f csvFormat) head(p *part) {
	names := make([]any, len(f.columns))
	for i, c := range f.columns {
		names[i] = c.name
	}
	f.row(p, names, 0)
}

func (csvFormat) tail(*part, int64) {}

func (f csvFormat) row(p *part, values []any, _ int64) {
	for i, v := range values {
		if i > 0 {
			p.text = append(p.text, ',')
		}
		if v != nil {
			f.cell(p, v, f.columns[i].shape)
		}
	}
	p.text = append(p.text, '\n')
}

// What a byte of a cell can call for.
const (
	needsQuotes = 1 << iota
	mayNeedEscape
)

var needsOfByte = func() (needs [256]byte) {
	for r := range rune(len(needs)) {
		if unsafeInFile(r) {
			needs[string(r)[0]] |= mayNeedEscape
		}
	}
	for _, c := range "\",;\t\n\r" {
		needs[c] |= needsQuotes
	}
	return needs
}()

func needsOf(cell []byte) (needs byte) {
	for _, c := range cell {
		needs |= needsOfByte[c]
	}
	return needs
}

func (f csvFormat) cell(p *part, v any, s *shape) {
	if text, isNumber := appendNumber(p.text, v); isNumber {
		p.text = text
		return
	}
	p.cell = appendText(p.cell[:0], v, s)
	cell, needs := p.cell, needsOf(p.cell)
	if !f.Exact && (needs&mayNeedEscape != 0 || startsLikeFormula(cell)) {
		cell = []byte(p.guard(string(cell)))
	}
	if f.Width > 0 {
		cell = []byte(Clean(string(cell)))
		needs = needsOf(cell)
	}
	if len(cell) > 0 && needs&needsQuotes == 0 {
		p.text = append(p.text, cell...)
		return
	}
	p.text = append(p.text, '"')
	for at := bytes.IndexByte(cell, '"'); at >= 0; at = bytes.IndexByte(cell, '"') {
		p.text, cell = append(append(p.text, cell[:at+1]...), '"'), cell[at+1:]
	}
	p.text = append(append(p.text, cell...), '"')
}

func (p *part) guard(cell string) string {
	safe := escape(cell, unsafeInFile)
	if isFormula(safe) {
		safe = "'" + safe
	}
	if safe != cell {
		p.guarded++
	}
	return safe
}

// unsafeInFile keeps line breaks and tabs, which quotes make safe. A file may still be piped to a terminal.
func unsafeInFile(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\r' && r != '\t'
}
