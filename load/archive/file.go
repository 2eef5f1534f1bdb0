package archive

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"sorsa-etl/internal/durable"
	"sorsa-etl/schemas"
)

// rowGroupBytes bounds the memory that writing or reading a file takes.
const rowGroupBytes = 4 << 20

// Writer fills one Parquet file, which gets its name only once it is whole.
type Writer struct {
	path     string
	temp     *os.File
	buffer   *bufio.Writer
	parquet  *pqarrow.FileWriter
	rows     *array.RecordBuilder
	buffered int
}

func newWriter(tempDir, path string) (*Writer, error) {
	temp, err := os.OpenFile(tempPath(tempDir), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	w := &Writer{path: path, temp: temp, buffer: bufio.NewWriterSize(temp, 256<<10)}
	w.parquet, err = pqarrow.NewFileWriter(schemas.Responses.Schema, w.buffer, parquet.NewWriterProperties(
		parquet.WithCompression(compress.Codecs.Zstd), parquet.WithCompressionLevel(1),
		parquet.WithDictionaryDefault(false), parquet.WithStatsFor("body", false),
	), pqarrow.DefaultWriterProps())
	if err != nil {
		return nil, errors.Join(err, temp.Close())
	}
	w.rows = array.NewRecordBuilder(memory.DefaultAllocator, schemas.Responses.Schema)
	return w, w.parquet.AppendKeyValueMetadata("pandas", schemas.Responses.PandasMetadata())
}

// Add appends a response.
func (w *Writer) Add(r Response) error {
	for i, cell := range r.cells() {
		appendCell(w.rows.Field(i), cell)
	}
	bodies := w.rows.Field(bodyColumn).(*array.BinaryBuilder)
	if w.buffered == 0 {
		bodies.ReserveData(min(rowGroupBytes, 64*len(r.Body)))
	}
	bodies.Append(r.Body)
	if w.buffered += len(r.Body) + 1; w.buffered < rowGroupBytes*7/8 {
		return nil
	}
	return w.flush()
}

func (w *Writer) flush() error {
	if w.buffered == 0 {
		return nil
	}
	w.buffered = 0
	group := w.rows.NewRecordBatch()
	defer group.Release()
	return w.parquet.Write(group)
}

// Seal finishes the file, and makes it durable under its name.
func (w *Writer) Seal() error {
	if err := errors.Join(w.flush(), w.parquet.Close(), w.buffer.Flush(), w.temp.Close()); err != nil {
		return fmt.Errorf("store responses: %w", err)
	}
	return durable.Rename(w.temp.Name(), w.path)
}

func appendCell(b array.Builder, cell schemas.Cell) {
	if !cell.Known {
		b.AppendNull()
		return
	}
	switch b := b.(type) {
	case *array.Int64Builder:
		b.Append(cell.Int)
	case *array.TimestampBuilder:
		b.Append(arrow.Timestamp(cell.Int))
	case *array.BooleanBuilder:
		b.Append(cell.Bool())
	case *array.StringBuilder:
		b.Append(cell.Text)
	}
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
		return schemas.Text(string([]byte(column.ValueStr(i))))
	}
}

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
		if err := each(responseOf(cells, batch.Column(bodyColumn).(*array.Binary).Value(row))); err != nil {
			return err
		}
	}
	return nil
}
