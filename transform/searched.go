package transform

import "sorsa-etl/schemas"

const searchEndpoint = "/search-tweets"

// TweetsOf is Tweets for a kind that a search completes. The search can return
// more than the target's own, such as the rest of a conversation. Those tweets are
// kept, but only one whose column holds the target counts as returned by it.
func TweetsOf(column string) Shape {
	at := schemas.Tweets.Index(column)
	return func(r *reader) error {
		if r.Endpoint != searchEndpoint {
			return Tweets(r)
		}
		return r.list("tweets", func() error {
			id, err := r.tweet(0)
			// A tweet's own row is the last that it emits.
			if changes := r.result.Changes; err == nil && r.item(id) && changes[len(changes)-1].Row[at] == idCell(r.Target.ID) {
				r.emitSource(schemas.TweetSources, id)
			}
			return err
		})
	}
}
