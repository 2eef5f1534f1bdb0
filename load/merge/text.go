package merge

import (
	"slices"

	"sorsa-etl/schemas"
	"sorsa-etl/transform/tweettext"
)

var (
	tweetText  = schemas.Tweets.Index("full_text")
	tweetMedia = schemas.Tweets.Index("media")
	// withText holds the columns that are only as good as the text that they came with.
	withText = []int{
		tweetText, schemas.Tweets.Index("lang"), schemas.Tweets.Index("hashtags"), schemas.Tweets.Index("cashtags"),
		schemas.Tweets.Index("mentions"), schemas.Tweets.Index("urls"),
	}
	tweetCounts = []int{
		schemas.Tweets.Index("reply_count"), schemas.Tweets.Index("retweet_count"), schemas.Tweets.Index("likes_count"),
		schemas.Tweets.Index("quote_count"), schemas.Tweets.Index("bookmark_count"), schemas.Tweets.Index("view_count"),
	}
)

// settleText decides between two copies of a tweet's text and media, and changes
// both rows so that merging them gives the better one. An edit has a new id, so
// a text that differs is cut or withheld, and the time of a copy does not matter.
// Where neither is evidently better, the stored one stays, unless the other is restored.
func settleText(current, seen schemas.Row, restoring bool) {
	stored, other := current[tweetText].Text, seen[tweetText].Text
	var worse bool
	switch {
	case stored == other || stored == "":
	case other != "" && tweettext.IsMoreWhole(other, stored):
		for _, i := range withText {
			current[i] = seen[i]
		}
		if hasMedia(seen) {
			current[tweetMedia] = seen[tweetMedia]
		}
	case other == "" || !restoring || tweettext.IsMoreWhole(stored, other):
		worse = true
		for _, i := range withText {
			seen[i] = current[i]
		}
		dropEmptyCounts(seen)
	}
	if seen[tweetMedia].Known && hasMedia(current) && (worse || !hasMedia(seen)) {
		seen[tweetMedia] = current[tweetMedia]
	}
}

// dropEmptyCounts is for a copy that lacks the tweet's text. With nothing but zeros it
// stands in for the tweet, whatever its words and language.
func dropEmptyCounts(tweet schemas.Row) {
	if slices.ContainsFunc(tweetCounts, func(i int) bool { return tweet[i].Int != 0 }) {
		return
	}
	for _, i := range tweetCounts {
		tweet[i] = schemas.Cell{}
	}
}

func hasMedia(tweet schemas.Row) bool { return len(tweet[tweetMedia].Text) > len("[]") }

// bringsOtherText reports whether a change of a group of tweets has a text that differs from the stored one.
func (g *groups) bringsOtherText(group *group, stored schemas.Cell) bool {
	for change := range g.chain(group.firstChange) {
		g.unpacked = unpack(g.unpacked[:0], change.bytes)
		if !change.remove && g.unpacked[tweetText].Known && g.unpacked[tweetText] != stored {
			return true
		}
	}
	return false
}
