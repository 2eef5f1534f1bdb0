package targets

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// delimiters are in order of preference: the commoner a sign is in ordinary text, the later it comes.
var delimiters = []byte{noDelimiter, '\t', ';', '|', ','}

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
	return c.readRows(l, s)
}

// chooseDelimiter sets the delimiter under which the start of the text makes most sense, and returns that start.
func (req request) chooseDelimiter(s *splitter) ([]row, error) {
	candidates := delimiters
	if m := sepLine.FindStringSubmatch(s.text); m != nil {
		s.text, s.line, candidates = s.text[len(m[0]):], 1, []byte(m[1])
	}
	var best []row
	bestScore := -1
	for _, d := range candidates {
		head, err := sample(req.typ, &splitter{text: s.text, line: s.line, delimiter: d})
		if err != nil {
			return nil, err
		}
		if s.source != nil && len(head) > 1 {
			head = head[:len(head)-1] // it may be cut by the end of the buffer
		}
		if score := req.score(head); score > bestScore {
			best, bestScore, s.delimiter = head, score, d
		}
	}
	return best, nil
}

// score says how well a way of splitting explains the rows: a header counts most, then each row with a target.
func (req request) score(head []row) int {
	width := 1
	if at := req.namedHeader(head); at >= 0 {
		width = len(head[at].cells)
		if width == 1 && slices.ContainsFunc(head, func(r row) bool { return len(r.cells) > 1 }) {
			return 0 // the header has no such delimiter
		}
		if width > 1 {
			return 2*sampleRows + count(head[at:], func(r row) bool { return len(r.cells) == width })
		}
		return count(head, req.holdsTarget) + 1
	}
	split := count(head, func(r row) bool { return len(r.cells) > width })
	if req.typ == Query {
		if req.column == "" {
			return 0
		}
		return split
	}
	if split > 0 && 2*split < len(head) {
		return 0
	}
	return count(head, req.holdsTarget)
}

// quotedAsCSV reports whether the quotes in a single column of queries were put there by a CSV writer,
// which doubles them and has a reason for each pair. Otherwise they mark phrases.
func quotedAsCSV(s splitter) bool {
	s.source, s.literal = nil, true
	head, _ := sample(Query, &s) // this text has already been split once
	needless := func(r row) bool {
		return strings.HasPrefix(r.cell(0), `"`) && strings.Count(r.cell(0), `"`) == 2 && !strings.ContainsAny(r.cell(0), ",;")
	}
	return len(head) == 0 || needless(head[0]) || !slices.ContainsFunc(head, needless)
}
