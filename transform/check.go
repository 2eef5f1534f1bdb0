package transform

import (
	"sorsa-etl/internal/lenient"
	"sorsa-etl/schemas"
)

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
