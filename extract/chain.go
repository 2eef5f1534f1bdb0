package extract

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"sorsa-etl/extract/client"
	"sorsa-etl/internal/lenient"
	"sorsa-etl/internal/targets"
)

// maxRestarts is how often a walk starts over for an expired cursor. One that is
// too long for its cursors' lifetime would otherwise be paid for for ever.
const maxRestarts = 2

// StoppedByLimit is why a walk that reached its limit of items was stopped.
const StoppedByLimit = "cut by the limit"

// chain follows an endpoint's cursors, and saves its place with every page.
type chain struct {
	endpoint Endpoint
	target   targets.Target
	// at is a saved position, or one without a cursor for a new walk.
	at Position
	// limit cuts the walk at this many items in all; 0 is no limit.
	limit int64
	// read sees each page before it is emitted, may add to its checkpoint, and
	// says whether the walk has all that it came for.
	read func(page *Page, l listing) (enough bool)

	// ended says that the API had no more, and cut that the limit was reached.
	ended, cut bool
}

func (w *Walker) follow(ctx context.Context, c *chain) error {
	inputs, resumed := c.endpoint.inputs(c.target), c.at.Cursor != ""
	g := newGuard(c.at.IdlePages)
	if c.at.Stopped != "" {
		// It gets one more chance, in case the API has recovered.
		g.idle = min(g.idle, maxIdle-repeatWeight)
	}
	for {
		if c.at.Cursor == "" {
			c.at = Position{StartedAt: time.Now(), ItemCount: c.at.ItemCount, Restarts: c.at.Restarts}
		}
		page, l, err := w.fetchAt(ctx, c.endpoint, inputs, c.at.Cursor)
		if resumed && cursorExpired(err, c.endpoint) {
			if c.at.Restarts >= maxRestarts {
				return fmt.Errorf("its cursor has expired %d times between runs; use --refetch with a budget that finishes it sooner", maxRestarts+1)
			}
			// The saved cursor is replaced only once a first page has come.
			c.at, g, resumed = Position{ItemCount: c.at.ItemCount, Restarts: c.at.Restarts + 1}, newGuard(0), false
			continue
		}
		if err != nil {
			return err
		}
		resumed = false
		more, stopErr := c.advance(&page, l, g)
		if err := w.Pages.Send(page); err != nil || !more {
			return errors.Join(err, stopErr)
		}
	}
}

// advance moves the cursor past a page, and gives the page its checkpoint.
func (c *chain) advance(page *Page, l listing, g *guard) (more bool, err error) {
	stopped := g.check(c.at.Cursor, l)
	if c.endpoint.Until != "" && !g.cursors[l.cursor] && c.at.Pages < maxCheckPages {
		// Its pages hold no items to tell progress by.
		stopped, g.idle = "", 0
	}
	c.ended = lenient.Ended(l.cursor) || stopped != "" && c.endpoint.Endless
	c.at.Cursor, c.at.IdlePages, c.at.Stopped = l.cursor, g.idle, ""
	c.at.Pages++
	c.at.Items += int64(len(l.items))
	enough := c.read != nil && c.read(page, l) || l.answered

	place := c.at
	switch {
	case c.ended || enough:
		page.Finished = &place
		return false, nil
	case stopped != "":
		place.Stopped, err = stopped, loopError(stopped)
	case c.limit > 0 && place.Items >= c.limit:
		place.Stopped, c.cut = StoppedByLimit, true
	}
	page.Next = &place
	return place.Stopped == "", err
}

// maxCheckPages bounds a check that keeps answering "not yet".
const maxCheckPages = 200

// cursorExpired tells a 400 about the cursor from one about something else,
// which a restart would not mend. The API's wording is unknown, so a message
// that blames nothing counts as the cursor's.
func cursorExpired(err error, e Endpoint) bool {
	refusal, ok := errors.AsType[*client.StatusError](err)
	if !ok || refusal.Status != http.StatusBadRequest {
		return false
	}
	message := strings.ToLower(refusal.Message)
	return strings.Contains(message, "cursor") || !strings.Contains(message, "required") && !strings.Contains(message, e.Input)
}

// List is a walk through all that an endpoint has for a target, be that one
// page or a million.
type List struct {
	Endpoint Endpoint
	Target   targets.Target
	// From is a saved position, or for a new walk only the ItemCount.
	From  Position
	Limit int64
	// KnownUntil, for a list that runs newest first, is the time up to which an
	// earlier walk has read it.
	KnownUntil time.Time
}

// List reads a list to its end, or until the limit cuts it, and says how far it came.
func (w *Walker) List(ctx context.Context, list List) (reached Position, cut bool, err error) {
	c := &chain{endpoint: list.Endpoint, target: list.Target, at: list.From, limit: list.Limit}
	if !list.KnownUntil.IsZero() {
		var order descent
		c.read = func(_ *Page, l listing) bool {
			order.see(l.items)
			return order.frontier != 0 && order.frontier <= list.KnownUntil.Unix()
		}
	}
	err = w.follow(ctx, c)
	return c.at, c.cut, err
}
