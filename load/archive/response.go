package archive

import (
	"time"

	"sorsa-etl/schemas"
)

// Response is one row of the archive.
type Response struct {
	ID, RunID              int64
	ReceivedAt, ObservedAt time.Time
	Kind, Target           string
	Endpoint, Request      string
	Status                 int
	Accepted               bool
	Body                   []byte
}

// bodyColumn is the last column; the others travel as cells.
var bodyColumn = schemas.Responses.Index("body")

func (r Response) cells() schemas.Row {
	// The outer fields take the place of r's: an import has no status.
	cells := struct {
		Response
		Status, Body *int
	}{Response: r}
	if r.Status != 0 {
		cells.Status = &r.Status
	}
	return schemas.Put(schemas.Responses, cells).Row
}
