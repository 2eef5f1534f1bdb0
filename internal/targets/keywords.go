package targets

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// A list of queries seldom has a header, and any text is a query. So other columns are known by holding
// only dates or numbers.

const (
	monthPattern = `(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?`
	datePattern  = `(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d?[- ]` + monthPattern + `[- ]\d{2,4}|` + monthPattern + ` \d\d?,? \d{4})` +
		`([ T]\d\d?:\d\d[\d:.+Z-]*( [AP]M| UTC)?)?`
)

var (
	date       = regexp.MustCompile(`^` + datePattern + `$`)
	number     = regexp.MustCompile(`^[-+]?\d[\d.,]*%?$`)
	endsInDate = regexp.MustCompile(`^(.*?[^\s:])(\s+)` + datePattern + `\s*$`)
)

// holdsMostly reports whether more than half of a column's filled cells match one of the patterns.
func holdsMostly(data []row, column int, patterns ...*regexp.Regexp) bool {
	matching := count(data, func(r row) bool {
		return slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return p.MatchString(trim(r.cell(column))) })
	})
	return 2*matching > count(data, func(r row) bool { return isFilled(r.cell(column)) })
}

// isKeywordTable reports whether lines of queries without a header are evidently a table. Nobody types a
// tab into a query, but the other delimiters are common in them.
func isKeywordTable(head []row, delimiter byte) bool {
	split := slices.DeleteFunc(slices.Clone(head), func(r row) bool { return r.filled() < 2 })
	if 2*len(split) <= len(head) {
		return false
	}
	return delimiter == '\t' || hasColumnOf(split, date) || delimiter == aligned && len(split) > 1 && hasColumnOf(split, number)
}

func hasColumnOf(data []row, pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(usedColumns(row{}, data), func(column int) bool { return holdsMostly(data, column, pattern) })
}

// keywordHeader returns the position of the header or the last title of a table of queries, or -1.
// A title has a blank line below it; without one it could be a query that lacks the other columns.
func (req request) keywordHeader(head []row) int {
	at := slices.IndexFunc(head, func(r row) bool { return r.filled() > 1 })
	switch {
	case at < 0:
		return -1
	case req.looksLikeHeader(head[at:]):
		return at
	case at > 0 && at <= maxTitleRows && head[at].line > head[at-1].line+1:
		return at - 1
	}
	return -1
}

var errDatedLines = errors.New(`most lines end in a date, which could be a column or be searched for: ` +
	`put a tab before it if it is a column, or write it as since:DATE or in quotes`)

// hasDateColumn reports whether the dates in a list of queries with one column are another column:
// they stand alone or apart, or are lined up.
func hasDateColumn(lines []row) (bool, error) {
	if hasColumnOf(lines, date) {
		return true, nil
	}
	var starts []int
	for _, line := range lines {
		m := endsInDate.FindStringSubmatch(line.cell(0))
		if m == nil {
			continue
		}
		if m[2] != " " {
			return true, nil
		}
		starts = append(starts, utf8.RuneCountInString(m[1]))
	}
	switch {
	case len(starts) < 2 || 2*len(starts) <= len(lines):
		return false, nil
	case slices.Min(starts) == slices.Max(starts):
		return true, nil
	}
	return false, errDatedLines
}

func withoutDate(line string) string {
	if date.MatchString(line) {
		return ""
	}
	if m := endsInDate.FindStringSubmatch(line); m != nil {
		return strings.TrimRight(m[1], ",;")
	}
	return line
}
