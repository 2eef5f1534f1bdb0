package extract

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"sorsa-etl/internal/interval"
	"sorsa-etl/internal/lenient"
)

// cappedItems is about where an endpoint that stops near 850 tweets can be taken
// to have hit its cap.
const cappedItems = 700

// Floor is where an endpoint runs out.
//
// A walk can end long before the cap, and a new one then go further. So such an end
// is doubted: if the search below it finds a post, the endpoint is walked again,
// for the retweets that no search has. A second walk that gets no further settles it.
type Floor struct {
	// At is 0 while the second walk is due.
	At int64
	// DoubtedEnd is the second of the first walk's last tweet, or 0 if there is no doubt.
	DoubtedEnd int64
}

var (
	errEndedEarly  = errors.New("a search has found posts below the endpoint's end")
	errGaveNothing = errors.New("the API gave none of its tweets, though a search finds some; the next run asks again, and then makes do with the search")
)

// refutesFloor reports whether a search's tweets show that a walk ended early.
func (f *Feed) refutesFloor(items []Item) bool {
	return f.Floor != 0 && slices.ContainsFunc(items, func(item Item) bool {
		own := f.Endpoint != UserTweets || item.Account.ID == f.Target.ID
		return own && item.RepliesTo == 0 && item.Second != 0 && item.Second < f.DoubtedEnd
	})
}

// topWalk reads an endpoint that has no date filter, from its newest tweet down.
type topWalk struct {
	feed *Feed
	part Part
	// timeline is set for an account's own feed.
	timeline *timeline
	// top is the end of what the chain has read.
	top int64
	// failedBefore says that an earlier run failed on the feed, and err why this one does.
	failedBefore bool
	err          error
}

// fromTheTop finishes a saved walk first, and then starts from the newest tweet
// if a gap above the floor is left.
func (w *Walker) fromTheTop(ctx context.Context, f *Feed, t *timeline) error {
	walk := &topWalk{feed: f, timeline: t, failedBefore: w.FailedBefore}
	if t != nil {
		walk.part = Posts
	}
	if saved := f.Saved; saved.Begun() && saved.Query == "" {
		f.Saved, walk.top = Position{}, interval.Second(saved.Until)
		// Under a limit, the newest tweets come first.
		useful := saved.Stopped == "" && f.Limit == 0 && walk.hasGapsBelow(cmp.Or(interval.Second(saved.Frontier), interval.Always.Until))
		var err error
		if useful {
			err = walk.follow(ctx, w, saved)
		} else {
			err = w.dropSaved()
		}
		if err != nil {
			return err
		}
	}
	if !walk.hasGapsBelow(interval.Always.Until) {
		return nil
	}
	return walk.follow(ctx, w, Position{})
}

func (t *topWalk) follow(ctx context.Context, w *Walker, from Position) error {
	f := t.feed
	c := &chain{endpoint: f.Endpoint, target: f.Target, reader: t, at: from, limit: f.Limit}
	err := w.follow(ctx, c)
	f.count(c.at.Items)
	return cmp.Or(err, t.err)
}

func (t *topWalk) hasGapsBelow(second int64) bool {
	return len(t.feed.gaps(t.part, interval.Range{Since: t.feed.Floor, Until: second})) > 0
}

func (t *topWalk) coverDownTo(page *Page, second int64) {
	t.feed.cover(page, Coverage{page.Endpoint, t.part, interval.Range{Since: second, Until: t.top}})
	if t.timeline != nil && t.top == t.feed.Now && second <= t.feed.Settled {
		t.timeline.passedSettled(page)
	}
}

func (t *topWalk) read(page *Page, l listing, after *Position) bool {
	f, author, first := t.feed, int64(0), after.Pages == 1
	f.see(l)
	if first {
		t.top, after.Until = f.Now, interval.Time(f.Settled)
	}
	if t.timeline != nil {
		author = f.Target.ID
		t.timeline.seeTop(page, l, first)
	}
	descend(after, l.items, author)
	frontier := interval.Second(after.Frontier)
	if n := len(l.items); first && lenient.Ended(l.cursor) && n < TweetsPerPage/2 && t.timeline == nil {
		// A feed of a few tweets may have none that is followed by an older one. It has
		// nothing new if its newest is covered; any other may be an advert. A timeline
		// goes by its count, since its one tweet may be the pinned one.
		if n == 0 && f.stillEmpty(page) {
			return true
		}
		if n > 0 && frontier == 0 {
			newest := slices.MaxFunc(l.items, func(a, b Item) int { return cmp.Compare(a.Second, b.Second) })
			if f.covers(t.part, newest.Second) {
				frontier = newest.Second
			}
		}
	}
	if frontier == 0 {
		return !t.hasGapsBelow(t.top)
	}
	t.coverDownTo(page, frontier)
	if f.Endpoint == CommunitySearch && after.Pages >= chainPages {
		// A longer chain would skip tweets.
		f.Floor, page.Floor = frontier, &Floor{At: frontier}
	}
	return !t.hasGapsBelow(frontier)
}

// end takes an endpoint's end for the feed's own only where nothing else could
// give more. Otherwise it is the floor, below which a search goes on.
func (t *topWalk) end(page *Page, after Position) {
	f := t.feed
	searchable := f.Endpoint == UserTweets || f.Endpoint == ListTweets && after.Items > 0
	if !searchable && after.Items < cappedItems && f.Floor == 0 {
		t.coverDownTo(page, f.Wanted.Since)
		return
	}
	floor := cmp.Or(interval.Second(after.Frontier), min(t.top, f.Settled))
	last := interval.Second(after.LastPostedAt)
	if last <= 1 {
		last = floor
	}
	switch secondWalk := f.Floor == 0 && f.DoubtedEnd != 0; {
	case secondWalk && after.Items == 0 && !t.failedBefore:
		t.err = errGaveNothing
		return
	case !searchable || after.Items >= cappedItems || secondWalk && last >= f.DoubtedEnd:
		f.DoubtedEnd = 0
	default:
		f.DoubtedEnd = last
	}
	t.coverDownTo(page, floor)
	f.Floor, page.Floor = floor, &Floor{floor, f.DoubtedEnd}
}
