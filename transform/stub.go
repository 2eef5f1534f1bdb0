package transform

import (
	"slices"

	"sorsa-etl/schemas"
)

// The API writes a tweet or an account that it cannot show as an id with empty
// fields and zeros. That is a stub: it has nothing in any of these columns.
var (
	tweetSubstance = indexes(schemas.Tweets, "full_text", "media", "reply_count", "retweet_count", "likes_count", "quote_count", "bookmark_count", "view_count")
	userSubstance  = indexes(schemas.Users, "username", "description", "followers_count", "followings_count", "tweets_count", "favourites_count")
	// A bare account has a handle, and nothing in any of these. A new account has zeros too, but also its time of creation.
	profileSubstance = indexes(schemas.Users, "created_at", "description", "followers_count", "followings_count", "tweets_count", "favourites_count")
)

func indexes(table *schemas.Table, names ...string) (columns []int) {
	for _, name := range names {
		columns = append(columns, table.Index(name))
	}
	return columns
}

func isBlank(cell schemas.Cell) bool { return cell.Int == 0 && (cell.Text == "" || cell == emptyList) }

func isStub(row schemas.Row, substance []int) bool {
	return !slices.ContainsFunc(substance, func(i int) bool { return !isBlank(row[i]) })
}

// IsStub reports whether a change is that of a stub.
func IsStub(change schemas.Change) bool {
	return change.Table == schemas.Tweets && isStub(change.Row, tweetSubstance) || change.Table == schemas.Users && isStub(change.Row, userSubstance)
}

// IsBareUser reports whether a row of users names an account, and has none of its profile.
func IsBareUser(row schemas.Row) bool { return isStub(row, profileSubstance) }

// emitStub stores the id, so that what refers to it still joins. It is no
// sighting, so it has no time, and an undated row replaces nothing.
func (r *reader) emitStub(table *schemas.Table, row schemas.Row) {
	dropBlanks(row)
	r.emit(table, row)
}

func dropBlanks(row schemas.Row) {
	for i, cell := range row {
		if isBlank(cell) {
			row[i] = schemas.Cell{}
		}
	}
}
