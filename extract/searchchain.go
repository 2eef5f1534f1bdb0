package extract

import (
	"cmp"
	"context"
	"net/url"
	"time"

	"sorsa-etl/extract/query"
	"sorsa-etl/internal/interval"
	"sorsa-etl/internal/lenient"
	"sorsa-etl/internal/paging"
)

// Long cursor chains skip tweets, so a chain is restarted from a time bound
// after about chainPages. Past trustedPages, what it gives is not taken to be whole.
const (
	chainPages   = 20
	trustedPages = 25
)

// maxEnds is how many chains of a piece may end without agreeing or getting further.
const maxEnds = 6

// searchChain follows one cursor chain down from the top of a piece. It has the
// whole search's since, so it stops at the first tweets below the piece.
//
// The API sometimes ends a chain early. So an end is believed only when a new
// chain, which starts at the last tweets of the one before, ends after the same tweet.
type searchChain struct {
	*search
	piece *piece
	// at.Until is the chain's upper bound.
	at Position
	// frontier is the oldest second that the chain has given whole, and movedAt the page that moved it last.
	frontier, movedAt int64
}

func (c *searchChain) read(ctx context.Context) error {
	endpoint, inputs := c.begin()
	top, resumed, g := c.at.Until.Unix(), c.at.Cursor != "", paging.NewGuard(c.at)
	for {
		page, l, err := c.w.fetchAt(ctx, endpoint, inputs, c.at.Cursor)
		if err != nil {
			if (resumed || c.frontier < top) && cursorExpired(err, endpoint) {
				return nil
			}
			return err
		}
		if c.feed.refutesFloor(l.items) {
			page.Floor = &Floor{DoubtedEnd: c.feed.DoubtedEnd}
			return cmp.Or(c.w.Pages.Send(page), errEndedEarly)
		}
		stopped, ended := g.Check(c.at.Cursor, l.cursor, l.ids()), lenient.Ended(l.cursor)
		c.at.Cursor, c.at.Pages, c.at.IdlePages = l.cursor, c.at.Pages+1, g.Idle
		restart := c.advance(&page, l)
		if ended && c.top(c.piece) != 0 {
			err = c.judgeEnd(ctx, &page, l)
		}
		c.savePosition(&page, !ended && stopped == "" && endpoint == c.endpoint)
		if err := cmp.Or(c.w.Pages.Send(page), err); err != nil {
			return err
		}
		switch progressed := c.frontier < top; {
		case ended || c.top(c.piece) == 0 || progressed && (restart || stopped != ""):
			return nil
		case stopped != "":
			return loopError(stopped)
		}
		c.recruit(ctx)
	}
}

// begin takes up the piece's saved position or its opening, or else starts a new chain.
func (c *searchChain) begin() (Endpoint, url.Values) {
	p, top := c.piece, c.top(c.piece)
	opening, from := p.opening, p.from
	p.opening, p.from = nil, Position{}
	c.at, c.frontier = from, top
	if from.Cursor == "" {
		c.at = Position{Query: query.Bounded(c.query, interval.Range{Since: c.since, Until: top}), StartedAt: time.Now(), Until: interval.Time(top)}
	}
	if opening != nil {
		return c.feed.Endpoint, opening
	}
	return c.endpoint, c.inputs(c.at.Query)
}

