package targets

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

// MaxLineBytes is the longest line, or quoted run of lines, that a text list may have.
const MaxLineBytes = 1 << 20

// noDelimiter makes each line one cell.
const noDelimiter = '\n'

// splitter cuts text into rows. encoding/csv does not fit: it knows no CR line ends, has no bound on a record,
// and either stops at a stray quote or lets it swallow the following lines without a word.
// Here a quote that is not properly closed is plain text.
type splitter struct {
	source    io.Reader // nil once it has ended
	text      string    // read, but not yet split
	line      int       // lines before text
	delimiter byte
	literal   bool // quotes are part of the cell
	cells     []string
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
	s.cells = append(s.cells[:0], s.cell())
	for s.delimiter != noDelimiter && s.text != "" && s.text[0] == s.delimiter {
		s.text = s.text[1:]
		s.cells = append(s.cells, s.cell())
	}
	if size-len(s.text) > MaxLineBytes {
		return row{}, fmt.Errorf("line %d is longer than %d MiB: put one target on each line", line, MaxLineBytes>>20)
	}
	s.text = strings.TrimPrefix(strings.TrimPrefix(s.text, "\r"), "\n")
	return row{line, s.cells}, nil
}

func (s *splitter) cell() string {
	if !s.literal {
		if cell, ok := s.quotedCell(); ok {
			return cell
		}
	}
	n := 0
	for n < len(s.text) && !s.endsCell(s.text[n]) {
		n++
	}
	cell := s.text[:n]
	s.text = s.text[n:]
	return cell
}

func (s *splitter) endsCell(c byte) bool { return c == s.delimiter || c == '\n' || c == '\r' }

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
	if s.delimiter == ' ' {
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
		if at += n; !strings.HasPrefix(body[at:], `""`) {
			return at
		}
	}
}
