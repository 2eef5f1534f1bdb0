package saved

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var (
	errNotObject = errors.New("not a JSON object")
	errNotJSON   = errors.New("not valid JSON, or cut off")
	errCutOff    = errors.New("cut off by the end of the file")
	errOpenArray = errors.New("the file ends inside an array, so it may have been cut off")
	errPython    = errors.New("a Python dict, which is not JSON; save it with json.dumps")
	errTooDeep   = errors.New("nested more than 10,000 deep")
	errTooLarge  = fmt.Errorf("the object is larger than %d MiB", MaxObjectBytes>>20)
)

var pythonDict = regexp.MustCompile(`^\{\s*u?'`)

// diagnose names what is wrong with the text that starts here. The decoder's own
// error has an entry for each level, and an offset that means nothing to a user.
func (s *splitter) diagnose(err error) error {
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		err = cause
	}
	switch {
	case pythonDict.Match(s.unread[:min(len(s.unread), 64)]):
		return errPython
	case strings.Contains(err.Error(), "depth"):
		return errTooDeep
	default:
		return errNotJSON
	}
}

// notAnObject reports the text that starts here. A string in an array is all that
// is lost, since the array may be the whole file on one line.
func (s *splitter) notAnObject() Piece {
	if s.depth > 0 && s.unread[0] == '"' && !s.damaged {
		if n, err := s.valueLength(); err == nil {
			return s.take(n, errNotObject)
		}
	}
	return s.broken(errNotObject)
}

// broken reports the text that starts here, and skips to the next line on which
// a value starts no further in than this one did.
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
