package transform

import (
	"strconv"

	"github.com/go-faster/jx"

	"sorsa-etl/internal/lenient"
	"sorsa-etl/schemas"
	"sorsa-etl/transform/tweettext"
)

// MaxNesting is how many tweets can lie inside one another. X goes to three.
const MaxNesting = 16

var (
	tweetAuthor    = schemas.Tweets.Index("user_id")
	tweetCreatedAt = schemas.Tweets.Index("created_at")
	tweetText      = schemas.Tweets.Index("full_text")
	tweetQuoted    = schemas.Tweets.Index("quoted_tweet_id")
	tweetRetweeted = schemas.Tweets.Index("retweeted_tweet_id")
	tweetReplies   = schemas.Tweets.Index("reply_count")
	tweetRetweets  = schemas.Tweets.Index("retweet_count")
	tweetLikes     = schemas.Tweets.Index("likes_count")
	tweetQuotes    = schemas.Tweets.Index("quote_count")
	tweetBookmarks = schemas.Tweets.Index("bookmark_count")
	tweetViews     = schemas.Tweets.Index("view_count")
	tweetHashtags  = schemas.Tweets.Index("hashtags")
	tweetCashtags  = schemas.Tweets.Index("cashtags")
	tweetMentions  = schemas.Tweets.Index("mentions")
	tweetURLs      = schemas.Tweets.Index("urls")
	tweetMedia     = schemas.Tweets.Index("media")
)

// Tweets reads a page or a batch of tweets.
func Tweets(r *reader) error { return r.list("tweets", r.returnedTweet) }

// returnedTweet reads a tweet that the target itself returned.
func (r *reader) returnedTweet() error {
	id, err := r.tweet(0)
	if err != nil || !r.item(id) {
		return err
	}
	r.emitSource(schemas.TweetSources, id)
	return nil
}

func (r *reader) emitSource(table *schemas.Table, id schemas.Cell) {
	target := r.targetKey
	if target == "" {
		target = strconv.FormatInt(id.Int, 10)
	}
	r.emit(table, append(r.buffer.newRow(table)[:0], id, schemas.Text(r.Kind), schemas.Text(target), schemas.Text(r.Endpoint)))
}

// tweet emits a tweet, its author and the tweets inside it, and returns its id.
func (r *reader) tweet(depth int) (id schemas.Cell, err error) {
	if r.json.Next() != jx.Object {
		return id, r.json.Skip()
	}
	if depth >= MaxNesting {
		r.reject(r.result.Items+1, "the tweets inside it are nested more than "+strconv.Itoa(MaxNesting)+" deep")
		return id, r.json.Skip()
	}
	row := r.buffer.newRow(schemas.Tweets)
	var original string
	err = r.object(schemas.Tweets, row, func(key []byte) (err error) {
		switch string(key) {
		case "user":
			row[tweetAuthor], err = r.user()
		case "quoted_status":
			row[tweetQuoted], err = r.tweet(depth + 1)
		case "retweeted_status":
			row[tweetRetweeted], err = r.tweet(depth + 1)
			if row[tweetRetweeted].Known {
				original = r.lastEmitted()[tweetText].Text
			}
		default:
			err = r.skipUnknown(schemas.Tweets, key)
		}
		return err
	})
	if err != nil || !row[0].Known {
		return id, err
	}
	if !row[tweetCreatedAt].Known {
		row[tweetCreatedAt] = schemas.Time(lenient.TimeOfID(row[0].Int))
	}
	if isStub(row, tweetSubstance) {
		r.emitStub(schemas.Tweets, row)
		return row[0], nil
	}
	if row[tweetText].Known {
		row[tweetText].Text = tweettext.Unescape(row[tweetText].Text)
		FindEntities(row, original)
	}
	dropPlaceholders(row, depth > 0)
	r.emitEntity(schemas.Tweets, row, r.seen)
	return row[0], nil
}

// FindEntities fills the tags, mentions and links of a row of tweets from its
// text. original is the text of the tweet that it retweets, if that is known.
func FindEntities(row schemas.Row, original string) {
	entities := tweettext.OfTweet(row[tweetText].Text, row[tweetRetweeted].Known, original)
	row[tweetHashtags] = textList(entities.Hashtags)
	row[tweetCashtags] = textList(entities.Cashtags)
	row[tweetMentions] = textList(entities.Mentions)
	row[tweetURLs] = textList(entities.URLs)
}

// dropPlaceholders turns into NULL what the API writes as 0 or [] where it has
// no value, so that it cannot erase a real one.
func dropPlaceholders(row schemas.Row, nested bool) {
	dropZeros(row, tweetViews)
	withheld := tweettext.IsNotice(row[tweetText].Text)
	if withheld {
		dropZeros(row, tweetRetweets, tweetLikes, tweetQuotes, tweetBookmarks)
	}
	if nested || withheld {
		dropZeros(row, tweetReplies)
		if row[tweetMedia] == emptyList {
			row[tweetMedia] = schemas.Cell{}
		}
	}
	if row[tweetRetweeted].Known {
		dropZeros(row, tweetReplies, tweetLikes, tweetQuotes, tweetBookmarks)
	}
}

func dropZeros(row schemas.Row, columns ...int) {
	for _, i := range columns {
		if row[i].Int == 0 {
			row[i] = schemas.Cell{}
		}
	}
}

// emitEntity stamps first_seen_at and last_seen_at, which end the row.
func (r *reader) emitEntity(table *schemas.Table, row schemas.Row, seen schemas.Cell) {
	row[len(row)-2], row[len(row)-1] = seen, seen
	r.emit(table, row)
}
