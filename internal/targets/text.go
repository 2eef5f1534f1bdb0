package targets

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// delimiters are in order of preference: the commoner a sign is in ordinary text, the later it comes.
var delimiters = []byte{noDelimiter, '\t', ';', '|', ',', aligned, ' '}

var (
	sepLine   = regexp.MustCompile(`(?i)^"?sep=([\t -~])"?[,;\t]*(\r\n?|\n)`)
	jsonStart = regexp.MustCompile(`^\s*(\{\s*"|\[\s*["{]|\[\s*\d+\s*[,\r\n])`)
)

func (c *collector) readText(req request, r io.Reader) error {
	s := &splitter{source: transform.NewReader(r, unicode.BOMOverride(transform.Nop))}
	if err := s.fill(); err != nil {
		return err
	}
	if strings.Count(s.text[:min(len(s.text), 64)], "\x00") > 1 {
		return errors.New("this is not text in a known encoding: save it as UTF-8 text, CSV or .xlsx")
	}
	if jsonStart.MatchString(s.text) {
		return errors.New("this is JSON: give a CSV file, or one target on each line")
	}
	head, err := req.chooseDelimiter(s)
	if err != nil {
		return err
	}
	l, err := req.plan(head)
	if err != nil {
		return err
	}
	if req.typ == Query && s.delimiter == noDelimiter {
		s.literal = l.header.line == 0 || !quotedAsCSV(*s)
	}
	if req.typ == Query && s.delimiter == aligned {
		l.dated = l.dated || hasColumnOf(head, date)
	}
	return c.readRows(l, s)
}

// chooseDelimiter sets the delimiter under which the start of the text makes most sense, and returns that start.
func (req request) chooseDelimiter(s *splitter) ([]row, error) {
	candidates := delimiters
	if m := sepLine.FindStringSubmatch(s.text); m != nil {
		s.text, s.line, candidates = s.text[len(m[0]):], 1, []byte(m[1])
	}
	lines, err := req.sampleAs(s, dialect{delimiter: noDelimiter})
	if err != nil {
		return nil, err
	}
	var dialects []dialect
	var starts []int
	if req.typ != Query { // a long query runs into the next column, and must not be cut there
		starts = columnStarts(lines)
	}
	for _, d := range candidates {
		dialects = append(dialects, dialect{delimiter: d, starts: starts})
	}
	var best []row
	bestScore := -1
	// The list grows as headers are found.
	for i := 0; i < len(dialects); i++ {
		head, err := req.sampleAs(s, dialects[i])
		if err != nil {
			return nil, err
		}
		if score := req.score(head, dialects[i]); score > bestScore {
			best, bestScore, s.dialect = head, score, dialects[i]
		}
		if i < len(candidates) {
			dialects = append(dialects, req.withOtherRows(head, dialects[i], candidates)...)
		}
	}
	return best, nil
}

// sampleAs splits the start of the text without consuming it.
func (req request) sampleAs(s *splitter, d dialect) ([]row, error) {
	head, err := sample(req.typ, &splitter{text: s.text, line: s.line, dialect: d})
	if s.source != nil && len(head) > 1 {
		head = head[:len(head)-1] // it may be cut by the end of the buffer
	}
	return head, err
}

// withOtherRows returns the dialects in which only the header is split as in d, since headers are often
// typed by hand above rows that were pasted.
func (req request) withOtherRows(head []row, d dialect, candidates []byte) (dialects []dialect) {
	at := slices.IndexFunc(head[:min(len(head), maxTitleRows)], func(r row) bool { return r.filled() > 1 && req.namedColumn(r) >= 0 })
	if at < 0 {
		return nil
	}
	for _, other := range candidates {
		if other != d.delimiter && other != noDelimiter && other != ' ' {
			dialects = append(dialects, dialect{delimiter: other, starts: d.starts, headerLine: head[at].line, headerDelimiter: d.delimiter})
		}
	}
	return dialects
}

// score says how well a dialect explains the rows: a header counts most, then each row with a target.
func (req request) score(head []row, d dialect) int {
	at := req.namedHeader(head)
	if req.typ == Query && (d.delimiter == ' ' || d.headerDelimiter == ' ') {
		return 0
	}
	if at >= 0 && len(head[at].cells) > 1 {
		return scoreTable(head[at], head[at+1:], d)
	}
	if d.delimiter == ' ' && 2*count(head, req.isTargetAndRemark) <= len(head) {
		return 0
	}
	split := count(head, func(r row) bool { return len(r.cells) > 1 })
	// A line with several targets is rather a row of a table, if some delimiter makes it one.
	withTargets := count(head, req.holdsTarget) + count(head, req.holdsOneTarget)
	switch {
	case d.headerLine > 0 || at >= 0 && split > 0: // the header has no such delimiter
		return 0
	case at >= 0:
		return withTargets + 1
	case req.typ == Query && (req.column != "" || isKeywordTable(head, d.delimiter)):
		return split
	case req.typ == Query || split > 0 && 2*split < len(head):
		return 0
	}
	return withTargets
}

// scoreTable is score for a header of several cells. It is above any score without one, unless it is 0.
func scoreTable(header row, data []row, d dialect) int {
	fitting := count(data, func(r row) bool { return len(r.cells) == len(header.cells) })
	// A title can be split like a header too, so these dialects come second, and only if most rows fit.
	unusual, mostFit := d.delimiter == ' ' || d.headerLine > 0, 2*fitting > len(data)
	switch {
	case mostFit && !unusual:
		return 5*sampleRows + fitting
	case mostFit:
		return 4*sampleRows + fitting
	case !unusual:
		return 3*sampleRows + fitting
	}
	return 0
}

