package targets

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// request is what the caller wants from a list.
type request struct {
	typ    Type
	column string
}

// layout says where in a list's rows the targets are.
type layout struct {
	request
	header  row   // line 0 if there is none
	columns []int // all that could be meant; they have to agree
	across  bool  // the list is one row, and each cell is a target
}

// plan works out the layout from a list's first rows.
func (req request) plan(head []row) (*layout, error) {
	l := &layout{request: req}
	at := req.namedHeader(head)
	if at < 0 && req.typ != Query {
		at = req.unnamedHeader(head)
	}
	data := head[at+1:]
	if at >= 0 {
		l.header = alignHeader(head[at], data)
	}
	if at < 0 && req.isRowOfTargets(data) {
		l.across = true
		return l, nil
	}
	columns, err := req.chooseColumns(l.header, data)
	if err != nil {
		return nil, err
	}
	l.columns = columns
	return l, nil
}

// alignHeader allows for R, which writes row numbers without a header above them.
func alignHeader(header row, data []row) row {
	longer := count(data, func(r row) bool { return len(r.cells) == len(header.cells)+1 })
	if longer > 0 && longer == len(data) && isSerial(data, 0) {
		header.cells = append([]string{""}, header.cells...)
	}
	return header
}

// isRowOfTargets recognises "a, b, c": a single row whose cells all have the same form.
func (req request) isRowOfTargets(data []row) bool {
	if req.column != "" || len(data) != 1 || data[0].filled() < 2 {
		return false
	}
	var f forms
	for _, cell := range data[0].cells {
		f[req.form(cell)]++
	}
	return slices.Contains(f[formNumber:], f.filled()) || f[formInvalid] == 0 && f.valid() > 2 && f[formNumber] == 0
}

var (
	errHeaderWord  = errors.New("looks like a column's name: write it with @ if it is an account")
	errAboveHeader = errors.New("is above the header: move it down, or start the line with # if it is a title")
	errMaybeHeader = errors.New("could be a header or a handle: name it with --column, or write it with @")
	errExtraCells  = errors.New("is in a row with more cells than the header: put quotes around text that holds the delimiter")
)

// take gives the collector whatever one row holds.
func (l *layout) take(r row, c *collector) error {
	switch {
	case r.blank() || r.comment(l.typ):
		return nil
	case l.across:
		return l.takeAcross(r, c)
	case r.line <= l.header.line:
		l.reportAmbiguousHeading(r, c)
		return nil
	case l.repeatsHeader(r) || l.commentedOut(r):
		return nil
	case l.shifted(r):
		c.reject(r.line, r.cell(l.columns[0]), errExtraCells)
		return nil
	}
	cell, err := l.pick(r)
	if err != nil {
		return err
	}
	return l.takeCell(r, cell, c)
}

// reportAmbiguousHeading reports a title or a header that could also be a target, so that no target is dropped without a message.
func (l *layout) reportAmbiguousHeading(r row, c *collector) {
	column := l.columns[0]
	if r.line < l.header.line && l.couldBeData(r, l.header, column) {
		c.reject(r.line, r.cell(column), errAboveHeader)
	} else if r.line == l.header.line && l.doubtfulHeader(l.header, column) {
		c.reject(r.line, r.cell(column), errMaybeHeader)
	}
}

func (l *layout) takeAcross(r row, c *collector) error {
	for _, cell := range r.cells {
		if isFilled(cell) {
			if err := l.takeCell(r, cell, c); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *layout) takeCell(r row, cell string, c *collector) error {
	text := tidy(l.typ, cell)
	if isMissing(text) && (l.typ != Query || len(r.cells) > 1) {
		c.report.Empty++
		return nil
	}
	target, err := parse(l.typ, text)
	if errors.Is(err, errCommas) && l.header.line > 0 { // a cell under a header holds one value
		target, err = parseID(strings.ReplaceAll(text, ",", ""))
	}
	if err == nil && !isDigits(target) && isHeaderWord(l.typ, text) {
		err = errHeaderWord
	}
	if err != nil {
		c.reject(r.line, text, err)
		return nil
	}
	return c.add(target)
}

// repeatsHeader recognises the second header of two files that were joined.
func (l *layout) repeatsHeader(r row) bool {
	return l.header.line > 0 && slices.EqualFunc(r.cells, l.header.cells, func(a, b string) bool {
		return strings.TrimPrefix(a, "\ufeff") == b
	})
}

// commentedOut reports whether a target in the first column has a # before it.
func (l *layout) commentedOut(r row) bool {
	return l.typ != Query && l.columns[0] == 0 && strings.HasPrefix(r.cell(0), "#") && !isMissing(r.cell(0))
}

// shifted reports whether an unquoted delimiter may have pushed another value into the column.
func (l *layout) shifted(r row) bool {
	width := len(l.header.cells)
	if width < 2 || len(r.cells) <= width || !slices.ContainsFunc(r.cells[width:], isFilled) {
		return false
	}
	return l.typ == Query || l.columns[0] > 0 && l.form(r.cell(l.columns[0])) != formEvident
}

// pick returns the row's cell, or an error if the columns that could be meant disagree.
// An id and a handle cannot be compared, so they pass as long as the preferred column has a value.
func (l *layout) pick(r row) (string, error) {
	cell := r.cell(l.columns[0])
	if len(l.columns) == 1 {
		return cell, nil
	}
	chosen := l.target(cell)
	for _, column := range l.columns[1:] {
		other := l.target(r.cell(column))
		switch {
		case other == "" || other == chosen:
		case chosen == "" && l.fillsGap(r.cell(column), column):
			cell, chosen = r.cell(column), other
		case chosen == "" || isDigits(chosen) == isDigits(other):
			return "", fmt.Errorf("columns %s could each be meant, and differ on line %d: choose one with --column",
				listColumns(l.header, slices.Sorted(slices.Values(l.columns))), r.line)
		}
	}
	return cell, nil
}

// fillsGap reports whether a second column may fill a gap in the first: it has to be evidently a target,
// or be named as one.
func (l *layout) fillsGap(cell string, column int) bool {
	f := l.form(cell)
	return f == formEvident || f == formWord && nameOf(l.typ, l.header.cell(column)) == exactName
}

// target returns a cell's canonical form, or "" if it has none.
func (l *layout) target(cell string) string {
	text := tidy(l.typ, cell)
	if isMissing(text) {
		return ""
	}
	target, _ := parse(l.typ, text)
	return target
}
