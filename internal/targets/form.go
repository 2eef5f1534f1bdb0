package targets

import (
	"errors"
	"slices"
	"strings"
)

// form is how a cell reads as a target, from the weakest evidence to the strongest.
type form int

const (
	formEmpty form = iota
	formInvalid
	formNumber  // which could be a count
	formWord    // which could be a name or a header
	formEvident // a link, an @handle, or an id too long to be anything else
)

func (req request) form(cell string) form {
	text := tidy(req.typ, cell)
	if isMissing(text) {
		return formEmpty
	}
	target, err := parse(req.typ, text)
	damaged := errors.Is(err, errDamaged)
	switch {
	case errors.Is(err, errCommas):
		return formNumber
	case err != nil && !damaged:
		return formInvalid
	case req.typ == Query:
		return formWord
	case isLink(text) || strings.HasPrefix(text, "@"):
		return formEvident
	case req.typ == Space && isDigits(text[:1]) && !isDigits(text):
		return formEvident
	case !damaged && !isDigits(target):
		return formWord
	case req.typ != Account && (damaged || len(target) > sheetDigits):
		return formEvident
	}
	return formNumber
}

func (req request) holdsTarget(r row) bool {
	return slices.ContainsFunc(r.cells, func(cell string) bool { return req.form(cell) >= formNumber })
}

// forms counts a column's cells by their form.
type forms [formEvident + 1]int

func (req request) columnForms(data []row, column int) forms {
	var f forms
	for _, r := range data {
		f[req.form(r.cell(column))]++
	}
	return f
}

func (f forms) valid() int  { return f[formNumber] + f[formWord] + f[formEvident] }
func (f forms) filled() int { return f.valid() + f[formInvalid] }

// mostly reports whether at least half of the filled cells have the given form.
func (f forms) mostly(want form) bool { return f[want] > 0 && 2*f[want] >= f.filled() }
