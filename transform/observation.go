package transform

import (
	"sorsa-etl/internal/lenient"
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
			row[table.Index(column)], err = r.user()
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

var (
	checkResult    = schemas.Checks.Index("result")
	checkStatus    = schemas.Checks.Index("status")
	checkTweet     = schemas.Checks.Index("tweet_id")
	checkProtected = schemas.Checks.Index("user_protected")
)

// Check reads whether an account did something to a subject.
func Check(r *reader) error {
	account := idCell(r.Target.ID)
	row := schemas.Checks.NewRow(schemas.Text(r.Kind), account, idCell(r.Target.Subject), r.seen)
	var cursor string
	err := r.object(schemas.Checks, row, func(key []byte) (err error) {
		switch string(key) {
		case "follow", "commented", "retweet", "is_member":
			row[checkResult], err = readCell(r.json, &schemas.Checks.Columns[checkResult])
		case "tweet":
			row[checkTweet], err = r.tweet(0)
		case "next_cursor":
			cursor, _, err = lenient.Text(r.json)
		default:
			err = r.skipUnknown(schemas.Checks, key)
		}
		return err
	})
	if status := row[checkStatus]; status.Known {
		row[checkResult] = schemas.Bool(status.Text == "quoted")
	}
	if !row[checkResult].Bool() {
		if !lenient.Ended(cursor) {
			return err // not yet an answer
		}
		if row[checkProtected].Bool() {
			row[checkResult] = schemas.Cell{}
		}
	}
	if row[checkTweet].Known {
		r.emitSource(schemas.TweetSources, row[checkTweet])
	}
	r.item(account)
	r.emit(schemas.Checks, row)
	return err
}
