package targets

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
)

// sampleRows is how many rows decide a list's delimiter, header and column.
const sampleRows = 500

// row is one record of a list.
type row struct {
	line  int // where it starts, counted from 1
	cells []string
}

func (r row) cell(i int) string { return itemOrEmpty(r.cells, i) }

func itemOrEmpty(items []string, i int) string {
	if i < len(items) {
		return items[i]
	}
	return ""
}

func isFilled(cell string) bool { return isDigits(cell) || trim(cell) != "" }

func (r row) blank() bool { return !slices.ContainsFunc(r.cells, isFilled) }

func (r row) filled() int { return count(r.cells, isFilled) }

var totalsLabel = regexp.MustCompile(`^(?i:(grand |sub)?totals?|sum):?$`)

// holdsTotals reports whether a column labels the row as a sum, and the other cells are numbers.
func (r row) holdsTotals(column int) bool {
	return len(r.cells) > 1 && totalsLabel.MatchString(trim(r.cell(column))) && r.filled() > 1 &&
		count(r.cells, func(cell string) bool { return number.MatchString(trim(cell)) }) == r.filled()-1
}

// comment reports whether the row is a remark. Without a space after it, the sign can also
// start a hashtag, a row number or #N/A.
func (r row) comment(t Type) bool {
	if !strings.Contains(r.cell(0), "#") {
		return strings.HasPrefix(r.cell(0), "```") // the fence around a pasted block
	}
	first := trim(r.cell(0))
	if strings.HasPrefix(first, "# ") {
		return true
	}
	return t != Query && strings.HasPrefix(first, "#") && !isMissing(first) && r.filled() == 1
}

// sample returns the first rows that are neither blank nor comments.
func sample(t Type, source rows) ([]row, error) {
	var found []row
	for len(found) < sampleRows {
		r, err := source.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		if !r.blank() && !r.comment(t) {
			found = append(found, row{r.line, slices.Clone(r.cells)})
		}
	}
	return found, nil
}

// usualLength returns the commonest length of a row, and how many rows have it.
func usualLength(data []row, length func(row) int) (usual, rows int) {
	byLength := make(map[int]int)
	for _, r := range data {
		n := length(r)
		byLength[n]++
		if byLength[n] > rows || byLength[n] == rows && n < usual {
			usual, rows = n, byLength[n]
		}
	}
	return usual, rows
}

func count[T any](items []T, matches func(T) bool) int {
	n := 0
	for _, item := range items {
		if matches(item) {
			n++
		}
	}
	return n
}
