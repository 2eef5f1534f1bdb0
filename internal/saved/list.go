package saved

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
)

// enterList passes over an object's members, up to its end or into its list of
// tweets or users, and reports whether it is in a list. That is how a response
// streams when it is too large as a whole. before stands for the part of the
// object that has been read.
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
