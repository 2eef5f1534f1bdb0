package transform

import (
	"github.com/go-faster/jx"

	"sorsa-etl/schemas"
)

// columnsByField finds a table's column from the API's name for it.
var columnsByField = func() map[*schemas.Table]map[string]int {
	tables := make(map[*schemas.Table]map[string]int)
	for _, table := range schemas.Data {
		tables[table] = make(map[string]int)
		for i, column := range table.Columns {
			if column.Field != "" {
				tables[table][column.Field] = i
			}
		}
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
	columns := columnsByField[table]
	return r.json.ObjBytes(func(d *jx.Decoder, key []byte) (err error) {
		i, known := columns[string(key)]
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
		if string(name) != key {
			return d.Skip()
		}
		return items()
	})
}
