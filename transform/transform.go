// Package transform turns the bytes of a response into normalised rows. Its
// functions are pure: the same response always gives the same rows, which is
// what lets a warehouse be replayed from its archive.
package transform

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-faster/jx"

	"sorsa-etl/internal/targets"
	"sorsa-etl/schemas"
)

// Response is a body, with what it is the answer to.
type Response struct {
	Kind string
	// Target is zero for a batch.
	Target   targets.Target
	Endpoint string
	// ObservedAt is the zero time for an undated import.
	ObservedAt time.Time
	Body       []byte
}

// Result is everything that a response holds.
type Result struct {
	Changes []schemas.Change
	// Items counts the top-level items, the rejected ones included.
	Items   int
	Rejects []Reject
	// UnknownFields names, as table.field, what no column takes.
	UnknownFields []string
	// Err says why the response as a whole is unreadable. There are no changes then.
	Err error
}

// Reject is an item that could not be read.
type Reject struct {
	// Position counts from 1.
	Position int
	Reason   string
}

// Shape reads one kind of response.
type Shape func(*reader) error

// Read applies a shape to a response.
func Read(shape Shape, response Response) Result {
	r := &reader{Response: response, json: jx.DecodeBytes(response.Body), seen: schemas.Time(response.ObservedAt), targetKey: response.Target.Key()}
	// About right for tweets, which spares growing it.
	r.result.Changes = make([]schemas.Change, 0, min(len(response.Body)/400, 1024))
	if err := shape(r); err != nil {
		return Result{Err: explain(err)}
	}
	return r.result
}

// unreadable is a fault of the content, as opposed to the syntax.
type unreadable string

func (u unreadable) Error() string { return string(u) }

// explain drops the decoder's trail, which has an entry for each level.
func explain(err error) error {
	if content, ok := errors.AsType[unreadable](err); ok {
		return content
	}
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		err = cause
	}
	return fmt.Errorf("not valid JSON: %w", err)
}

// reader holds the state of one Read.
type reader struct {
	Response
	json      *jx.Decoder
	seen      schemas.Cell
	targetKey string
	result    Result
	// saved means that the body comes from a file, which anything may have written.
	saved bool
}

func (r *reader) emit(table *schemas.Table, row schemas.Row) {
	r.result.Changes = append(r.result.Changes, schemas.Change{Table: table, Row: row})
}

func (r *reader) lastEmitted() schemas.Row { return r.result.Changes[len(r.result.Changes)-1].Row }

// item counts a top-level item, and rejects it if it has no id.
func (r *reader) item(id schemas.Cell) (usable bool) {
	r.result.Items++
	if !id.Known {
		r.reject(r.result.Items, "no usable id")
	}
	return id.Known
}

func (r *reader) reject(position int, reason string) {
	r.result.Rejects = append(r.result.Rejects, Reject{Position: position, Reason: reason})
}

// maxUnknownFields keeps a response full of odd keys from taking quadratic time.
const maxUnknownFields = 32

func (r *reader) skipUnknown(table *schemas.Table, key []byte) error {
	if r.saved && slices.Contains(foreignKeys, string(key)) {
		return errForeign
	}
	name := table.Name + "." + string(key)
	if unknown := r.result.UnknownFields; len(unknown) < maxUnknownFields && !slices.Contains(unknown, name) {
		r.result.UnknownFields = append(unknown, name)
	}
	return r.json.Skip()
}

func idCell(id int64) schemas.Cell { return known(schemas.Int(id), id != 0) }
