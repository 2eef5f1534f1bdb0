package duck

import (
	"database/sql"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"sorsa-etl/schemas"
)

type cellScanner schemas.Cell

func (c *cellScanner) Scan(value any) error {
	switch value := value.(type) {
	case nil:
		*c = cellScanner{}
	case int64:
		*c = cellScanner(schemas.Int(value))
	case string:
		*c = cellScanner{Text: value, Known: true}
	case bool:
		*c = cellScanner(schemas.Bool(value))
	case float64:
		*c = cellScanner(schemas.Float(value))
	case time.Time:
		*c = cellScanner(schemas.Time(value))
	default:
		return fmt.Errorf("a cell cannot hold a %T", value)
	}
	return nil
}

// AsCells is the select list that reads columns in the form that cells have.
func AsCells(columns []schemas.Column) string {
	list := make([]string, len(columns))
	for i, c := range columns {
		list[i] = schemas.Identifier(c.Name)
		if c.Storage == schemas.AsJSON {
			list[i] = "to_json(" + list[i] + ")::VARCHAR"
		}
	}
	return strings.Join(list, ", ")
}

// TextBytes is the SQL for the size of a row's texts.
func TextBytes(columns []schemas.Column) string {
	sum := "0"
	for _, c := range columns {
		if c.Storage == schemas.AsText {
			sum += " + coalesce(strlen(" + schemas.Identifier(c.Name) + "), 0)"
		}
	}
	return sum
}

// fromJSON is the SQL that turns a cell's JSON into a list or struct. Most lists
// are empty, and need no parser.
func fromJSON(column string, of arrow.DataType) string {
	parsed := fmt.Sprintf("from_json(%s, %s)", column, schemas.Literal(strconv.Quote(schemas.SQLType(of))))
	if list, ok := of.(*arrow.ListType); ok && list.Elem().ID() != arrow.STRUCT {
		return fmt.Sprintf("if(%s = '[]', [], %s)", column, parsed)
	}
	return parsed
}

// Each calls use with every row of a query. Each column goes into the field of T
// that [schemas.FieldFor] gives, and NULL into a field is its zero value. If T
// is itself a string, number, boolean or time, the query has one column.
func Each[T any](s *Session, query string, use func(T), args ...any) error {
	var (
		value T
		// database/sql puts NULL only into a pointer, so each field is read through one.
		fields, pointers []reflect.Value
	)
	return s.scan(query, args, func(columns []string) (into []any, err error) {
		for _, column := range columns {
			field := reflect.ValueOf(&value).Elem()
			if len(columns) > 1 || field.Kind() == reflect.Struct && field.Type() != reflect.TypeFor[time.Time]() {
				found, ok := schemas.FieldFor(field.Type(), column)
				if !ok {
					return nil, fmt.Errorf("%T has no field for the column %s", value, column)
				}
				field = field.FieldByIndex(found.Index)
			}
			pointer := reflect.New(reflect.PointerTo(field.Type()))
			fields, pointers, into = append(fields, field), append(pointers, pointer.Elem()), append(into, pointer.Interface())
		}
		return into, nil
	}, func() {
		for i, pointer := range pointers {
			if pointer.IsNil() {
				fields[i].SetZero()
			} else {
				fields[i].Set(pointer.Elem())
			}
		}
		use(value)
	})
}

// All returns every row of a query, as [Each] reads them. It is never nil.
func All[T any](s *Session, query string, args ...any) ([]T, error) {
	all := []T{}
	err := Each(s, query, func(value T) { all = append(all, value) }, args...)
	return all, err
}

// One returns the first row of a query, or [sql.ErrNoRows].
func One[T any](s *Session, query string, args ...any) (first T, err error) {
	all, err := All[T](s, query, args...)
	switch {
	case err != nil:
		return first, err
	case len(all) == 0:
		return first, sql.ErrNoRows
	}
	return all[0], nil
}
