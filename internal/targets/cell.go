package targets

import (
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// wrappers are what spreadsheets, programs and word processors put around a value.
var wrappers = [...][2]string{{`="`, `"`}, {`"`, `"`}, {"'", "'"}, {"“", "”"}, {"‘", "’"}, {"<", ">"}, {"`", "`"}, {"'", ""}, {"- ", ""}, {"* ", ""}, {"• ", ""}}

// tidy removes what surrounds a target. In a query, quotes and signs are part of the meaning.
func tidy(t Type, text string) string {
	if isDigits(text) {
		return text
	}
	text = trim(text)
	if t == Query {
		return text
	}
	text, _, _ = strings.Cut(text, " # ")
	text = trim(strings.TrimRight(text, ",;"))
	for _, w := range wrappers {
		if inner, ok := strings.CutPrefix(text, w[0]); ok && strings.HasSuffix(inner, w[1]) {
			text = trim(strings.TrimSuffix(inner, w[1]))
		}
	}
	return strings.Map(dropInvisible, text)
}

func trim(text string) string {
	if !utf8.ValidString(text) { // Latin-1 has its own non-breaking space
		text = strings.TrimSuffix(strings.TrimPrefix(text, "\xa0"), "\xa0")
	}
	// Ctrl-Z is how DOS tools end a file, and NUL how some exports pad a cell.
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\x1a' || r == 0 || isInvisible(r) })
}

// isInvisible leaves out the tag characters above U+FFFF, which are part of some flags.
func isInvisible(r rune) bool { return utf8.RuneSelf <= r && r <= 0xFFFF && unicode.Is(unicode.Cf, r) }

func dropInvisible(r rune) rune {
	if isInvisible(r) {
		return -1
	}
	return r
}

var missingMarks = wordSet(`na n/a n.a. #n/a nan null none nil undefined \n (null) (blank) (empty) [] ? . – —`)

// isMissing reports whether a tidy cell is one of the ways to write "no value", or a ruled line.
func isMissing(cell string) bool {
	return strings.Trim(cell, "-+=") == "" || len(cell) <= len("undefined") && missingMarks[strings.ToLower(cell)]
}

func wordSet(words string) map[string]bool {
	set := make(map[string]bool)
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// form is how a cell reads as a target, from the weakest evidence to the strongest.
type form int

const (
	formEmpty form = iota
	formInvalid
	formNumber  // which could be a count
	formWord    // which could be a name or a header
	formEvident // a link, an @handle, or an id too long to be anything else
)

// form is that of the cell's target, or of each of them if it has several of one form.
func (req request) form(cell string) form {
	f := req.singleForm(cell)
	if f == formInvalid {
		if parts := req.several(tidy(req.typ, cell), false); parts != nil {
			return req.singleForm(parts[0])
		}
	}
	return f
}

// several returns the parts of a tidy cell that is no target itself but a list of them, or else nil.
// Numbers, links and @handles can have any separator, if they are all of one form. Bare words could be a
// person's name, so they count only in a column that is known to hold targets, and with a sign between them.
func (req request) several(text string, knownColumn bool) []string {
	if req.typ == Query {
		return nil
	}
	const signs = ",;|\r\n"
	inner := strings.Trim(text, "[]{}")
	bySigns := strings.FieldsFunc(inner, func(r rune) bool { return strings.ContainsRune(signs, r) })
	parts := strings.Fields(strings.Join(bySigns, " "))
	var f forms
	for _, part := range parts {
		f[req.singleForm(part)]++
	}
	// Short numbers are rather the parts of a decimal or a date.
	hasShortNumber := slices.ContainsFunc(parts, func(part string) bool { return isDigits(part) && len(part) < 3 })
	switch {
	case len(parts) == 0 || len(parts) == 1 && inner == text || hasShortNumber && inner == text:
		return nil
	case f[formEvident] == len(parts) || f[formNumber] == len(parts):
		return parts
	case knownColumn && f.valid() == len(parts) && (len(bySigns) == len(parts) || req.typ != Account):
		return parts
	}
	return nil
}

func (req request) singleForm(cell string) form {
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

// holdsOneTarget is holdsTarget for cells that are not lists.
func (req request) holdsOneTarget(r row) bool {
	return slices.ContainsFunc(r.cells, func(cell string) bool { return req.singleForm(cell) >= formNumber })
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
