package archive

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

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

// Each calls each for the file's responses, in order.
func (f File) Each(each func(Response) error) error { return readFile(f.Path, each) }

// readFile calls each for the responses of a file, in order.
func readFile(path string, each func(Response) error) error {
	source, err := file.OpenParquetFile(path, false)
	if err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	defer func() { _ = source.Close() }()
	var batches pqarrow.RecordReader
	reader, err := pqarrow.NewFileReader(source, pqarrow.ArrowReadProperties{BatchSize: 64}, memory.DefaultAllocator)
	if err == nil {
		batches, err = reader.GetRecordReader(context.Background(), nil, nil)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	defer batches.Release()
	for batches.Next() {
		for _, r := range responsesOf(batches.RecordBatch()) {
			if err := each(r); err != nil {
				return err
			}
		}
	}
	if err := batches.Err(); err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}

func responsesOf(batch arrow.RecordBatch) []Response {
	responses := make([]Response, batch.NumRows())
	for i, column := range batch.Columns() {
		field, known := schemas.FieldFor(reflect.TypeFor[Response](), batch.ColumnName(i))
		for row := range responses {
			if known && column.IsValid(row) {
				reflect.ValueOf(&responses[row]).Elem().FieldByIndex(field.Index).Set(reflect.ValueOf(valueAt(column, row)).Convert(field.Type))
			}
		}
	}
	return responses
}

// valueAt copies a value out of Arrow's buffers, which the next batch reuses.
func valueAt(column arrow.Array, row int) any {
	switch column := column.(type) {
	case *array.Timestamp:
		return time.UnixMicro(int64(column.Value(row))).UTC()
	case *array.Binary:
		return bytes.Clone(column.Value(row))
	case *array.String:
		return strings.Clone(column.Value(row))
	default:
		return column.GetOneForMarshal(row)
	}
}
