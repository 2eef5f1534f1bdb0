package output

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/width"
)

var (
	// active is what lets a formula do more than arithmetic: a call of a function,
	// the pipe that starts a program, or a reference to another sheet or file.
	active = regexp.MustCompile(`[\pL\pN_.]\(|(^.|[-+*/^&=<>])\s*[\pL\pN_.]+\s+\(|\||['\]]!|!\$?[A-Za-z]{1,3}\$?\d`)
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
	cell = strings.TrimSpace(cell)
	if first, _ := utf8.DecodeRuneInString(cell); !strings.ContainsRune("=+-@＝＋－＠", first) {
		return false
	}
	// Spreadsheets for East Asia take the full-width signs too.
	switch cell := width.Fold.String(cell); {
	case bare.MatchString(cell):
		return false
	case cell[0] == '=' || active.MatchString(cell):
		return true
	default:
		return !mention.MatchString(cell) && !sentence.MatchString(cell)
	}
}
