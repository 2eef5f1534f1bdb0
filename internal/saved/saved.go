// Package saved splits the files that other scripts save into JSON objects: JSON
// Lines, one document, several in a row, or arrays, gzipped or not. It streams,
// and after a broken object it goes on with the next line.
package saved

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxObjectBytes is the largest object that is read. Arrays have no limit, and
// nor has the list of tweets or users in a response.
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
	text, err := textOf(file)
	if err != nil {
		return explain(err)
	}
	s := &splitter{window: window{source: text, line: 1}}
	for piece, found := s.next(); found; piece, found = s.next() {
		if err := each(piece); err != nil {
			return err
		}
	}
	switch {
	case !errors.Is(s.err, io.EOF):
		return fmt.Errorf("line %d: %w", s.line, explain(s.err))
	case s.depth > 0 && !s.damaged:
		return each(Piece{Line: s.line, Err: errOpenArray})
	}
	return nil
}

func textOf(file io.Reader) (text io.Reader, err error) {
	buffered := bufio.NewReader(file)
	text = buffered
	if magic, _ := buffered.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		text, err = gzip.NewReader(buffered)
	}
	return transform.NewReader(text, unicode.BOMOverride(transform.Nop)), err
}

func explain(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the gzip file is cut off; copy or save it again")
	}
	return err
}
