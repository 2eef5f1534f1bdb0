package targets

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// aligned is the delimiter of columns that are lined up with spaces.
const aligned = 0

// spacedCell is a run of words with single spaces between them.
var spacedCell = regexp.MustCompile(`[^ \t]+( [^ \t]+)*`)

// columnStarts returns where the columns of an aligned text start, counted in letters. It goes by the
// first line that has the most cells.
func columnStarts(lines []row) (starts []int) {
	for _, r := range lines[:min(len(lines), maxTitleRows)] {
		line := withoutRemark(r.cell(0))
		if cells := spacedCell.FindAllStringIndex(line, -1); len(cells) > len(starts) && !strings.Contains(line, "\t") {
			starts = starts[:0]
			for _, cell := range cells {
				starts = append(starts, utf8.RuneCountInString(line[:cell[0]]))
			}
		}
	}
	return starts
}

func withoutRemark(line string) string {
	line, _, _ = strings.Cut(line, "  # ")
	return line
}

// splitAligned cuts a line at its wide gaps. If those give too few cells, because one is empty or fills
// its column, it cuts where the columns start.
func splitAligned(line string, starts []int) []string {
	line = withoutRemark(line)
	cells := spacedCell.FindAllString(line, -1)
	letters := []rune(line)
	isLinedUp := slices.ContainsFunc(starts, func(at int) bool {
		return 0 < at && at < len(letters) && letters[at-1] == ' ' && letters[at] != ' '
	})
	// A tab has no fixed width, so positions say nothing after one.
	if len(cells) >= len(starts) || len(cells) < 2 && !isLinedUp || strings.Contains(line, "\t") {
		return cells
	}
	cells = make([]string, len(starts))
	for i, start := range slices.Backward(starts) {
		start = min(start, len(letters))
		// A word that is aligned to the right can begin before its column.
		for start > 0 && (i == 0 || start < len(letters) && letters[start] != ' ' && letters[start-1] != ' ') {
			start--
		}
		cells[i], letters = strings.TrimSpace(string(letters[start:])), letters[:start]
	}
	return cells
}
