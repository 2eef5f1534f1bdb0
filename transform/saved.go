package transform

import (
	"errors"
	"io"

	"github.com/go-faster/jx"
)

// Saved reads what another script saved: one or more objects, each a whole
// response, a bare tweet or a bare account.
func Saved(r *reader) error {
	r.saved = true
	for {
		shape, err := recognise(r.json)
		if err != nil {
			return err
		}
		if err := shape(r); err != nil {
			return err
		}
		if r.json.Next() == jx.Object {
			continue
		}
		if err := r.json.Skip(); !errors.Is(err, io.EOF) {
			return unreadable("not valid JSON: more text follows the object")
		}
		return nil
	}
}

var shapesByKey = map[string]Shape{
	"tweets":    Tweets,
	"users":     Users,
	"full_text": (*reader).returnedTweet,
	"username": func(r *reader) error {
		id, err := r.user()
		r.item(id)
		return err
	},
}

// X's own formats share a few names with Sorsa's, and would load without authors or counts.
var foreignKeys = []string{"id_str", "screen_name", "public_metrics"}

const errForeign = unreadable("from X's own API, whose fields differ; only Sorsa's responses can be imported")

var errRecognised = errors.New("recognised")

// recognise looks ahead for the first key that gives the object away.
func recognise(d *jx.Decoder) (shape Shape, err error) {
	refusal := unreadable(`not a Sorsa response, tweet or user: it has no "tweets", "users", "full_text" or "username"`)
	err = d.Capture(func(d *jx.Decoder) error {
		return d.ObjBytes(func(d *jx.Decoder, key []byte) error {
			shape = shapesByKey[string(key)]
			if shape != nil {
				return errRecognised
			}
			if string(key) == "message" {
				refusal = "a saved error message, with no data"
			}
			return d.Skip()
		})
	})
	switch {
	case shape != nil:
		return shape, nil
	case err != nil:
		return nil, err
	default:
		return nil, refusal
	}
}

// Unreadable is the shape of text that is already known to be no object.
func Unreadable(cause error) Shape {
	return func(*reader) error { return unreadable(cause.Error()) }
}
