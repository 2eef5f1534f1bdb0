package targets

import (
	"errors"
	"regexp"
	"strings"
)

const (
	// maxExact is 2^53, beyond which a float no longer holds every integer.
	maxExact = 1 << 53
	// sheetDigits is how many digits of a number a spreadsheet keeps.
	sheetDigits = 15
	maxID       = "9223372036854775807"
)

var (
	errDamaged   = errors.New("was damaged by a spreadsheet, which rounds long numbers: export the ids again as text")
	errZero      = errors.New("is not an id, which never starts with 0")
	errTooLarge  = errors.New("is too large for an id")
	errCommas    = errors.New("could be one id or several: remove the commas, or give each id on its own")
	errNotNumber = errors.New("is not a number")

	scientific = regexp.MustCompile(`^\d([.,]\d+[eE]\+?|[eE]\+)\d+$`)
	grouped    = regexp.MustCompile(`^[1-9]\d{0,2}((,\d{3})+|(\.\d{3}){2,}|(['’ \x{a0}\x{202f}]\d{3})+)$`)
)

func isDigits(s string) bool {
	for i := range len(s) {
		if s[i] < '0' || s[i] > '9' {
			return false
		}
	}
	return s != ""
}

func parseID(text string) (string, error) {
	switch {
	case !isDigits(text):
		return "", errNotNumber
	case text[0] == '0':
		return "", errZero
	case len(text) > len(maxID) || len(text) == len(maxID) && text > maxID:
		return "", errTooLarge
	}
	return text, nil
}

// parseFormattedID reads an id that some program took for a quantity, as long as no digit can have been lost.
func parseFormattedID(text string) (string, error) {
	if !isDigits(text[:1]) {
		return "", errNotNumber
	}
	if whole, zeros, _ := strings.Cut(text, "."); isDigits(whole) && (zeros == "0" || zeros == "00") {
		if looksRounded(whole) {
			return "", errDamaged
		}
		return parseID(whole)
	}
	if scientific.MatchString(text) {
		return "", errDamaged
	}
	if !grouped.MatchString(text) {
		return "", errNotNumber
	}
	digits := strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !isAlnum(r) }), "")
	switch {
	case looksRounded(digits):
		return "", errDamaged
	case strings.Contains(text, ","):
		return "", errCommas
	}
	return parseID(digits)
}
