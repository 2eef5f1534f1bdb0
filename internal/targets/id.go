package targets

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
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

// minRounded is how many long ids have to look rounded before chance is ruled out.
const minRounded = 50

// RoundingCheck notices a list whose ids went through a 64-bit float or a spreadsheet. Such ids still look
// like ids, but belong to nothing. The zero value is ready to use.
type RoundingCheck struct {
	distinct []int64 // the first minRounded long ids

	// Each is set by a long id that one way of rounding cannot have produced.
	notFloat, notPrintedFloat, notZeros bool
}

// Add notes a canonical target. Anything but an id above 2^53 is ignored.
func (c *RoundingCheck) Add(target string) {
	if c.ruledOut() || !isDigits(target) {
		return
	}
	id, err := strconv.ParseInt(target, 10, 64)
	if err != nil || id <= maxExact {
		return
	}
	c.notFloat = c.notFloat || !isFloat(id)
	c.notPrintedFloat = c.notPrintedFloat || !isPrintedFloat(id)
	c.notZeros = c.notZeros || id%10000 != 0
	if len(c.distinct) < minRounded && !slices.Contains(c.distinct, id) {
		c.distinct = append(c.distinct, id)
	}
}

// Err returns a usage error if there were 50 or more long ids and all of them look rounded in the same way.
func (c *RoundingCheck) Err() error {
	if c.ruledOut() || len(c.distinct) < minRounded {
		return nil
	}
	sign := "is exactly a 64-bit float"
	if !c.notZeros {
		sign = "ends in 0000"
	}
	return fmt.Errorf("every long id %s, so they were rounded and would buy nothing: "+
		"export them again as text, or pass --allow-rounded-ids (allow_rounded_ids in a job)", sign)
}

func (c *RoundingCheck) ruledOut() bool { return c.notFloat && c.notPrintedFloat && c.notZeros }

func isFloat(id int64) bool { return uint64(float64(id)) == uint64(id) }

// isPrintedFloat reports whether id is a float as JavaScript prints it: the fewest digits, then zeros.
func isPrintedFloat(id int64) bool {
	return strconv.FormatFloat(float64(id), 'f', -1, 64) == strconv.FormatInt(id, 10)
}

// looksRounded reports whether a float or a spreadsheet could have made these digits out of another id.
func looksRounded(digits string) bool {
	if len(digits) <= sheetDigits || !isDigits(digits) {
		return false
	}
	id, err := strconv.ParseInt(digits, 10, 64)
	return err == nil && (strings.Trim(digits[sheetDigits:], "0") == "" || id > maxExact && (isFloat(id) || isPrintedFloat(id)))
}