// isTargetAndRemark reports whether a row starts with an evident target, and goes on with something else.
func (req request) isTargetAndRemark(r row) bool {
	return r.filled() > 1 && req.form(r.cell(0)) == formEvident && req.form(r.cell(1)) != formEvident
}

// quotedAsCSV reports whether the quotes in a single column of queries come from a CSV writer, which
// quotes either every cell or only those with a quote or a delimiter in them. Otherwise they mark phrases.
func quotedAsCSV(s splitter) bool {
	s.source, s.literal = nil, true
	head, _ := sample(Query, &s) // this text has already been split once
	needless := func(r row) bool {
		return strings.HasPrefix(r.cell(0), `"`) && strings.Count(r.cell(0), `"`) == 2 && !strings.ContainsAny(r.cell(0), ",;")
	}
	return len(head) == 0 || needless(head[0]) || !slices.ContainsFunc(head, needless)
}

// MaxLineBytes is the longest line, or quoted run of lines, that a text list may have.
const MaxLineBytes = 1 << 20

// noDelimiter makes each line one cell.
const noDelimiter = '\n'

// dialect is how a text is cut into cells.
type dialect struct {
	delimiter byte
	starts    []int // of aligned columns
	// headerLine, if it is not 0, is split by headerDelimiter instead.
	headerLine      int
	headerDelimiter byte
}

// splitter cuts text into rows. encoding/csv does not fit: it knows no CR line ends, has no bound on a record,
// and either stops at a stray quote or lets it swallow the following lines without a word.
// Here a quote that is not properly closed is plain text.
type splitter struct {
	source io.Reader // nil once it has ended
	text   string    // read, but not yet split
	line   int       // lines before text
	dialect
	literal bool // quotes are part of the cell
	cells   []string
	// separator ends the cells of the row that is being read.
	separator byte
}

// fill keeps more than a whole line in text, so that splitting never has to wait for input.
func (s *splitter) fill() error {
	if s.source == nil || len(s.text) > MaxLineBytes+len("\r\n") {
		return nil
	}
	var b strings.Builder
	b.Grow(len(s.text) + 2*MaxLineBytes)
	b.WriteString(s.text)
	_, err := io.CopyN(&b, s.source, 2*MaxLineBytes)
	s.text = b.String()
	if errors.Is(err, io.EOF) {
		s.source = nil
	} else if err != nil {
		return unreadable(err)
	}
	return nil
}

func (s *splitter) next() (row, error) {
	if err := s.fill(); err != nil {
		return row{}, err
	}
	if s.text == "" {
		return row{}, io.EOF
	}
	s.line++
	line, size := s.line, len(s.text)
	s.separator = s.delimiter
	if line == s.headerLine {
		s.separator = s.headerDelimiter
	}
	s.readCells()
	if size-len(s.text) > MaxLineBytes {
		return row{}, fmt.Errorf("line %d is longer than %d MiB: put one target on each line", line, MaxLineBytes>>20)
	}
	s.text = strings.TrimPrefix(strings.TrimPrefix(s.text, "\r"), "\n")
	return row{line, s.cells}, nil
}

func (s *splitter) readCells() {
	if s.separator == aligned {
		s.separator = noDelimiter
		s.cells = splitAligned(s.plainCell(), s.starts)
		return
	}
	s.cells = append(s.cells[:0], s.cell())
	for s.separator != noDelimiter && s.text != "" && s.text[0] == s.separator {
		s.text = s.text[1:]
		s.cells = append(s.cells, s.cell())
	}
}

func (s *splitter) cell() string {
	if !s.literal {
		if cell, ok := s.quotedCell(); ok {
			return cell
		}
	}
	return s.plainCell()
}

func (s *splitter) plainCell() string {
	n := 0
	for n < len(s.text) && !s.endsCell(s.text[n]) {
		n++
	}
	cell := s.text[:n]
	s.text = s.text[n:]
	return cell
}

func (s *splitter) endsCell(c byte) bool { return c == s.separator || c == '\n' || c == '\r' }

func (s *splitter) quotedCell() (string, bool) {
	body, quoted := strings.CutPrefix(s.skipSpaces(s.text), `"`)
	if !quoted {
		return "", false
	}
	end := closingQuote(body[:min(len(body), MaxLineBytes)])
	if end < 0 {
		return "", false
	}
	cell, rest := body[:end], s.skipSpaces(body[end+1:])
	if rest != "" && !s.endsCell(rest[0]) {
		return "", false
	}
	s.text = rest
	s.line += strings.Count(cell, "\n") + strings.Count(cell, "\r") - strings.Count(cell, "\r\n")
	return strings.ReplaceAll(cell, `""`, `"`), true
}

func (s *splitter) skipSpaces(text string) string {
	if s.separator == ' ' {
		return text
	}
	return strings.TrimLeft(text, " ")
}

// closingQuote returns the position of the first quote that is not doubled, or -1.
func closingQuote(body string) int {
	for at := 0; ; at += 2 {
		n := strings.IndexByte(body[at:], '"')
		if n < 0 {
			return -1
		}
		at += n
		if !strings.HasPrefix(body[at:], `""`) {
			return at
		}
	}
}
