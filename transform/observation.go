package transform

import (
	"sorsa-etl/schemas"
)

// observation starts a row about the target, with its time and, in a ranking,
// the place of the next item.
func (r *reader) observation(table *schemas.Table, targetAt int) schemas.Row {
	row := table.NewRow()
	for i, column := range table.Columns {
		switch column.Name {
		case "observed_at":
			row[i] = r.seen
		case "rank":
			row[i] = schemas.Int(int64(r.result.Items + 1))
		}
	}
	row[targetAt] = schemas.Text(r.Target.Text)
	if table.Columns[targetAt].Storage == schemas.AsInt {
		row[targetAt] = idCell(r.Target.ID)
	}
	return row
}

// Observation reads one object about the target into a row of table.
func Observation(table *schemas.Table) Shape { return ObservationBy(table, "", "") }

// ObservationBy is Observation for an object that holds an account under key.
// The account's id goes into column.
func ObservationBy(table *schemas.Table, key, column string) Shape {
	return func(r *reader) error {
		row := r.observation(table, 0)
		target := row[0]
		err := r.object(table, row, func(name []byte) (err error) {
			if key == "" || string(name) != key {
				return r.skipUnknown(table, name)
			}
			row[table.Index(column)], err = r.user(nil)
			return err
		})
		row[0] = target
		r.item(target)
		r.emit(table, row)
		return err
	}
}

// Trends reads the trends of a place.
func Trends(r *reader) error {
	name := schemas.Trends.Index("name")
	return r.list("trends", func() error {
		row := r.observation(schemas.Trends, 0)
		err := r.object(schemas.Trends, row, nil)
		if r.item(row[name]) {
			r.emit(schemas.Trends, row)
		}
		return err
	})
}
