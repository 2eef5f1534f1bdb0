package transform

import (
	"github.com/go-faster/jx"

	"sorsa-etl/schemas"
)

// fields finds a table's column from the API's name for it. The names are kept by
// length, since comparing two or three is quicker than hashing one.
type fields [32][]field

type field struct {
	name   string
	column int
}

func (f *fields) find(key []byte) (column int, known bool) {
	for _, candidate := range f[len(key)%len(f)] {
		if candidate.name == string(key) {
			return candidate.column, true
		}
	}
	return 0, false
}

var fieldsOf = func() map[*schemas.Table]*fields {
	tables := make(map[*schemas.Table]*fields)
	for _, table := range schemas.Data {
		f := new(fields)
		for i, column := range table.Columns {
			for _, name := range column.Fields {
				length := len(name) % len(f)
				f[length] = append(f[length], field{name, i})
			}
		}
		tables[table] = f
	}
	return tables
}()

// otherField reads the value of a key that no column takes as it is.
type otherField func(key []byte) error

// object fills row from a JSON object, and leaves it alone for anything else.
// With a nil other, keys without a column are reported as unknown.
func (r *reader) object(table *schemas.Table, row schemas.Row, other otherField) error {
	if r.json.Next() != jx.Object {
		return r.json.Skip()
	}
	columns := fieldsOf[table]
	return r.json.ObjBytes(func(d *jx.Decoder, key []byte) (err error) {
		i, known := columns.find(key)
		switch {
		case known:
			row[i], err = readCell(d, &table.Columns[i])
			return err
		case other != nil:
			return other(key)
		default:
			return r.skipUnknown(table, key)
		}
	})
}

// list calls each for the items under one key of an object. A bare array or
// null, which an all-missing batch can be, is the list itself.
func (r *reader) list(key string, each func() error) error {
	items := func() error {
		if r.json.Next() != jx.Array {
			return r.json.Skip()
		}
		return r.json.Arr(func(*jx.Decoder) error { return each() })
	}
	if r.json.Next() != jx.Object {
		return items()
	}
	return r.json.ObjBytes(func(d *jx.Decoder, name []byte) error {
		switch {
		case string(name) == key:
			return items()
		case string(name) == "next_cursor" || r.saved:
			return d.Skip()
		default:
			return r.skipUnknown(schemas.Responses, name)
		}
	})
}
