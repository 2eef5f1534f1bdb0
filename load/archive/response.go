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
	return schemas.Row{
		schemas.Int(r.ID), schemas.Int(r.RunID), schemas.Time(r.ReceivedAt), schemas.Time(r.ObservedAt),
		schemas.Text(r.Kind), schemas.Text(r.Target), schemas.Text(r.Endpoint), schemas.Text(r.Request),
		{Int: int64(r.Status), Known: r.Status != 0}, schemas.Bool(r.Accepted),
	}
}

func responseOf(c schemas.Row, body []byte) Response {
	return Response{
		ID: c[0].Int, RunID: c[1].Int, ReceivedAt: c[2].Time(), ObservedAt: c[3].Time(),
		Kind: c[4].Text, Target: c[5].Text, Endpoint: c[6].Text, Request: c[7].Text,
		Status: int(c[8].Int), Accepted: c[9].Bool(), Body: body,
	}
}
