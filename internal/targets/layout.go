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
	header      row   // line 0 if there is none
	columns     []int // all that could be meant; they have to agree
	width       int   // how many cells a row should have, where that is known
	ofHandles   []int // those in which digits are a handle
	across      bool  // each cell is a target
	dated       bool  // a date at the end of a query is another column
	shortDateAt int   // where a column of short dates starts, or 0

	texts []string // reused from cell to cell
}

// plan works out the layout from a list's first rows.
func (req request) plan(head []row) (*layout, error) {
	l := &layout{request: req}
	at := req.namedHeader(head)
	if at < 0 && req.typ == Query {
		at = req.keywordHeader(head)
	} else if at < 0 {
		at = req.unnamedHeader(head)
	}
	data := head[at+1:]
	if at >= 0 {
		l.header = alignHeader(head[at], data)
	}
	if at < 0 && req.areAllTargets(data) {
		l.across = true
		return l, nil
	}
	columns, err := req.chooseColumns(l.header, data)
	if err != nil {
		return nil, err
	}
	l.columns, l.width = columns, len(l.header.cells)
	if req.typ == Query && l.width < 2 && req.column == "" {
		l.width, _ = usualLength(data, func(r row) int { return len(r.cells) })
	}
	l.ofHandles = slices.DeleteFunc(slices.Clone(columns), func(column int) bool { return !NamesHandles(req.typ, l.header.cell(column)) })
	if req.typ == Query && len(usedColumns(l.header, data)) == 1 {
		l.dated, err = hasDateColumn(data)
		l.shortDateAt = shortDateColumn(data)
	}
	return l, err
}

// alignHeader allows for R, which writes row numbers without a header above them.
func alignHeader(header row, data []row) row {
	longer := count(data, func(r row) bool { return len(r.cells) == len(header.cells)+1 })
	if longer > 0 && longer == len(data) && isSerial(data, 0) {
		header.cells = append([]string{""}, header.cells...)
	}
	return header
}

// areAllTargets recognises "a, b, c": a single row whose cells all have the same form. Several rows could be
// a table, unless most differ in length and no cell is a bare word.
func (req request) areAllTargets(data []row) bool {
	if req.column != "" || req.typ == Query || !slices.ContainsFunc(data, func(r row) bool { return r.filled() > 1 }) {
		return false
	}
	var f forms
	for _, r := range data {
		for _, cell := range r.cells {
			f[req.form(cell)]++
		}
	}
	if len(data) > 1 {
		_, rows := usualLength(data, row.filled)
		return 2*rows <= len(data) && (f[formNumber] == f.filled() || f[formEvident] == f.filled())
	}
	return slices.Contains(f[formNumber:], f.filled()) || f[formInvalid] == 0 && f.valid() > 2 && f[formNumber] == 0
}

var (
	errHeaderWord  = errors.New("looks like a column's name: write it with @ if it is an account")
	errAboveHeader = errors.New("is above the header: move it down, or start the line with # if it is a title")
	errMaybeHeader = errors.New("could be a header or a handle: name it with --column, or write it with @")
	errMaybeQuery  = errors.New("could be a header or a query: name it with --column, or head the column with the word query")
	errTotals      = errors.New("looks like a row of totals: delete it, or write an account with @ and a query in brackets")
	errExtraCells  = errors.New("is in a row with more cells than the table has columns: put quotes around text that holds the delimiter")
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
	case r.holdsTotals(l.columns[0]):
		c.reject(r.line, r.cell(l.columns[0]), errTotals)
		return nil
	case l.shifted(r):
		c.reject(r.line, r.cell(l.columns[0]), errExtraCells)
		return nil
	}
	column, err := l.pick(r)
	if err != nil {
		return err
	}
	return l.takeCell(r, column, c)
}

// reportAmbiguousHeading reports a title or a header that could also be a target, so that no target is dropped without a message.
func (l *layout) reportAmbiguousHeading(r row, c *collector) {
	column := l.columns[0]
	if r.line < l.header.line && l.couldBeData(r, l.header, column) {
		c.reject(r.line, r.cell(column), errAboveHeader)
	} else if r.line == l.header.line && l.doubtfulHeader(l.header, column) {
		fault := errMaybeHeader
		if l.typ == Query {
			fault = errMaybeQuery
		}
		c.reject(r.line, r.cell(column), fault)
	}
}

func (l *layout) takeAcross(r row, c *collector) error {
	for column, cell := range r.cells {
		if isFilled(cell) {
			if err := l.takeCell(r, column, c); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *layout) takeCell(r row, column int, c *collector) error {
	text := tidy(l.typ, r.cell(column))
	if l.dated {
		text = withoutDate(text)
	} else if l.shortDateAt > 0 {
		text = withoutShortDate(text, l.shortDateAt)
	}
	if text == "" || isMissing(text) && (l.typ != Query || len(r.cells) > 1) {
		c.report.Empty++
		return nil
	}
	for _, part := range l.parts(text, column) {
		if err := l.takeTarget(r, part, c); err != nil {
			return err
		}
	}
	return nil
}

// parts returns the text of each target in a tidy cell. It is valid until the next call.
func (l *layout) parts(text string, column int) []string {
	l.texts = append(l.texts[:0], text)
	if !isDigits(text) && l.singleForm(text) == formInvalid {
		if several := l.several(text, l.header.line > 0); several != nil {
			l.texts = several
		}
	}
	for i, part := range l.texts {
		if slices.Contains(l.ofHandles, column) {
			part = AsHandle(part)
		}
		l.texts[i] = tidy(l.typ, part)
	}
	return l.texts
}

func (l *layout) takeTarget(r row, text string, c *collector) error {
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
	if l.width < 2 || len(r.cells) <= l.width || !slices.ContainsFunc(r.cells[l.width:], isFilled) {
		return false
	}
	return l.typ == Query || l.columns[0] > 0 && l.form(r.cell(l.columns[0])) != formEvident
}

// pick returns the row's column, or an error if the columns that could be meant disagree.
// An id and a handle cannot be compared, so they pass as long as the preferred column has a value.
func (l *layout) pick(r row) (int, error) {
	picked := l.columns[0]
	if len(l.columns) == 1 {
		return picked, nil
	}
	chosen := l.target(r, picked)
	for _, column := range l.columns[1:] {
		other := l.target(r, column)
		switch {
		case other == "" || other == chosen:
		case chosen == "" && l.fillsGap(r.cell(column), column):
			picked, chosen = column, other
		case chosen == "" || isDigits(chosen[:1]) == isDigits(other[:1]) || l.typ != Account:
			return 0, fmt.Errorf("columns %s could each be meant, and differ on line %d: choose one with --column",
				listColumns(l.header, slices.Sorted(slices.Values(l.columns))), r.line)
		}
	}
	return picked, nil
}

// fillsGap reports whether a second column may fill a gap in the first: it has to be evidently a target,
// or be named as one.
func (l *layout) fillsGap(cell string, column int) bool {
	f := l.form(cell)
	return f == formEvident || f == formWord && nameOf(l.typ, l.header.cell(column)) == exactName
}

// target returns the canonical form of what a cell holds, or "" if it has none.
func (l *layout) target(r row, column int) string {
	text := tidy(l.typ, r.cell(column))
	if isMissing(text) {
		return ""
	}
	var found []string
	for _, part := range l.parts(text, column) {
		if target, err := parse(l.typ, part); err == nil {
			found = append(found, target)
		}
	}
	return strings.Join(found, " ")
}
