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
// The texts of its rows share memory with the body, which must not change.
func Read(shape Shape, response Response) Result { return new(Buffer).Read(shape, response) }

// Buffer is the memory for the rows of one response after another.
type Buffer struct {
	cells   schemas.Row
	changes []schemas.Change
}

// Read is like the function Read, but the changes are valid only until its next call.
func (b *Buffer) Read(shape Shape, response Response) Result {
	clear(b.cells)
	b.cells = b.cells[:0]
	r := &reader{Response: response, buffer: b, json: jx.DecodeBytes(response.Body), seen: schemas.Time(response.ObservedAt), targetKey: response.Target.Key()}
	r.result.Changes = b.changes[:0]
	if err := shape(r); err != nil {
		return Result{Err: explain(err)}
	}
	b.changes = r.result.Changes
	return r.result
}

// newRow returns a row of NULLs.
func (b *Buffer) newRow(table *schemas.Table) schemas.Row {
	n := len(table.Columns)
	if len(b.cells)+n > cap(b.cells) {
		b.cells = make(schemas.Row, 0, 2*cap(b.cells)+n)
	}
	start := len(b.cells)
	b.cells = b.cells[:start+n]
	return slices.Clip(b.cells[start:])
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
	buffer    *Buffer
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
