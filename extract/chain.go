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
	"sorsa-etl/internal/paging"
	"sorsa-etl/internal/targets"
)

// maxRestarts is how often a walk starts over for an expired cursor, unless the budget
// can now take it much further. One that is too long for its cursors' lifetime
// would otherwise be paid for for ever.
const maxRestarts = 2

// StoppedByLimit is why a walk that reached its limit of items was stopped.
const StoppedByLimit = "cut by the limit"

// chain follows an endpoint's cursors, and saves its position with every page.
//
// The API sometimes ends a chain early. So an end counts only if the reader has
// other evidence, or the same page, asked for again, ends after the same item.
type chain struct {
	endpoint Endpoint
	target   targets.Target
	reader   reader
	// at is a saved position, or one that has not begun for a new walk.
	at Position
	// limit cuts the walk at this many items in all; 0 is no limit.
	limit int64

	// cut says that the limit was reached.
	cut bool
}

// reader is what a chain is followed for. Both methods may add to the page's checkpoint.
type reader interface {
	// read sees a page with the position after it, which it may change, and says
	// whether the walk has all that it came for. It can see a page twice.
	read(page *Page, l listing, after *Position) (enough bool)
	// end is told of a page on which the endpoint is proven to have no more.
	end(page *Page, after Position)
}

func (w *Walker) follow(ctx context.Context, c *chain) error {
	inputs, resumed := c.endpoint.Inputs(c.target), c.at.Cursor != ""
	g := paging.NewGuard(c.at)
	for {
		if !c.at.Begun() {
			c.at = Position{StartedAt: time.Now(), ItemCount: c.at.ItemCount, Restarts: c.at.Restarts}
		}
		page, l, err := w.fetchAt(ctx, c.endpoint, inputs, c.at.Cursor)
		if resumed && cursorExpired(err, c.endpoint) {
			if c.at.Restarts >= maxRestarts && w.Left() <= 2*c.at.Pages {
				return fmt.Errorf("its cursor has expired %d times between runs; raise the budget, or use --refetch to start over", c.at.Restarts+1)
			}
			// The saved cursor is replaced only once a first page has come.
			c.at, g, resumed = Position{ItemCount: c.at.ItemCount, Restarts: c.at.Restarts + 1}, paging.NewGuard(Position{}), false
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

// advance moves the position past a page, and gives the page its checkpoint.
func (c *chain) advance(page *Page, l listing, g *paging.Guard) (more bool, err error) {
	after, ended := c.at, lenient.Ended(l.cursor)
	after.Cursor, after.Pages, after.EndedAfter, after.Stopped = l.cursor, after.Pages+1, nil, ""
	if !ended {
		after.Stopped = g.Check(c.at.Cursor, l.cursor, l.ids())
		after.IdlePages, after.SeenPages = g.Idle, g.SeenPages()
		if after.IdlePages > 0 && c.endpoint.Endless {
			// It has run out, and shows old items again.
			l.items = nil
		}
	}
	if len(l.items) > 0 {
		after.Items, after.LastID = after.Items+int64(len(l.items)), l.items[len(l.items)-1].ID
	}
	switch {
	case c.reader.read(page, l, &after):
	case ended && l.otherCursor != "":
		return false, otherCursorError(l.otherCursor)
	case ended && (c.at.EndedAfter == nil || *c.at.EndedAfter != after.LastID):
		return c.doubt(page, after.LastID)
	case ended || after.Stopped != "" && c.endpoint.Endless:
		c.reader.end(page, after)
	default:
		return c.goOn(page, after)
	}
	c.at, page.Finished = after, &after
	return false, nil
}

// doubt stays where it is, so that the page is asked for again.
func (c *chain) doubt(page *Page, lastID int64) (more bool, err error) {
	if c.at.EndedAfter != nil {
		c.at.IdlePages++
	}
	c.at.EndedAfter = &lastID
	page.Next = new(c.at)
	// The end of a check is itself the answer, which must not be stored yet.
	page.Accepted = c.endpoint.Until == ""
	if c.at.IdlePages > 2*paging.MaxIdle {
		return false, errEndsDisagree
	}
	return true, nil
}

func (c *chain) goOn(page *Page, after Position) (more bool, err error) {
	switch {
	case after.Stopped != "":
		err = loopError(after.Stopped)
	case c.limit > 0 && after.Items >= c.limit:
		after.Stopped, c.cut = StoppedByLimit, true
	}
	c.at, page.Next = after, &after
	return after.Stopped == "", err
}

func loopError(stopped string) error { return fmt.Errorf("stopped before the end: %s", stopped) }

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
