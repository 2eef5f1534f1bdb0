package targets

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxColumns bounds the search for a column; a wider table needs --column.
const maxColumns = 2000

// rank is how likely a column is to be the one that the user means.
type rank int

const (
	unfit          rank = iota
	fits                // its cells could be targets
	namedButBroken      // its name says so, but most cells are not
	likely              // by its content or by a qualified name
	evidentGeneric      // "id" or "url" above evident targets
	named
)

func (req request) rankColumn(header row, data []row, column int) rank {
	name, f := nameOf(req.typ, header.cell(column)), req.columnForms(data, column)
	mostlyValid := 2*f.valid() >= f.filled()
	switch {
	case name == exactName && mostlyValid:
		return named
	case name == exactName:
		return namedButBroken
	case req.typ == Query && f.valid() > 0 && !holdsMostly(data, column, date, shortDate, number):
		return fits
	case req.typ == Query || f.valid() == 0 || !mostlyValid:
		return unfit
	case name == genericName && f.mostly(formEvident):
		return evidentGeneric
	case name == qualifiedName || f.mostly(formEvident):
		return likely
	case name == otherName || isSerial(data, column):
		return unfit
	case f.mostly(formNumber) && header.filled() > 1 && name != genericName:
		return unfit // a count, or somebody else's id
	}
	return fits
}

// isSerial reports whether a column only numbers the rows.
func isSerial(data []row, column int) bool {
	start, err := strconv.Atoi(trim(data[0].cell(column)))
	for i, r := range data {
		if err != nil || start > 1 || trim(r.cell(column)) != strconv.Itoa(start+i) {
			return false
		}
	}
	return true
}

// position returns the column that --column gives as a number.
func (req request) position() (int, bool) {
	n, err := strconv.Atoi(req.column)
	return n - 1, err == nil && n > 0
}

// chooseColumns returns the columns that could be meant, the preferred one first.
func (req request) chooseColumns(header row, data []row) ([]int, error) {
	used := usedColumns(header, data)
	if req.column != "" {
		return req.givenColumn(header, used)
	}
	if len(used) <= 1 || len(data) == 0 {
		return append(used, 0)[:1], nil // there is nothing to choose between
	}
	var best []int
	bestRank := fits
	for _, column := range used[:min(len(used), maxColumns)] {
		if r := req.rankColumn(header, data, column); r > bestRank {
			best, bestRank = []int{column}, r
		} else if r == bestRank {
			best = append(best, column)
		}
	}
	if best == nil {
		return nil, fmt.Errorf("no column seems to hold %s: choose one of %s with --column", req.typ.Help(), listColumns(header, used))
	}
	slices.SortStableFunc(best, func(a, b int) int {
		return cmp.Compare(req.tieBreak(header, data, a), req.tieBreak(header, data, b))
	})
	if req.holdsExactIDs(header, data, best[0]) {
		// A rounded copy of the ids would disagree with them.
		best = slices.DeleteFunc(best, func(column int) bool { return req.isRounded(data, column) })
	}
	return best, nil
}

// tieBreak orders columns of equal rank. One that names the site comes first. Then come exact account ids,
// since a handle can change hands, then handles, and last other numbers, which may be another system's ids.
func (req request) tieBreak(header row, data []row, column int) int {
	tieBreak := 0
	if _, namesSite := cutSiteName(header.cell(column)); !namesSite {
		tieBreak += 3
	}
	switch {
	case req.holdsExactIDs(header, data, column):
		return tieBreak
	case req.columnForms(data, column).mostly(formNumber):
		return tieBreak + 2
	}
	return tieBreak + 1
}

// holdsExactIDs reports whether a column is named as accounts' ids, and has them with every digit.
func (req request) holdsExactIDs(header row, data []row, column int) bool {
	return req.typ == Account && namesAccountIDs(header.cell(column)) && req.columnForms(data, column).mostly(formNumber) &&
		!isSerial(data, column) && !req.isRounded(data, column)
}

// isRounded reports whether a column has a damaged id, or long ids that all look rounded. One of many may by chance.
func (req request) isRounded(data []row, column int) bool {
	var long, rounded int
	for _, r := range data {
		id, err := parse(req.typ, tidy(req.typ, r.cell(column)))
		if errors.Is(err, errDamaged) {
			return true
		}
		if len(id) > sheetDigits && isDigits(id) {
			long++
		}
		if looksRounded(id) {
			rounded++
		}
	}
	return long > 0 && rounded == long
}

func (req request) givenColumn(header row, used []int) ([]int, error) {
	if column := req.findColumn(header); column >= 0 {
		return []int{column}, nil
	}
	if column, ok := req.position(); ok && slices.Contains(used, column) || len(used) == 0 {
		return []int{max(column, 0)}, nil
	}
	return nil, fmt.Errorf("there is no column %s: give --column one of %s", show(req.column), listColumns(header, used))
}

// usedColumns returns the positions at which any row has something.
func usedColumns(header row, data []row) []int {
	var used []int
	for _, r := range append([]row{header}, data...) {
		for i, cell := range r.cells {
			if at, known := slices.BinarySearch(used, i); !known && isFilled(cell) {
				used = slices.Insert(used, at, i)
			}
		}
	}
	return used
}

// listColumns names columns as --column takes them: by header, or else by position.
func listColumns(header row, columns []int) string {
	const most = 12
	var names []string
	for _, column := range columns[:min(len(columns), most)] {
		if name := trim(header.cell(column)); name != "" {
			names = append(names, show(name))
		} else {
			names = append(names, strconv.Itoa(column+1))
		}
	}
	if len(columns) > most {
		names = append(names, "…")
	}
	return strings.Join(names, ", ")
}
