package output

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

var (
	cellReference = regexp.MustCompile(`^\$?[A-Za-z]{1,3}\$?\d`)
	// mention is a handle that no operator follows.
	mention = regexp.MustCompile(`^@\w+($|[^-+*/^&=<>\w])`)
	// sentence has two words side by side, outside any quotes, which no calculation has.
	sentence = regexp.MustCompile(`^[^"']*[\pL\pN] +\pL`)
	// bare is a number, or signs with nothing to calculate.
	bare = regexp.MustCompile(`^([-+][\d.]+|[-+=@]+)$`)
)

// isFormula reports whether a spreadsheet could run the cell. A reply or a dash
// before ordinary words starts like a formula, and is none.
func isFormula(cell string) bool {
	if !startsLikeFormula([]byte(cell)) {
		return false
	}
	switch cell := width.Fold.String(strings.TrimSpace(cell)); {
	case bare.MatchString(cell):
		return false
	case cell[0] == '=' || isActive(cell):
		return true
	default:
		return !mention.MatchString(cell) && !sentence.MatchString(cell)
	}
}

// startsLikeFormula allows for the full-width signs, which spreadsheets for East Asia take too.
func startsLikeFormula(cell []byte) bool {
	switch first, _ := utf8.DecodeRune(bytes.TrimSpace(cell)); first {
	case '=', '+', '-', '@', '＝', '＋', '－', '＠':
		return true
	}
	return false
}

// isActive finds what lets a formula do more than arithmetic: a call of a function,
// the pipe that starts a program, or a reference to another sheet or file.
func isActive(cell string) bool {
	for i := 1; i < len(cell); i++ {
		switch c := cell[i]; {
		case c == '|', c == '(' && endsInFunction(cell[:i]):
			return true
		case c == '!' && (cell[i-1] == '\'' || cell[i-1] == ']' || cellReference.MatchString(cell[i+1:])):
			return true
		}
	}
	return false
}

// endsInFunction reports whether a bracket after this text would make a call. After a
// space it does so only if a sign or an operator comes before the name.
func endsInFunction(text string) bool {
	const spaces = " \t\n\f\r"
	withName := strings.TrimRight(text, spaces)
	before := strings.TrimRightFunc(withName, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) || r == '_' || r == '.' })
	if before == withName {
		return false
	}
	before = strings.TrimRight(before, spaces)
	return withName == text || len(before) == 1 || strings.ContainsAny(before[len(before)-1:], "-+*/^&=<>")
}
