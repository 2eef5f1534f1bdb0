package targets

import (
	"slices"
	"strings"
)

// maxTitleRows is how far down a header is looked for.
const maxTitleRows = 20

// findColumn returns the position of the cell that --column names, or -1.
func (req request) findColumn(r row) int {
	if i := slices.IndexFunc(r.cells, func(cell string) bool { return trim(cell) == trim(req.column) }); i >= 0 {
		return i
	}
	want := normalize(req.column)
	return slices.IndexFunc(r.cells, func(cell string) bool { return want != "" && normalize(cell) == want })
}

// namedHeader returns the position of the row that names the wanted column, or -1.
// A row of several cells is preferred to a row of one, since a title such as "Accounts" can look like a header.
func (req request) namedHeader(head []row) int {
	lone := -1
	for at, r := range head[:min(len(head), maxTitleRows)] {
		column := req.namedColumn(r)
		if column < 0 || !req.canBeHeader(head, at, column) {
			continue
		}
		if r.filled() > 1 {
			return at
		}
		if lone < 0 || lone == at-1 {
			lone = at
		}
	}
	if lone >= 0 && lone+1 < len(head) && head[lone+1].filled() > 1 && req.looksLikeHeader(head[lone+1:]) {
		return -1
	}
	return lone
}

func (req request) namedColumn(r row) int {
	if _, byPosition := req.position(); req.column != "" && !byPosition {
		return req.findColumn(r)
	}
	if r.filled() == 1 && req.typ != Query {
		return slices.IndexFunc(r.cells, func(cell string) bool { return isHeaderWord(req.typ, tidy(req.typ, cell)) })
	}
	for i, cell := range r.cells {
		name := nameOf(req.typ, cell)
		if name >= genericName && (req.typ != Query || !strings.ContainsAny(cell, "#@$")) {
			return i
		}
	}
	return -1
}

// canBeHeader rules out a row of data that happens to hold a header's word.
func (req request) canBeHeader(head []row, at, column int) bool {
	r := head[at]
	for _, cell := range r.cells {
		if req.form(cell) == formEvident && nameOf(req.typ, cell) < genericName {
			return false
		}
	}
	if at+1 < len(head) && r.filled() > 1 && head[at+1].cell(column) == r.cell(column) && !slices.Equal(head[at+1].cells, r.cells) {
		return false
	}
	if r.filled() > 1 && req.knownNames(r.cells) == 1 && req.isValueInColumn(head, at, column) {
		return false
	}
	above := count(head[:at], func(title row) bool { return req.couldBeData(title, r, column) })
	if req.typ == Query {
		return above == 0 && 2*count(head[at:], func(below row) bool { return len(below.cells) >= len(r.cells) }) > len(head[at:])
	}
	return above <= 1 && !slices.ContainsFunc(head[:at], func(title row) bool { return req.form(title.cell(column)) == formEvident })
}

func (req request) knownNames(cells []string) (n int) {
	for _, cell := range cells {
		if nameOf(req.typ, cell) != unknownName {
			n++
		}
	}
	return n
}

// isValueInColumn reports whether a word such as "twitter" or "user" is evidently data: it comes again
// further down, or the line above is a header with another delimiter.
func (req request) isValueInColumn(head []row, at, column int) bool {
	r := head[at]
	if at > 0 && len(head[at-1].cells) == 1 {
		names := strings.FieldsFunc(head[at-1].cell(0), func(c rune) bool { return strings.ContainsRune("\t;|,", c) })
		if len(names) == len(r.cells) && req.knownNames(names) == len(names) {
			return true
		}
	}
	return req.typ != Query && slices.ContainsFunc(head[at+1:], func(below row) bool {
		return below.cell(column) == r.cell(column) && strings.TrimPrefix(strings.Join(below.cells, ","), "\ufeff") != strings.Join(r.cells, ",")
	})
}

// couldBeData reports whether a row above the header is as full as the header, with a target in the column.
func (req request) couldBeData(r, header row, column int) bool {
	return r.filled() >= header.filled() && req.form(r.cell(column)) >= formNumber && !isHeaderWord(req.typ, r.cell(column))
}

// unnamedHeader returns the position of a header, or of a last title, in which no name is known; or -1.
func (req request) unnamedHeader(head []row) int {
	wide := 2*count(head, func(r row) bool { return r.filled() > 1 }) >= len(head)
	at := 0
	for at < min(len(head)-1, maxTitleRows) && req.isTitle(head[at], wide) {
		at++
	}
	if at < len(head) && head[at].filled() > 1 && req.looksLikeHeader(head[at:]) {
		return at
	}
	if at == 0 && len(head) > 0 && isHeaderOrHandle(req.typ, head[0]) {
		return 0
	}
	return at - 1
}

// isTitle reports whether a leading row is a caption and not a mistyped target.
func (req request) isTitle(r row, wide bool) bool {
	text := trim(strings.Join(r.cells, " "))
	switch {
	case req.typ == Query || r.filled() > 1 || isLink(text):
		return false
	case req.holdsTarget(r):
		return wide && isHeaderWord(req.typ, text)
	case wide || req.typ != Account && !strings.ContainsAny(text, "0123456789"):
		return true
	}
	return slices.ContainsFunc(words(text), func(w string) bool { return nameOf(req.typ, w) >= genericName })
}

// looksLikeHeader reports whether the first row has a usual header's word, or only words, one of them
// above a column of values. A row of words above more words could as well be data.
func (req request) looksLikeHeader(head []row) bool {
	first, rest := head[0], head[1:]
	if slices.ContainsFunc(first.cells, func(cell string) bool { return isLink(cell) || req.form(cell) == formEvident }) {
		return false
	}
	onlyWords := !slices.ContainsFunc(first.cells, isValue)
	for i, cell := range first.cells {
		if nameOf(req.typ, cell) != unknownName && !slices.ContainsFunc(rest, func(r row) bool { return r.cell(i) == cell }) {
			return true
		}
		values := count(rest, func(r row) bool { return isValue(r.cell(i)) })
		if onlyWords && !isMissing(trim(cell)) && 2*values > len(rest) {
			return true
		}
	}
	return false
}

// isValue reports whether a cell is a link, or starts like a number, a date, an amount or an @handle.
func isValue(cell string) bool {
	cell = strings.TrimLeft(trim(cell), "-+$€£(")
	return cell != "" && (isDigits(cell[:1]) || cell[0] == '@') || isLink(cell)
}

// doubtfulHeader reports whether a row was taken for the header on thin evidence, and could hold a target.
func (req request) doubtfulHeader(header row, column int) bool {
	if req.column != "" && req.findColumn(header) >= 0 || req.form(header.cell(column)) != formWord {
		return false
	}
	if req.typ == Query && header.filled() == 1 {
		return false // a title, or the word query
	}
	known := func(cell string) bool { return nameOf(req.typ, cell) != unknownName }
	return !slices.ContainsFunc(header.cells, known) || isHeaderOrHandle(req.typ, header)
}
