package doctor

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/go-faster/jx"

	"sorsa-etl/extract"
	"sorsa-etl/internal/interval"
	"sorsa-etl/internal/lenient"
)

// object is a JSON object whose values are read as a run would read them.
type object map[string]json.RawMessage

func (o object) value(field string) *jx.Decoder { return jx.DecodeBytes(o[field]) }

func (o object) text(field string) string {
	text, _, _ := lenient.Text(o.value(field))
	return text
}

func (o object) id(field string) int64 {
	id, _ := lenient.ID(o.value(field))
	return id
}

func (o object) is(field string) bool {
	is, _, _ := lenient.Bool(o.value(field))
	return is
}

// has reports whether a field is there and not null.
func (o object) has(field string) bool { return len(o[field]) > 0 && string(o[field]) != "null" }

func (o object) child(field string) (child object) {
	_ = json.Unmarshal(o[field], &child) // Anything else is no object.
	return child
}

type tweet struct {
	object
	author object
	ID     int64
	// second comes from the id where it can, so that only one check depends on dates.
	second int64
}

func (t tweet) isBy(handle string) bool { return strings.EqualFold(t.author.text("username"), handle) }
func (t tweet) isReply() bool           { return t.id("in_reply_to_tweet_id") != 0 }
func (t tweet) isRetweet() bool         { return t.has("retweeted_status") }

// page is an answer without its junk items, or err if none came.
type page struct {
	tweets []tweet
	users  []object
	// cursor is empty at an end.
	cursor string
	// fields names what the answer has besides its items.
	fields []string
	err    error
}

func (p page) size() int { return len(p.tweets) + len(p.users) }

func (p page) unanswered() Check { return untested("%s", p.err) }

var errNoList = errors.New("the body has no list of items")

func readPage(endpoint extract.Endpoint, body []byte) (p page, err error) {
	var top object
	if json.Unmarshal(body, &top) != nil || top == nil {
		// An all-missing batch can be a bare [] or null.
		top = object{endpoint.List: body}
	}
	var items []object
	if !slices.Contains([]string{"", "null"}, string(top[endpoint.List])) {
		err = json.Unmarshal(top[endpoint.List], &items)
	}
	if cursor := top.text("next_cursor"); !lenient.Ended(cursor) {
		p.cursor = cursor
	}
	if top[endpoint.List] == nil && p.cursor == "" || len(body) == 0 {
		return p, errNoList
	}
	for field := range top {
		if field != endpoint.List {
			p.fields = append(p.fields, field)
		}
	}
	slices.Sort(p.fields)
	for _, item := range items {
		switch id := item.id("id"); {
		case id == 0:
		case endpoint.List == extract.InfoBatch.List:
			p.users = append(p.users, item)
		default:
			posted, _ := lenient.Time(item.value("created_at"))
			p.tweets = append(p.tweets, tweet{item, item.child("user"), id, interval.Second(cmp.Or(lenient.TimeOfID(id), posted))})
		}
	}
	return p, err
}

func where(tweets []tweet, keep func(tweet) bool) []tweet {
	return slices.DeleteFunc(slices.Clone(tweets), func(t tweet) bool { return !keep(t) })
}

func (p page) has(t tweet) bool {
	return slices.ContainsFunc(p.tweets, func(other tweet) bool { return other.ID == t.ID })
}

func (p page) hasSecond(second int64) bool {
	return slices.ContainsFunc(p.tweets, func(t tweet) bool { return t.second == second })
}

// strays is how many adverts a page may hold.
const strays = 3

// outOfOrder counts the tweets that a newer one follows at once.
func outOfOrder(tweets []tweet) (n int) {
	for i := 1; i < len(tweets); i++ {
		if tweets[i].second > tweets[i-1].second {
			n++
		}
	}
	return n
}

// trusted returns the tweets of a page that are surely no adverts: those that are
// followed by one as old or older, and by no newer one.
func (p page) trusted() (kept []tweet) {
	for i, t := range p.tweets[:max(0, len(p.tweets)-1)] {
		if !slices.ContainsFunc(p.tweets[i:], func(later tweet) bool { return later.second > t.second }) {
			kept = append(kept, t)
		}
	}
	return kept
}
