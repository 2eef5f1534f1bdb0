package transform_test

import (
	"testing"

	"sorsa-etl/schemas"
	"sorsa-etl/transform"
)

func TestAHandleWithOnlyZerosSaysNothingOfCountsOrBio(t *testing.T) {
	const blanks = `"id":"7","username":"ada","description":"","followers_count":0,"followings_count":0,"tweets_count":0,"favourites_count":0,"verified":false`
	for createdAt, want := range map[string]bool{"": false, "2020-01-02T03:04:05Z": true} {
		row := read(transform.Users, []byte(`{"users":[{`+blanks+`,"created_at":"`+createdAt+`"}]}`)).Changes[0].Row
		for _, column := range []string{"description", "followers_count", "tweets_count", "verified"} {
			if cell := row[schemas.Users.Index(column)]; cell.Known != want {
				t.Errorf("created at %q: %s is %+v", createdAt, column, cell)
			}
		}
		if got := row[schemas.Users.Index("username")].Text; got != "ada" {
			t.Errorf("created at %q: the handle is %q", createdAt, got)
		}
	}
}
