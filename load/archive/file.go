package archive

import (
	"bufio"
	"errors"
	"fmt"
	"os"

	"github.com/DataDog/zstd"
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
	path    string
	temp    *os.File
	buffer  *bufio.Writer
	parquet *file.Writer

	// The next row group. The bodies are not copied, being nearly all of it.
	cells  []schemas.Row
	bodies []parquet.ByteArray
	bytes  int
}

func newWriter(tempDir, path string) (*Writer, error) {
	properties := parquet.NewWriterProperties(
		parquet.WithCompression(compress.Codecs.Zstd), parquet.WithCompressionLevel(1),
		parquet.WithDictionaryDefault(false), parquet.WithStatsFor("body", false), parquet.WithBatchSize(4), parquet.WithDataPageSize(512<<10),
	)
	schema, err := pqarrow.ToParquet(schemas.Responses.Schema, properties, pqarrow.DefaultWriterProps())
	if err != nil {
		return nil, err
	}
	temp, err := os.OpenFile(tempPath(tempDir), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	w := &Writer{path: path, temp: temp, buffer: bufio.NewWriterSize(temp, 64<<10)}
	w.parquet = file.NewParquetWriter(w.buffer, schema.Root(), file.WithWriterProps(properties))
	return w, w.parquet.AppendKeyValueMetadata("pandas", schemas.Responses.PandasMetadata())
}

// Add appends a response, whose body must not change afterwards.
func (w *Writer) Add(r Response) error {
	w.cells, w.bodies = append(w.cells, r.cells()), append(w.bodies, r.Body)
	w.bytes += len(r.Body) + 256
	if w.bytes < rowGroupBytes {
		return nil
	}
	return w.flush()
}

func (w *Writer) flush() error {
	if len(w.cells) == 0 {
		return nil
	}
	group, err := w.parquet.AppendRowGroupChecked()
	if err != nil {
		return fmt.Errorf("store responses: %w", err)
	}
	for i := range schemas.Responses.Columns {
		column, err := group.NextColumn()
		if err == nil {
			err = w.writeColumn(column, i)
		}
		if err != nil {
			return fmt.Errorf("store responses: %w", err)
		}
	}
	w.cells, w.bodies, w.bytes = nil, nil, 0
	return group.Close()
}

func (w *Writer) writeColumn(column file.ColumnChunkWriter, i int) (err error) {
	var known []schemas.Cell
	present := make([]int16, len(w.cells))
	for row, cells := range w.cells {
		if i == bodyColumn {
			present[row] = 1
		} else if cells[i].Known {
			present[row], known = 1, append(known, cells[i])
		}
	}
	switch column := column.(type) {
	case *file.Int64ColumnChunkWriter:
		_, err = column.WriteBatch(values(known, func(c schemas.Cell) int64 { return c.Int }), present, nil)
	case *file.BooleanColumnChunkWriter:
		_, err = column.WriteBatch(values(known, schemas.Cell.Bool), present, nil)
	case *file.ByteArrayColumnChunkWriter:
		texts := w.bodies
		if i != bodyColumn {
			texts = values(known, func(c schemas.Cell) parquet.ByteArray { return []byte(c.Text) })
		}
		_, err = column.WriteBatch(texts, present, nil)
	}
	return err
}

func values[T any](cells []schemas.Cell, value func(schemas.Cell) T) []T {
	all := make([]T, len(cells))
	for i, cell := range cells {
		all[i] = value(cell)
	}
	return all
}

// Seal finishes the file, and makes it durable under its name.
func (w *Writer) Seal() error {
	if err := errors.Join(w.flush(), w.parquet.Close(), w.buffer.Flush(), w.temp.Close()); err != nil {
		return fmt.Errorf("store responses: %w", err)
	}
	return durable.Rename(w.temp.Name(), w.path)
}

// Compressing the responses is much of an import's work, and the C library is
// faster at it than Arrow's own codec.
func init() { compress.RegisterCodec(compress.Codecs.Zstd, cZstd{}) }

type cZstd struct{}

func (c cZstd) Encode(dst, src []byte) []byte { return c.EncodeLevel(dst, src, zstd.BestSpeed) }

func (cZstd) EncodeLevel(dst, src []byte, level int) []byte {
	return must(zstd.CompressLevel(dst, src, level))
}

func (cZstd) CompressBound(size int64) int64 { return int64(zstd.CompressBound(int(size))) }

func (c cZstd) Decode(dst, src []byte) []byte { return must(c.DecodeWithError(dst, src)) }

func (cZstd) DecodeWithError(dst, src []byte) ([]byte, error) { return zstd.Decompress(dst, src) }

// must serves the methods to which Arrow gives no way to fail.
func must(bytes []byte, err error) []byte {
	if err != nil {
		panic(err)
	}
	return bytes
}