// advance covers what a page proves, and says whether the chain should restart.
func (c *searchChain) advance(page *Page, l listing) (restart bool) {
	f, p, top, pages := c.feed, c.piece, c.at.Until.Unix(), c.at.Pages
	f.see(l)
	f.count(int64(len(l.items)))
	if c.timeline != nil {
		l.items = c.timeline.see(l)
	}
	// The tweets that another chain has seen may not be on their way to the loader yet.
	if c.timeline != nil && c.alone() {
		c.timeline.compareCount(page)
	}
	lowest := lowestInOrder(l.items)
	if n := len(l.items); n > 0 {
		c.at.LastID, c.at.LastPostedAt = l.items[n-1].ID, interval.Time(l.items[n-1].Second)
		// A lone tweet is no advert if an earlier run has stored it.
		if n == 1 && pages == 1 && l.items[0].Second >= c.since && f.covers(c.spans[0].Part, l.items[0].Second) {
			lowest = l.items[0].Second
		}
	}
	// A restart reads the chain's last second again, so it comes as a second ends,
	// if the next might not fit.
	restart = pages >= trustedPages-1
	if whole := max(lowest+1, c.since); lowest != 0 && whole < c.frontier {
		c.frontier, restart, c.movedAt, p.ends = whole, restart || pages+(pages-c.movedAt) > chainPages, pages, 0
		if p.endedAfter != nil && *p.endedAfter == 0 {
			// It was said of another top.
			p.endedAfter = nil
		}
	}
	p.crowd.see(top-1, l.items)
	trusted := c.frontier
	if pages > trustedPages && c.frontier < top {
		trusted = p.crowd.afterPass(top)
	}
	c.cover(page, interval.Range{Since: trusted, Until: top})

	c.mu.Lock()
	defer c.mu.Unlock()
	c.slicer.advance(p, trusted, l.items)
	c.found = c.found || len(l.items) > 0
	c.stopped = c.stopped || c.stop != nil && c.stop(l)
	if lowest >= c.since && (c.lowest == 0 || lowest < c.lowest) {
		c.lowest = lowest
	}
	return restart
}

// judgeEnd covers all that lies below if the chain's end agrees with the one before.
func (c *searchChain) judgeEnd(ctx context.Context, page *Page, l listing) error {
	p, top := c.piece, c.at.Until.Unix()
	agrees := p.endedAfter != nil && *p.endedAfter == c.at.LastID
	p.endedAfter, p.ends = new(c.at.LastID), p.ends+1
	endsAt := top
	if c.at.LastID != 0 {
		endsAt = c.at.LastPostedAt.Unix()
	}
	c.mu.Lock()
	found, refuted := c.found, c.lowest != 0 && c.lowest < endsAt
	c.mu.Unlock()
	switch {
	case l.otherCursor != "":
		p.endedAfter = nil
		if c.frontier == top {
			return otherCursorError(l.otherCursor)
		}
	case !found && c.timeline == nil && c.feed.stillEmpty(page):
	case agrees && c.probe != "" && c.timeline != nil && c.timeline.searchLacksPosts(endsAt):
		return errNotSearchable
	case agrees && !refuted:
		if !found && c.probe != "" {
			if err := c.proveSearchable(ctx); err != nil {
				return err
			}
			c.found = true
		}
		if c.at.Pages > trustedPages && p.crowd.afterPass(top) == top {
			return nil
		}
		c.cover(page, interval.Range{Since: c.since, Until: top})
	case p.ends >= maxEnds && c.at.Pages <= trustedPages:
		return errEndsDisagree
	}
	return nil
}

// proveSearchable asks whether the search finds anything at all, at any time. An
// account can be hidden from search, and an operator can be unknown to it.
func (c *searchChain) proveSearchable(ctx context.Context) error {
	if c.timeline != nil {
		if none, err := c.timeline.hasNoTweets(ctx); none || err != nil {
			return err
		}
	}
	probe := query.Bounded(c.probe, interval.Range{Since: beforeX, Until: c.feed.Now})
	if probe == c.at.Query {
		return errNotSearchable
	}
	// One empty answer is not enough here either.
	for range 2 {
		page, l, err := c.w.fetchAt(ctx, c.endpoint, c.inputs(probe), "")
		if err != nil {
			return err
		}
		if c.timeline != nil {
			l.items = c.timeline.see(l)
		}
		if err := c.w.Pages.Send(page); err != nil || len(l.items) > 0 {
			return err
		}
	}
	return errNotSearchable
}

// savePosition stores what a piece's coverage does not tell: an end that one more
// answer can prove, or the cursor of a page that got no further. Without those, a
// budget of a few requests would buy the same pages in every run.
func (c *searchChain) savePosition(page *Page, cursorIsUsable bool) {
	p, at, settled := c.piece, c.at, c.feed.settled()
	top := c.top(p)
	if !cursorIsUsable {
		at.Cursor = ""
	}
	at.EndedAfter, at.Frontier, at.Until = p.endedAfter, interval.Time(min(top, settled)), interval.Time(min(at.Until.Unix(), settled))
	needed := top != 0 && at.Begun() && (at.Cursor == "" || c.movedAt != at.Pages)
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case needed && (c.saved == nil || c.saved == p):
		c.saved, page.Next = p, &at
	case c.saved == p:
		c.saved, page.Finished = nil, &at
	}
}
