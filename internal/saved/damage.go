package saved

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

var (
	errNotObject = errors.New("not a JSON object")
	errNotJSON   = errors.New("not valid JSON, or cut off")
	errCutOff    = errors.New("cut off by the end of the file")
	errOpenArray = errors.New("the file ends inside an array, so it may have been cut off")
	errPython    = errors.New("a Python dict, which is not JSON; save it with json.dumps")
	errNaN       = errors.New("it holds NaN or Infinity, which JSON lacks; write null instead")
	errLastComma = errors.New("it has a comma before a closing bracket, which JSON forbids")
	errTooDeep   = errors.New("nested more than 10,000 deep")
	errTooLarge  = fmt.Errorf("the object is larger than %d MiB", MaxObjectBytes>>20)
)

// diagnose names what is wrong with the JSON at the start of a text. It reads it
// again with the standard decoder, which says where it stopped.
func diagnose(text []byte) error {
	syntax, ok := errors.AsType[*json.SyntaxError](json.NewDecoder(bytes.NewReader(text)).Decode(new(json.RawMessage)))
	if !ok || syntax.Offset < 1 {
		return errNotJSON
	}
	before, fault := bytes.TrimSpace(text[:syntax.Offset-1]), text[syntax.Offset-1:]
	switch {
	case fault[0] == '\'' && len(before) == 1:
		return errPython
	case bytes.HasPrefix(fault, []byte("NaN")), bytes.HasPrefix(fault, []byte("Infinity")):
		return errNaN
	case (fault[0] == '}' || fault[0] == ']') && bytes.HasSuffix(before, []byte(",")):
		return errLastComma
	case strings.Contains(syntax.Error(), "depth"):
		return errTooDeep
	default:
		return errNotJSON
	}
}

// notAnObject reports the text that starts here. For a string in an array it skips
// only that string and not the line, since the line may be the whole file.
func (s *splitter) notAnObject() Piece {
	if s.depth > 0 && s.unread[0] == '"' && !s.damaged {
		if n, err := s.valueLength(); err == nil {
			return s.take(n, errNotObject)
		}
	}
	return s.broken(errNotObject)
}

// broken reports the text that starts here, and skips to the next line on which
// a value starts with no more indentation than this one had.
func (s *splitter) broken(cause error) Piece {
	indent := s.column
	piece := s.take(min(len(bytes.TrimSuffix(s.restOfLine(), []byte("\r"))), MaxObjectBytes), cause)
	s.damaged = true
	for s.more() {
		line := s.restOfLine()
		if s.column == 0 && startsValue(line, indent) {
			break
		}
		s.skip(min(len(line)+1, len(s.unread)))
	}
	return piece
}

// startsValue tells a line that belongs to a broken value from one that follows it.
func startsValue(line []byte, indent int) bool {
	text := bytes.TrimLeft(line, " \t\r")
	switch {
	case len(text) == 0 || len(line)-len(text) > indent:
		return false
	case indent == 0:
		return text[0] != '}'
	default:
		return text[0] == '{' || text[0] == '[' || text[0] == ']'
	}
}
