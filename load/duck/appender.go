package duck

import (
	"encoding/binary"
	"fmt"
	"iter"
	"reflect"
	"runtime"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/duckdb/duckdb-go/v2/mapping"

	"sorsa-etl/schemas"
)

// Insert appends rows to a table that has these columns. Text that is not UTF-8 becomes NULL.
func (s *Session) Insert(table string, columns []schemas.Column, rows iter.Seq[schemas.Row]) error {
	list := make([]string, len(columns))
	for i, c := range columns {
		list[i] = schemas.Identifier(c.Name)
		if c.Storage == schemas.AsJSON {
			list[i] = fromJSON(list[i], c.Type)
		}
	}
	statement := fmt.Sprintf("INSERT INTO %s SELECT %s FROM appended", table, strings.Join(list, ", "))
	return s.conn.Raw(func(conn any) error {
		a, err := newAppender(handleOf(conn.(*duckdb.Conn)), statement, columns)
		defer a.close()
		if err != nil {
			return err
		}
		for row := range rows {
			if err := a.append(row); err != nil {
				return err
			}
		}
		if err := a.sendChunk(); err != nil {
			return err
		}
		return a.check(mapping.AppenderFlush(a.handle))
	})
}

// handleOf returns the connection in the form that DuckDB's C functions take. The driver does not export it.
func handleOf(conn *duckdb.Conn) mapping.Connection {
	return mapping.Connection{Ptr: reflect.ValueOf(conn).Elem().FieldByName("conn").FieldByName("Ptr").UnsafePointer()}
}

// appender writes cells straight into DuckDB's vectors. The driver's own makes a
// call into C for each text and each NULL, which was a fifth of a load's time.
type appender struct {
	handle  mapping.Appender
	chunk   mapping.DataChunk
	vectors []vector
	rows    int
	// texts holds the chunk's longer texts, until DuckDB has copied them.
	texts  []byte
	pinner runtime.Pinner
}

// vector is the memory of one column of a chunk.
type vector struct {
	storage schemas.Storage
	values  unsafe.Pointer
	// valid has a bit for each row, which is cleared for NULL.
	valid *[chunkRows / 64]uint64
}

// chunkRows is the size of DuckDB's vectors.
const chunkRows = 2048

var appendedTypes = map[schemas.Storage]mapping.Type{
	schemas.AsInt:   mapping.TypeBigInt,
	schemas.AsFloat: mapping.TypeDouble,
	schemas.AsBool:  mapping.TypeBoolean,
	schemas.AsTime:  mapping.TypeTimestampTZ,
	schemas.AsText:  mapping.TypeVarchar,
	schemas.AsJSON:  mapping.TypeVarchar,
}

// newAppender returns an appender to close, even with an error.
func newAppender(conn mapping.Connection, statement string, columns []schemas.Column) (*appender, error) {
	a, types := new(appender), make([]mapping.LogicalType, len(columns))
	for i, c := range columns {
		types[i] = mapping.CreateLogicalType(appendedTypes[c.Storage])
		defer mapping.DestroyLogicalType(&types[i])
		a.vectors = append(a.vectors, vector{storage: c.Storage})
	}
	a.chunk = mapping.CreateDataChunk(types)
	a.resetChunk()
	return a, a.check(mapping.AppenderCreateQuery(conn, statement, types, "appended", schemas.Names(columns), &a.handle))
}

func (a *appender) resetChunk() {
	mapping.DataChunkReset(a.chunk)
	for i := range a.vectors {
		v := mapping.DataChunkGetVector(a.chunk, mapping.IdxT(i))
		mapping.VectorEnsureValidityWritable(v)
		a.vectors[i].values, a.vectors[i].valid = mapping.VectorGetData(v), (*[chunkRows / 64]uint64)(mapping.VectorGetValidity(v))
	}
	a.rows, a.texts = 0, a.texts[:0]
}

func (a *appender) sendChunk() error {
	if a.rows == 0 {
		return nil
	}
	defer a.resetChunk()
	mapping.DataChunkSetSize(a.chunk, mapping.IdxT(a.rows))
	return a.check(mapping.AppendDataChunk(a.handle, a.chunk))
}

func (a *appender) append(row schemas.Row) error {
	if err := a.makeRoom(row); err != nil {
		return err
	}
	for i := range a.vectors {
		v, cell := &a.vectors[i], &row[i]
		isText := v.storage == schemas.AsText || v.storage == schemas.AsJSON
		switch {
		case !cell.Known || isText && !utf8.ValidString(cell.Text):
			v.valid[a.rows/64] &^= 1 << (a.rows % 64)
		case isText:
			(*[chunkRows]storedText)(v.values)[a.rows] = a.store(cell.Text)
		case v.storage == schemas.AsBool:
			(*[chunkRows]bool)(v.values)[a.rows] = cell.Bool()
		default:
			// A cell holds a time and a float in the same bits as DuckDB does.
			(*[chunkRows]int64)(v.values)[a.rows] = cell.Int
		}
	}
	a.rows++
	return nil
}

// maxChunkTexts is the size to which texts grows, unless one row needs more.
const maxChunkTexts = 1 << 20

// makeRoom sends the chunk if the row does not fit, since texts must not move while a vector points into it.
func (a *appender) makeRoom(row schemas.Row) error {
	needed := 0
	for i := range row {
		needed += len(row[i].Text)
	}
	fits := len(a.texts)+needed <= cap(a.texts)
	if fits && a.rows < chunkRows {
		return nil
	}
	err := a.sendChunk()
	if size := max(needed, min(8*cap(a.texts)+4096, maxChunkTexts)); !fits && size > cap(a.texts) {
		a.pinner.Unpin()
		a.texts = make([]byte, 0, size)
		a.pinner.Pin(unsafe.SliceData(a.texts))
	}
	return err
}

// storedText is duckdb_string_t: a length, and then a text of up to 12 bytes, or
// else its first 4 bytes and its address.
type storedText [16]byte

func (a *appender) store(text string) (stored storedText) {
	binary.NativeEndian.PutUint32(stored[:], uint32(len(text)))
	if copy(stored[4:], text) < len(text) {
		a.texts = append(a.texts, text...)
		binary.NativeEndian.PutUint64(stored[8:], uint64(uintptr(unsafe.Pointer(&a.texts[len(a.texts)-len(text)]))))
	}
	return stored
}

func (a *appender) check(state mapping.State) error {
	if state != mapping.StateError {
		return nil
	}
	cause := mapping.AppenderErrorData(a.handle)
	defer mapping.DestroyErrorData(&cause)
	return &duckdb.Error{Type: duckdb.ErrorType(mapping.ErrorDataErrorType(cause)), Msg: mapping.ErrorDataMessage(cause)}
}

// close drops the rows that were not flushed.
func (a *appender) close() {
	mapping.AppenderClear(a.handle)
	mapping.AppenderDestroy(&a.handle)
	mapping.DestroyDataChunk(&a.chunk)
	a.pinner.Unpin()
}
