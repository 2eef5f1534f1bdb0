package transform

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/go-faster/jx"

	"sorsa-etl/internal/lenient"
	"sorsa-etl/schemas"
)

func readCell(d *jx.Decoder, column *schemas.Column) (schemas.Cell, error) {
	switch column.Storage {
	case schemas.AsInt:
		n, ok, err := lenient.Int(d)
		return known(schemas.Int(n), ok && (n > 0 || !isID(column.Name))), err
	case schemas.AsFloat:
		f, ok, err := lenient.Float(d)
		return known(schemas.Float(f), ok), err
	case schemas.AsBool:
		b, ok, err := lenient.Bool(d)
		return known(schemas.Bool(b), ok), err
	case schemas.AsTime:
		t, err := lenient.Time(d)
		return schemas.Time(t), err
	case schemas.AsText:
		cleared := column.Clearable && d.Next() == jx.Null
		s, ok, err := lenient.SharedText(d)
		return schemas.Cell{Text: s, Known: cleared || ok && (s != "" || column.Clearable)}, err
	default:
		return readNested(d, column.Type)
	}
}

func isID(name string) bool { return name == "id" || strings.HasSuffix(name, "_id") }

func known(cell schemas.Cell, ok bool) schemas.Cell {
	if !ok {
		return schemas.Cell{}
	}
	return cell
}

var emptyList = schemas.Text("[]")

// readNested rewrites a list or struct as JSON of exactly its column's type.
// The API writes an empty list as null, [] or {}.
func readNested(d *jx.Decoder, of arrow.DataType) (schemas.Cell, error) {
	switch of := of.(type) {
	case *arrow.ListType:
		if d.Next() != jx.Array {
			return emptyList, d.Skip()
		}
		return readList(d, of.Elem())
	case *arrow.StructType:
		if d.Next() == jx.Object {
			return readStruct(d, of)
		}
	}
	return schemas.Cell{}, d.Skip()
}

func readList(d *jx.Decoder, element arrow.DataType) (schemas.Cell, error) {
	column := schemas.Column{Type: element, Storage: schemas.StorageOf(element)}
	e := jx.GetEncoder()
	defer jx.PutEncoder(e)
	e.ArrStart()
	err := d.Arr(func(d *jx.Decoder) error {
		cell, err := readCell(d, &column)
		if cell.Known {
			writeCell(e, column.Storage, cell)
		}
		return err
	})
	e.ArrEnd()
	if len(e.Bytes()) == len(emptyList.Text) {
		return emptyList, err
	}
	return schemas.Text(e.String()), err
}

func readStruct(d *jx.Decoder, of *arrow.StructType) (schemas.Cell, error) {
	cells := make(schemas.Row, of.NumFields())
	err := d.ObjBytes(func(d *jx.Decoder, key []byte) (err error) {
		i, ok := of.FieldIdx(string(key))
		if !ok {
			return d.Skip()
		}
		member := of.Field(i)
		cells[i], err = readCell(d, &schemas.Column{Name: member.Name, Type: member.Type, Storage: schemas.StorageOf(member.Type)})
		return err
	})
	e := jx.GetEncoder()
	defer jx.PutEncoder(e)
	e.ObjStart()
	for i, cell := range cells {
		e.FieldStart(of.Field(i).Name)
		writeCell(e, schemas.StorageOf(of.Field(i).Type), cell)
	}
	e.ObjEnd()
	return schemas.Text(e.String()), err
}

func writeCell(e *jx.Encoder, storage schemas.Storage, cell schemas.Cell) {
	switch {
	case !cell.Known:
		e.Null()
	case storage == schemas.AsInt:
		e.Int64(cell.Int)
	case storage == schemas.AsFloat:
		e.Float64(cell.Float())
	case storage == schemas.AsBool:
		e.Bool(cell.Bool())
	case storage == schemas.AsTime:
		e.Str(cell.Time().Format("2006-01-02 15:04:05.999999-07"))
	case storage == schemas.AsText:
		e.Str(cell.Text)
	default:
		e.RawStr(cell.Text)
	}
}

func textList(items []string) schemas.Cell {
	if len(items) == 0 {
		return emptyList
	}
	e := jx.GetEncoder()
	defer jx.PutEncoder(e)
	e.ArrStart()
	for _, item := range items {
		e.Str(item)
	}
	e.ArrEnd()
	return schemas.Text(e.String())
}
