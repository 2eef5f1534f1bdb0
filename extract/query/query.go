// Package query reads and checks the text of a search, and gives it time bounds.
package query

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"sorsa-etl/internal/interval"
)

// The API drops operators past about the 22nd, and gives a long OR query only
// about 90 days, both without an error.
const (
	maxOperators  = 22
	maxLongOR     = 330
	LongORReach   = 88 * 24 * time.Hour
	boundsInQuery = 2
	boundLayout   = "2006-01-02_15:04:05_UTC"
)

// Query is a search as a user typed it, taken apart.
type Query struct {
	// Text is the query without its time bounds, evenly spaced.
	Text string
	// Since and Until are the bounds that were typed in it, or the zero time.
	Since, Until time.Time
}

const (
	facePattern = `-?[:;]-?[()]`
	// rareFacePattern is one that X has no operator for, so it would read the bracket as one.
	rareFacePattern = `-?(>?[:;=]['’^-]{1,2}|>[:;]|=)[()]`
)

var (
	// token is a face such as :(, a bracket, or a run of anything else in which quotes protect spaces.
	token      = regexp.MustCompile(facePattern + `|` + rareFacePattern + `|-?\(|\)|(?:"[^"]*"|[^\s()"])+`)
	rareFace   = regexp.MustCompile(`^` + rareFacePattern + `$`)
	endsInFace = regexp.MustCompile(`(^|[ (])` + facePattern + `$`)
	// clock and zone match more than a bound can hold, so that a time that cannot be read is refused and not searched for.
	clock = regexp.MustCompile(`^(?i:(at )?\d\d?([:.h]\d\d| ?([ap]\.?m\.?|h|o['’]clock|utc|gmt)( |$))|at (\d\d?|noon|midnight)( |$))`)
	zone  = regexp.MustCompile(`^((?i:[ap]\.?m\.?|utc|gmt)([-+][\d:]+)?|Z|[A-Z]{1,2}[SDE]T|[-+]\d\d?(:?\d\d)?|[A-Z][a-z]+/[A-Z]\w+)$`)
	// endsInClock matches a bound that has its time of day, and no zone yet.
	endsInClock = regexp.MustCompile(`[T_ ]\d\d?(:\d\d)+"?$`)
)

var straightQuotes = strings.NewReplacer("“", `"`, "”", `"`, "„", `"`)

// Parse checks a query, and takes since: and until: out of it, because the
// API answers a query that has either one twice with nothing.
func Parse(typed string) (Query, error) {
	typed = strings.Join(strings.Fields(straightQuotes.Replace(typed)), " ")
	if strings.Count(typed, `"`)%2 != 0 {
		return Query{}, errors.New("a quotation mark is not closed")
	}
	var (
		q     Query
		kept  []string
		depth int
	)
	for _, t := range withTimesJoined(token.FindAllString(typed, -1)) {
		depth += nesting(t)
		if depth < 0 {
			return Query{}, errors.New("a bracket is closed that was never opened")
		}
		isBound, err := q.takeBound(t, depth)
		if err != nil {
			return Query{}, err
		}
		if !isBound {
			kept = append(kept, withRareFaceQuoted(t))
		}
	}
	if depth > 0 {
		return Query{}, errors.New("a bracket is not closed")
	}
	kept = withoutLooseANDs(kept)
	q.Text = joinTokens(kept)
	return q, checkTerms(kept)
}

func withRareFaceQuoted(token string) string {
	if !rareFace.MatchString(token) || endsInFace.MatchString(token) {
		return token
	}
	face := strings.TrimPrefix(token, "-")
	return strings.TrimSuffix(token, face) + `"` + face + `"`
}

// withTimesJoined makes one token of a bound and the time of day that was typed after it.
func withTimesJoined(tokens []string) (joined []string) {
	for len(tokens) > 0 {
		t, rest := tokens[0], tokens[1:]
		if name, value, _ := strings.Cut(strings.ToLower(t), ":"); (name == "since" || name == "until") && value != "" {
			n := timeLength(t, rest)
			words := rest[:n]
			if n > 0 && strings.EqualFold(words[0], "at") {
				words = words[1:]
			}
			t, rest = strings.Join(append([]string{t}, words...), " "), rest[n:]
		}
		joined, tokens = append(joined, t), rest
	}
	return joined
}

