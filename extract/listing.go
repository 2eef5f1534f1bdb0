package extract

import (
	"errors"
	"io"
	"regexp"
	"time"

	"github.com/go-faster/jx"

	"sorsa-etl/internal/lenient"
)

// Item is the little that a walk needs to know of a tweet or an account.
type Item struct {
	ID int64
	// Second is when a tweet was posted, or 0 if that is unknown.
	Second int64
	// RepliesTo is the tweet that it answers, or 0.
	RepliesTo int64
	IsRetweet bool
	// Account is the account itself, or a tweet's author.
	Account Account
}

// Account is who an item is, or is by. A count that is unknown is -1.
type Account struct {
	ID                           int64
	Handle                       string
	Protected                    bool
	Followers, Following, Tweets int64
}

// listing is what a walk reads from a body.
type listing struct {
	items []Item
	// junk counts the items without an id.
	junk int
	// facts counts what has no id to go by: trends, or an answer that is one object.
	facts  int
	cursor string
	// otherCursor names a field that looks like a live cursor, but cannot be followed.
	otherCursor string
	// unknownText names an unknown field of text, in a body without a next_cursor.
	unknownText string
	// at is the second of the answer, by the server's clock.
	at int64
	// answered means that the endpoint's Until key was true.
	answered bool
}

func (l listing) ids() []int64 {
	ids := make([]int64, len(l.items))
	for i, item := range l.items {
		ids[i] = item.ID
	}
	return ids
}

func (l listing) unreadable() bool { return l.junk > 0 && len(l.items) == 0 }

// isFullPage reports whether it is as long as a page that has more after it.
func (l listing) isFullPage() bool {
	size := len(l.items) + l.junk
	// A pinned tweet or an advert comes on top.
	return size == TweetsPerPage || size == TweetsPerPage+1 || size >= UsersPerPage
}

var likeACursor = regexp.MustCompile(`(?i)cursor|next|continu|page_?token`)

// Readable reports whether a body is one that a walk would take.
func (e Endpoint) Readable(body []byte) bool {
	_, err := e.scan(body, false)
	return err == nil
}

var errNoData = errors.New("the body has none of the expected fields")

// scan reads a body. A cut-off body, a web page or {} is an error, so that it
// is retried and never taken for an empty last page.
func (e Endpoint) scan(body []byte, batch bool) (l listing, err error) {
	d := jx.DecodeBytes(body)
	if batch && d.Next() != jx.Object {
		// An all-missing batch can be a bare [] or null.
		return l, errors.Join(e.scanItems(d, &l), atEnd(d))
	}
	var hasData, hasCursor bool
	err = d.ObjBytes(func(d *jx.Decoder, key []byte) (err error) {
		switch name := string(key); {
		case name == "next_cursor" && d.Next() == jx.Object:
			l.otherCursor = name
			return d.Skip()
		case name == "next_cursor":
			hasCursor = true
			l.cursor, _, err = lenient.Text(d)
			return err
		case e.List != "" && name == e.List:
			hasData = true
			return e.scanItems(d, &l)
		case e.Until != "" && name == e.Until:
			hasData = true
			l.answered, _, err = lenient.Bool(d)
			return err
		case e.List != "" && (d.Next() == jx.String || likeACursor.MatchString(name)):
			text, _, err := lenient.Text(d)
			switch {
			case lenient.Ended(text):
			case likeACursor.MatchString(name):
				l.otherCursor = name
			default:
				l.unknownText = name
			}
			return err
		default:
			hasData = hasData || e.List == "" && name != "message" && name != "error"
			return d.Skip()
		}
	})
	if hasCursor {
		l.unknownText = ""
	}
	if err == nil && !hasData && lenient.Ended(l.cursor) {
		err = errNoData
	}
	if err == nil {
		err = atEnd(d)
	}
	if e.List == "" && (l.answered || lenient.Ended(l.cursor)) {
		l.facts = 1
	}
	return l, err
}

func atEnd(d *jx.Decoder) error {
	if err := d.Skip(); !errors.Is(err, io.EOF) {
		return errors.New("more text follows the JSON")
	}
	return nil
}

func (e Endpoint) scanItems(d *jx.Decoder, l *listing) error {
	if d.Next() == jx.Null {
		return d.Skip()
	}
	return d.Arr(func(d *jx.Decoder) (err error) {
		if e.List == Trends.List {
			l.facts++
			return d.Skip()
		}
		var item Item
		if e.List == InfoBatch.List {
			item.Account, err = scanAccount(d)
			item.ID = item.Account.ID
		} else {
			item, err = scanTweet(d)
		}
		if item.ID == 0 {
			l.junk++
		} else {
			l.items = append(l.items, item)
		}
		return err
	})
}

func scanTweet(d *jx.Decoder) (item Item, err error) {
	var posted time.Time
	err = scanObject(d, func(d *jx.Decoder, key []byte) (err error) {
		switch string(key) {
		case "id":
			item.ID, err = lenient.ID(d)
		case "created_at":
			posted, err = lenient.Time(d)
		case "in_reply_to_tweet_id":
			item.RepliesTo, err = lenient.ID(d)
		case "retweeted_status":
			item.IsRetweet, err = d.Next() == jx.Object, d.Skip()
		case "user":
			item.Account, err = scanAccount(d)
		default:
			err = d.Skip()
		}
		return err
	})
	if posted.IsZero() {
		posted = lenient.TimeOfID(item.ID)
	}
	item.Second = max(0, posted.Unix())
	return item, err
}

func scanAccount(d *jx.Decoder) (Account, error) {
	a := Account{Followers: -1, Following: -1, Tweets: -1}
	count := func(into *int64) error {
		n, ok, err := lenient.Int(d)
		if ok {
			*into = n
		}
		return err
	}
	err := scanObject(d, func(d *jx.Decoder, key []byte) (err error) {
		switch string(key) {
		case "id":
			a.ID, err = lenient.ID(d)
		case "username":
			a.Handle, _, err = lenient.Text(d)
		case "protected":
			a.Protected, _, err = lenient.Bool(d)
		case "followers_count":
			err = count(&a.Followers)
		case "followings_count":
			err = count(&a.Following)
		case "tweets_count":
			err = count(&a.Tweets)
		default:
			err = d.Skip()
		}
		return err
	})
	return a, err
}

func scanObject(d *jx.Decoder, field func(*jx.Decoder, []byte) error) error {
	if d.Next() != jx.Object {
		return d.Skip()
	}
	return d.ObjBytes(field)
}
