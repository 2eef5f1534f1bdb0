package saved

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/go-faster/jx"
)

type splitter struct {
	window
	// depth counts the open arrays.
	depth int
	// listDepth is the depth of a large response's list, or 0 outside one.
	listDepth int
	// damaged means that text was passed over, so brackets may no longer match.
	damaged bool
}

// separators holds JSON's own, that of JSON text sequences, and DOS's end of file.
const separators = " \n\r\t,\x1e\x1a"

func (s *splitter) next() (Piece, bool) {
	for s.more() {
		switch c := s.unread[0]; {
		case strings.IndexByte(separators, c) >= 0:
			s.skip(1)
		case c == '[':
			s.depth++
			s.skip(1)
		case c == ']' && (s.depth > 0 || s.damaged):
			s.closeArray()
		case c == '{':
			if piece, ok := s.object(); ok {
				return piece, true
			}
		case s.skipWord("null"), s.skipWord("\uFEFF"):
			// Files that were joined each bring their own byte order mark.
		default:
			return s.notAnObject(), true
		}
	}
	return Piece{}, false
}

func (s *splitter) take(n int, err error) Piece {
	piece := Piece{Line: s.line, Text: bytes.Clone(s.unread[:n]), Err: err}
	s.skip(n)
	return piece
}

// object reads the object that starts here. If that is too large but holds a list, it enters the list and returns false.
func (s *splitter) object() (Piece, bool) {
	if n := s.wholeLine(); n > 0 {
		return s.take(n, nil), true
	}
	n, err := s.valueLength()
	switch {
	case err == nil:
		return s.take(n, nil), true
	case errors.Is(err, errTooLarge) && s.listDepth == 0 && s.enterList(""):
		return Piece{}, false
	default:
		return s.broken(err), true
	}
}

// wholeLine returns the length of a line of JSON Lines, or 0. Such a line is left
// for the transformer to check, which spares a pass. The next line must start with {:
// that cannot follow } inside an object, so this line is a whole one.
func (s *splitter) wholeLine() int {
	if s.column > 0 {
		return 0
	}
	line := s.restOfLine()
	object := bytes.TrimRight(line, " \t\r")
	if len(line) > MaxObjectBytes || !bytes.HasPrefix(object, []byte(`{"`)) || !bytes.HasSuffix(object, []byte("}")) ||
		!bytes.HasPrefix(s.unread[len(line):], []byte("\n{")) {
		return 0
	}
	return len(object)
}

// valueLength measures the JSON value that starts here.
func (s *splitter) valueLength() (int, error) {
	for {
		raw, err := jx.DecodeBytes(s.unread[:min(len(s.unread), MaxObjectBytes)]).Raw()
		switch {
		case err == nil:
			return len(raw), nil
		case !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, io.EOF):
			return 0, diagnose(s.unread)
		case s.full():
			return 0, errTooLarge
		case !s.fill():
			return 0, errCutOff
		}
	}
}

func (s *splitter) closeArray() {
	s.skip(1)
	s.depth = max(0, s.depth-1)
	if s.depth < s.listDepth {
		s.leaveList()
	}
}

// enterList passes over an object's members, up to its end or into its list of
// tweets or users, and reports whether it is in a list. That is how a response
// streams when it is too large as a whole. before is JSON that takes the place of
// the part of the object that was already read, so that the decoder starts inside it.
func (s *splitter) enterList(before string) bool {
	// Unlike jx, this decoder tells its offset.
	d := json.NewDecoder(io.MultiReader(strings.NewReader(before), bytes.NewReader(s.unread)))
	stop, err := seekList(d)
	inList := err == nil && stop == json.Delim('[')
	if inList || stop == json.Delim('}') && before != "" {
		s.skip(int(d.InputOffset()) - len(before))
	}
	if inList {
		s.depth++
		s.listDepth = s.depth
	}
	return inList
}

func (s *splitter) leaveList() {
	s.listDepth = 0
	s.fill()
	s.enterList(`{"":[]`)
}

// seekList reads up to the [ that opens the list, or else the object's }.
func seekList(d *json.Decoder) (token json.Token, err error) {
	for token, err = d.Token(); err == nil && token != json.Delim('}'); token, err = d.Token() {
		switch token {
		case json.Delim('{'):
		case "tweets", "users":
			if value, err := d.Token(); err != nil || value != nil {
				return value, err
			}
		default:
			if err := d.Decode(new(json.RawMessage)); err != nil {
				return nil, err
			}
		}
	}
	return token, err
}
