package archive

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"sorsa-etl/schemas"
)

// readFile calls each for the responses of a file, in order.
func readFile(path string, each func(Response) error) error {
	source, err := file.OpenParquetFile(path, false)
	if err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	defer func() { _ = source.Close() }()
	reader, err := pqarrow.NewFileReader(source, pqarrow.ArrowReadProperties{BatchSize: 64}, memory.DefaultAllocator)
	if err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	batches, err := reader.GetRecordReader(context.Background(), nil, nil)
	if err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	defer batches.Release()
	for batches.Next() {
		if err := eachResponse(batches.RecordBatch(), each); err != nil {
			return err
		}
	}
	if err := batches.Err(); err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}

func eachResponse(batch arrow.RecordBatch, each func(Response) error) error {
	cells := make(schemas.Row, bodyColumn)
	for row := range int(batch.NumRows()) {
		for i := range cells {
			cells[i] = cellAt(batch.Column(i), row)
		}
		body := batch.Column(bodyColumn).(*array.Binary).Value(row)
		if err := each(responseOf(cells, bytes.Clone(body))); err != nil {
			return err
		}
	}
	return nil
}

func cellAt(column arrow.Array, i int) schemas.Cell {
	if column.IsNull(i) {
		return schemas.Cell{}
	}
	switch column := column.(type) {
	case *array.Int64:
		return schemas.Int(column.Value(i))
	case *array.Timestamp:
		return schemas.Int(int64(column.Value(i)))
	case *array.Boolean:
		return schemas.Bool(column.Value(i))
	default:
		return schemas.Text(strings.Clone(column.ValueStr(i)))
	}
}
