package merge

import (
	"testing"

	"sorsa-etl/schemas"
)

func TestAStandInForATweetErasesNoCount(t *testing.T) {
	likes := schemas.Tweets.Index("likes_count")
	tweet := func(text string, liked int64) schemas.Row {
		return schemas.Put(schemas.Tweets, struct {
			ID                       int64
			FullText                 string
			LikesCount, RetweetCount int64
		}{1, text, liked, 0}).Row
	}
	for _, c := range []struct {
		text  string
		likes int64
		taken bool
	}{
		{"This Post is unavailable.", 0, false},
		{"Dieser Post wurde in Mockland zurückgezogen.", 0, false},
		{"Frogs at…", 41, true},
		{"Frogs at the pond", 0, true},
	} {
		seen := tweet(c.text, c.likes)
		settleText(tweet("Frogs at the pond", 40), seen, false)
		if seen[likes].Known != c.taken {
			t.Errorf("%q with %d likes: taken is %t", c.text, c.likes, seen[likes].Known)
		}
	}
}
