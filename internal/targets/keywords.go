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
	// A short date lacks its year or its day. People search for those too, so it must be set apart to be a column.
	monthName        = `(?i:jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?)\.?`
	dayOfMonth       = `\d\d?(st|nd|rd|th|\.)?`
	shortDatePattern = `(` + monthName + `[- ](` + dayOfMonth + `(,? \d{4})?|\d{4})|` + dayOfMonth + `[- ]` + monthName + `( \d{4})?|\d\d?/\d\d?|\d\d?\.\d\d?\.)`
)

var (
	date            = regexp.MustCompile(`^` + datePattern + `$`)
	shortDate       = regexp.MustCompile(`^` + shortDatePattern + `$`)
	endsInShortDate = regexp.MustCompile(`^(.*?[^\s:])(\s+)` + shortDatePattern + `\s*$`)
	number          = regexp.MustCompile(`^[-+]?\d[\d.,]*%?$`)
	endsInDate      = regexp.MustCompile(`^(.*?[^\s:])(\s+)` + datePattern + `\s*$`)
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

// shortDateColumn returns at which letter the first short date that is set apart starts, or 0.
func shortDateColumn(lines []row) int {
	for _, line := range lines {
		if m := endsInShortDate.FindStringSubmatch(line.cell(0)); m != nil && m[2] != " " {
			return utf8.RuneCountInString(m[1] + m[2])
		}
	}
	return 0
}

// withoutShortDate removes one that is set apart, or that a long query has pushed out of its column.
func withoutShortDate(line string, column int) string {
	if m := endsInShortDate.FindStringSubmatch(line); m != nil && (m[2] != " " || utf8.RuneCountInString(m[1]+m[2]) >= column) {
		return strings.TrimRight(m[1], ",;")
	}
	return line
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