// timeLength returns how many of the tokens after a bound belong to its time of day and zone.
func timeLength(bound string, after []string) (n int) {
	const longestClock = 3 // at 10 pm
	if found := clock.FindString(strings.Join(after[:min(len(after), longestClock)], " ")); found != "" {
		n = len(strings.Fields(found))
	} else if !endsInClock.MatchString(bound) {
		return 0
	}
	for n < len(after) && zone.MatchString(after[n]) {
		n++
	}
	return n
}

func nesting(token string) int {
	switch token {
	case "(", "-(":
		return 1
	case ")":
		return -1
	default:
		return 0
	}
}

// withoutLooseANDs drops each AND that joined a bound, and would be left as a
// word to search for.
func withoutLooseANDs(tokens []string) (kept []string) {
	for i, t := range tokens {
		if t != "AND" || len(kept) > 0 && i+1 < len(tokens) && tokens[i+1] != "AND" {
			kept = append(kept, t)
		}
	}
	return kept
}

func joinTokens(tokens []string) string {
	var b strings.Builder
	for i, t := range tokens {
		if i > 0 && (nesting(t) >= 0 && nesting(tokens[i-1]) <= 0 || endsInFace.MatchString(tokens[i-1])) {
			b.WriteByte(' ')
		}
		b.WriteString(t)
	}
	return b.String()
}

func (q *Query) takeBound(token string, depth int) (isBound bool, err error) {
	name, value, isOperator := strings.Cut(token, ":")
	name = strings.ToLower(name)
	var bound *time.Time
	switch strings.TrimPrefix(name, "-") {
	case "since":
		bound = &q.Since
	case "until":
		bound = &q.Until
	case "since_id", "max_id", "since_time", "until_time", "within_time":
		if isOperator {
			return false, fmt.Errorf("%s: is not known to work, and would leave gaps; use --since and --until", name)
		}
	}
	switch {
	case bound == nil || !isOperator:
		return false, nil
	case depth > 0 || name[0] == '-' || !bound.IsZero():
		return false, fmt.Errorf("%s: may be given once, for the whole query; use --since and --until", name)
	}
	at, ok := interval.ParseTime(strings.Trim(value, `"`))
	if !ok {
		return false, fmt.Errorf("%s: takes 2026-06-01, or 2026-06-01 21:30:00 in UTC or with an offset such as +02:00, and not %.40q", name, value)
	}
	*bound = at
	return true, nil
}

func checkTerms(tokens []string) error {
	terms := 0
	for i, t := range tokens {
		if t == "OR" && (i == 0 || i == len(tokens)-1 || tokens[i+1] == "OR" || nesting(tokens[i-1]) > 0 || nesting(tokens[i+1]) < 0) {
			return errors.New("OR needs a search term on each side; on a command line, put the whole query in quotes")
		}
		if t != "OR" && t != "AND" && nesting(t) == 0 {
			terms++
		}
	}
	switch room := maxOperators - boundsInQuery; {
	case terms == 0:
		return errors.New("there is nothing to search for")
	case terms > room:
		return fmt.Errorf("it has %d terms, and the API silently drops those past %d; split it into several queries", terms, room)
	}
	return nil
}

// CheckReach refuses a query that the API would silently cut off before since.
func CheckReach(text string, since, now time.Time) error {
	sent := utf8.RuneCountInString(Bounded(text, interval.Range{}))
	if sent <= maxLongOR || now.Sub(since) <= LongORReach || !slices.Contains(token.FindAllString(text, -1), "OR") {
		return nil
	}
	return fmt.Errorf("an OR query of more than %d characters reaches back only about 90 days; split it into shorter queries",
		maxLongOR-(sent-utf8.RuneCountInString(text)))
}

// Bounded adds a range to a query. The implied AND binds tighter than OR, so the
// query is bracketed.
func Bounded(text string, r interval.Range) string {
	if endsInFace.MatchString(text) {
		text += " "
	}
	return "(" + text + ") since:" + interval.Time(r.Since).Format(boundLayout) + " until:" + interval.Time(r.Until).Format(boundLayout)
}
