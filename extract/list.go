package extract

import (
	"cmp"
	"context"
	"time"

	"sorsa-etl/internal/lenient"
	"sorsa-etl/internal/paging"
	"sorsa-etl/internal/targets"
)

// List is a walk through all that an endpoint has for a target, be that one
// answer or a million pages.
type List struct {
	Endpoint Endpoint
	Target   targets.Target
	// From is a saved position, or for a new walk only the ItemCount.
	From  Position
	Limit int64
	// PerPage is the size of a full page, or 0 if there is only ever one answer.
	PerPage int64
	// FreshCount says that the ItemCount was read just before the walk began.
	FreshCount bool

	// An earlier walk of a list of tweets, which began at FetchedAt, had found so many.
	FetchedAt    time.Time
	FoundEarlier int64
	// KnownUntil, for a list that runs newest first, is the time up to which that walk has read it.
	KnownUntil time.Time
}

// List reads a list to its end, or until the limit cuts it, and says how far it came.
func (w *Walker) List(ctx context.Context, list List) (reached Position, cut bool, err error) {
	c := &chain{endpoint: list.Endpoint, target: list.Target, reader: list, at: list.From, limit: list.Limit}
	err = w.follow(ctx, c)
	return c.at, c.cut, err
}

// Found is about how many of the list's items are stored once a walk has come so far.
func (list List) Found(reached Position) int64 {
	return max(reached.Items, list.FoundEarlier+reached.NewItems)
}

// FarShort reports whether so many items are too far below a count for deleted,
// hidden or suspended ones to explain. They are if over 20 are missing, and that is
// a fifth of them or leaves a round number of accounts, as a cap does.
func (list List) FarShort(found int64, count *int64) bool {
	capped := list.PerPage == UsersPerPage && found%UsersPerPage == 0
	return count != nil && *count-found > 20 && (found < *count*4/5 || capped)
}

// LeftGap reports whether a refresh has ended among new tweets, with fewer than the count.
func (list List) LeftGap(reached Position, count *int64) bool {
	return list.FoundEarlier > 0 && reached.NewItems == reached.Items && count != nil && list.Found(reached) < *count
}

func (list List) read(page *Page, l listing, after *Position) bool {
	if list.Endpoint.Until != "" {
		return l.answered || checkedAll(l, after)
	}
	page.IDs, page.First = l.ids(), after.Pages == 1
	for _, item := range l.items {
		if item.Second > list.FetchedAt.Unix() {
			after.NewItems++
		}
	}
	if !list.KnownUntil.IsZero() {
		descend(after, l.items, 0)
		// If our clock is ahead of the server's, so was that of the earlier walk.
		known := list.KnownUntil.Unix() - max(0, time.Now().Unix()-l.at)
		if !after.Frontier.IsZero() && after.Frontier.Unix() <= known && !list.FarShort(list.Found(*after), after.ItemCount) {
			return true
		}
	}
	return lenient.Ended(l.cursor) && (list.PerPage == 0 || list.agreesWithCount(l, *after))
}

func (List) end(*Page, Position) {}

// agreesWithCount reports whether the count proves that a page is the last. An
// old count can be where a page ends by chance, so then the page must be short too.
func (list List) agreesWithCount(l listing, after Position) bool {
	if after.ItemCount == nil || *after.ItemCount != after.Items {
		return false
	}
	short := int64(len(l.items)+l.junk) < list.PerPage && (len(l.items) > 0 || after.Items == 0)
	return short || list.FreshCount && after.Restarts == 0
}

// RetweetsPerCheck is how many retweets one request of /check-retweet looks through.
const RetweetsPerCheck = 100

// maxCheckPages bounds a check whose tweet has no known count.
const maxCheckPages = 200

// checkedAll reports whether a check has looked through all the retweets that
// there are. Its pages hold no items, and its cursors may never end.
func checkedAll(l listing, after *Position) bool {
	ended := lenient.Ended(l.cursor)
	if after.Stopped == paging.StoppedIdle {
		after.Stopped = ""
	}
	after.IdlePages = 0
	if after.ItemCount == nil {
		if after.Pages >= maxCheckPages {
			after.Stopped = cmp.Or(after.Stopped, paging.StoppedIdle)
		}
		return false
	}
	needed := (*after.ItemCount + RetweetsPerCheck - 1) / RetweetsPerCheck
	// Pages can come short, so an endless check gets twice as many.
	return ended && after.Pages >= needed || after.Pages > 2*needed
}
