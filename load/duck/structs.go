package duck

import (
	"database/sql"
	"fmt"
	"reflect"
	"time"

	"sorsa-etl/schemas"
)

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
