// Package saved splits the files that other scripts save into JSON objects: JSON
// Lines, one document, several in a row, or arrays, gzipped or not. It streams,
// and after a broken object it goes on with the next.
package saved

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/go-faster/jx"
	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxObjectBytes is the largest object that is read. Arrays have no limit.
const MaxObjectBytes = 16 << 20

// Piece is an object, or text that is not one.
type Piece struct {
	// Line is where it starts, from 1.
	Line int
	// Text is the object, or as much of the first bad line as the limit allows.
	Text []byte
	// Err is nil for what looks like an object. Its JSON may still be broken.
	Err error
}

// Split calls each for the pieces of a file, in order.
func Split(file io.Reader, each func(Piece) error) error {
	buffered := bufio.NewReader(file)
	if magic, _ := buffered.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return err
		}
		file = unzipped
	} else {
		file = buffered
	}
	s := &splitter{source: transform.NewReader(file, unicode.BOMOverride(transform.Nop)), line: 1}
	for {
		piece, found := s.next()
		if !found {
			break
		}
		if err := each(piece); err != nil {
			return err
		}
	}
	switch {
	case !errors.Is(s.err, io.EOF):
		return fmt.Errorf("line %d: %w", s.line, s.err)
	case s.depth > 0:
		return each(Piece{Line: s.line, Err: errors.New("the file ends inside an array, so it may have been cut off")})
	}
	return nil
}

type splitter struct {
	source io.Reader
	// err is why source has no more.
	err error
	// unread is the end of buffer that is still to be split.
	buffer, unread []byte

	line, column int
	// depth counts the open arrays, and wrapped says that they lie in an object.
	depth   int
	wrapped bool
}

// fill reads more, unless the source or the limit is at its end.
func (s *splitter) fill() bool {
	if s.err != nil || len(s.unread) > MaxObjectBytes {
		return false
	}
	if size := max(1<<20, 2*len(s.unread)); len(s.buffer) < size {
		s.buffer = make([]byte, size)
	}
	kept := copy(s.buffer, s.unread)
	n := kept
	for n < len(s.buffer) && s.err == nil {
		var read int
		read, s.err = s.source.Read(s.buffer[n:])
		n += read
	}
	s.unread = s.buffer[:n]
	return n > kept
}

func (s *splitter) skip(n int) {
	skipped := s.unread[:n]
	s.line += bytes.Count(skipped, []byte{'\n'})
	if last := bytes.LastIndexByte(skipped, '\n'); last >= 0 {
		s.column = n - last - 1
	} else {
		s.column += n
	}
	s.unread = s.unread[n:]
}

func (s *splitter) take(n int, err error) Piece {
	piece := Piece{Line: s.line, Text: bytes.Clone(s.unread[:n]), Err: err}
	s.skip(n)
	return piece
}

var byteOrderMark = []byte("\uFEFF")

func (s *splitter) next() (Piece, bool) {
	for len(s.unread) > 0 || s.fill() {
		switch c := s.unread[0]; {
		case c == ' ' || c == '\n' || c == '\r' || c == '\t' || c == ',' || c == 0x1e || c == 0x1a:
			s.skip(1)
		case c == '[':
			s.depth++
			s.skip(1)
		case c == ']' && s.depth > 0:
			s.closeArray()
		case c == '{':
			if piece, ok := s.object(); ok {
				return piece, true
			}
		case bytes.HasPrefix(s.unread, byteOrderMark):
			// Files that were joined each bring their own.
			s.skip(len(byteOrderMark))
		case bytes.HasPrefix(s.unread, []byte("null")):
			s.skip(len("null"))
		default:
			return s.broken(errors.New("not a JSON object")), true
		}
	}
	return Piece{}, false
}

// restOfLine returns the unread text up to the next line break, or the limit.
func (s *splitter) restOfLine() []byte {
	for {
		if end := bytes.IndexByte(s.unread, '\n'); end >= 0 {
			return s.unread[:end]
		}
		if !s.fill() {
			return s.unread
		}
	}
}

// A response that is too large as a whole is still a list that can be streamed.
var (
	wrapperStart = regexp.MustCompile(`^\{\s*("[^"]*"\s*:\s*("[^"]*"|[\w.+-]+)\s*,\s*)*"(tweets|users)"\s*:\s*\[`)
	wrapperEnd   = regexp.MustCompile(`^(\s*,\s*"[^"]*"\s*:\s*("[^"]*"|[\w.+-]+))*\s*(\}|,\s*"(tweets|users)"\s*:\s*\[)`)
)

// object reads the object that starts here. It gives none if it went inside.
func (s *splitter) object() (Piece, bool) {
	// A line of JSON Lines is left for the transformer to check, which spares a pass.
	if s.depth == 0 && s.column == 0 {
		if line := bytes.TrimRight(s.restOfLine(), " \t\r"); len(line) <= MaxObjectBytes && line[len(line)-1] == '}' {
			return s.take(len(line), nil), true
		}
	}
	for {
		raw, err := jx.DecodeBytes(s.unread[:min(len(s.unread), MaxObjectBytes)]).Raw()
		cutOff := errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
		switch {
		case err == nil:
			return s.take(len(raw), nil), true
		case cutOff && s.fill():
			continue
		}
		if start := wrapperStart.Find(s.unread[:min(len(s.unread), 4096)]); start != nil && s.depth == 0 && cutOff && len(s.unread) > MaxObjectBytes {
			s.depth, s.wrapped = 1, true
			s.skip(len(start))
			return Piece{}, false
		}
		if cutOff && len(s.unread) > MaxObjectBytes {
			return s.broken(fmt.Errorf("the object is larger than %d MiB", MaxObjectBytes>>20)), true
		}
		return s.broken(errors.New("not valid JSON, or cut off")), true
	}
}

func (s *splitter) closeArray() {
	s.skip(1)
	if s.depth--; s.depth > 0 || !s.wrapped {
		return
	}
	s.fill()
	end := wrapperEnd.Find(s.unread)
	if s.wrapped = bytes.HasSuffix(end, []byte("[")); s.wrapped {
		s.depth = 1
	}
	s.skip(len(end))
}

// broken reports the text that starts here, and skips to the next line on which
// a value starts no further in than this one did.
func (s *splitter) broken(cause error) Piece {
	indent := s.column
	piece := s.take(min(len(s.restOfLine()), MaxObjectBytes), cause)
	for len(s.unread) > 0 || s.fill() {
		line := s.restOfLine()
		text := bytes.TrimLeft(line, " \t")
		if s.column == 0 && len(text) > 0 && len(line)-len(text) <= indent && (indent == 0 && text[0] != '}' && text[0] != '\r' || bytes.IndexByte([]byte("{[]"), text[0]) >= 0) {
			if text[0] == '[' && len(line) == len(text) {
				s.depth = 0
			}
			return piece
		}
		s.skip(min(len(line)+1, len(s.unread)))
	}
	// The damage has been reported, whatever it left open.
	s.depth = 0
	return piece
}
