package schemas

import (
	"fmt"
	"reflect"
	"strings"
	"sync"
	"time"
)

// FieldFor returns the exported field of a struct whose name is the column's,
// ignoring case and underscores. Embedded structs are flattened.
func FieldFor(of reflect.Type, column string) (reflect.StructField, bool) {
	plain := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }
	var found reflect.StructField
	for _, field := range reflect.VisibleFields(of) {
		flattened := field.Anonymous && field.Type.Kind() == reflect.Struct
		shallower := found.Index == nil || len(field.Index) < len(found.Index)
		if field.IsExported() && !flattened && shallower && plain(field.Name) == plain(column) {
			found = field
		}
	}
	return found, found.Index != nil
}

// Put returns the change that merges a struct into a table. A column with no
// field is NULL, and so are "", the zero time and nil.
func Put[T any](table *Table, value T) Change {
	row, fields := table.NewRow(), reflect.ValueOf(value)
	for i, index := range fieldsOf(table, fields.Type()) {
		if index != nil {
			row[i] = cellOf(fields.FieldByIndex(index), table.Columns[i])
		}
	}
	return Change{Table: table, Row: row}
}

// Remove returns the change that deletes the rows that have a struct's key.
func Remove[T any](table *Table, value T) Change {
	return table.Remove(Put(table, value).Row[:table.KeyLen]...)
}

type mapping struct {
	table *Table
	of    reflect.Type
}

// mappings caches fieldsOf.
var mappings sync.Map

// fieldsOf returns the index of each column's field, or nil if it has none.
func fieldsOf(table *Table, of reflect.Type) [][]int {
	if cached, ok := mappings.Load(mapping{table, of}); ok {
		return cached.([][]int)
	}
	indexes := make([][]int, len(table.Columns))
	for i, column := range table.Columns {
		field, _ := FieldFor(of, column.Name)
		indexes[i] = field.Index
	}
	mappings.Store(mapping{table, of}, indexes)
	return indexes
}

// cellOf panics if the field's type does not fit the column: a programming error.
func cellOf(field reflect.Value, column Column) Cell {
	field = reflect.Indirect(field)
	switch {
	case !field.IsValid():
		return Cell{}
	case column.Storage == AsInt:
		return Int(field.Int())
	case column.Storage == AsFloat:
		return Float(field.Float())
	case column.Storage == AsBool:
		return Bool(field.Bool())
	case column.Storage == AsTime:
		return Time(field.Interface().(time.Time))
	case field.Kind() == reflect.String:
		return Text(field.String())
	default:
		panic(fmt.Sprintf("column %s cannot hold a %s", column.Name, field.Type()))
	}
}
