package pipeline

import (
	"cmp"
	"fmt"
	"sync/atomic"
	"time"

	"sorsa-etl/extract"
	"sorsa-etl/extract/client"
	"sorsa-etl/internal/interval"
	"sorsa-etl/load"
	"sorsa-etl/load/archive"
	"sorsa-etl/load/merge"
	"sorsa-etl/schemas"
	"sorsa-etl/transform"
)

// pagesWorthAChain is the least budget for which a search starts another chain.
// With less, it would end as many short pieces, each with a seam to pay for.
const pagesWorthAChain = 4

// walker returns a walker whose pages go onto the conveyor as kind and target.
// checkpoint adds to each the state that is to commit with it.
func (c *collector) walker(kind *Kind, target string, budget client.Budget, checkpoint func(extract.Page, *load.Page)) *extract.Walker {
	return &extract.Walker{
		Client: c.r.api, Budget: budget,
		TryGo: func(work func()) bool { return c.lane.try(c.share.left()/pagesWorthAChain, work) },
		Emit: func(page extract.Page) error {
			p := &parcel{inspect: c.inspect}
			checkpoint(page, &p.page)
			if page.Endpoint != "" {
				p.page.Response, p.shape = responseOf(page, kind, target)
			}
			if kind == c.Kind && page.Accepted {
				c.tally.update(func(s *SourceSummary) { s.Items += int64(page.Items) })
			}
			return c.r.conveyor.send(p)
		},
	}
}

func responseOf(page extract.Page, kind *Kind, target string) (*archive.Response, transform.Shape) {
	if page.Endpoint == usersKind.Endpoint.Path {
		// A walk can need a profile on its way.
		kind, target = usersKind, ""
	}
	response := &archive.Response{
		Kind: kind.Name, Target: target, Endpoint: page.Endpoint, Request: page.Request,
		Status: page.Status, Accepted: page.Accepted, Body: page.Body,
	}
	if !page.Accepted {
		return response, nil
	}
	return response, kind.Shape
}

func (c *collector) inspect(result transform.Result) error {
	c.r.note(result)
	if result.Err != nil {
		return fmt.Errorf("read a response of %s: %w", c.Name, result.Err)
	}
	return nil
}

// walk reads one target and counts the outcome.
func (c *collector) walk(t *target, budget client.Budget) {
	read := c.walkList
	if c.Kind.Family == Feed {
		read = c.walkFeed
	}
	if o, err := read(t, budget); err != nil {
		c.endWith(err, t)
	} else {
		c.tally.count(o, 1)
	}
}

// cursorState turns a walk's checkpoint into changes of its state.
func (c *collector) cursorState(t *target, page extract.Page) (changes []schemas.Change) {
	key := stateKey(c.Kind, t.Target)
	if page.Accepted && !t.unavailableAt.IsZero() {
		changes = append(changes, schemas.Unavailable.Remove(key...))
	}
	if !page.Covered.Empty() {
		changes = append(changes, coverageRow(c.Kind, t, page.Endpoint, page.Covered))
	}
	switch {
	case page.Cursor != nil:
		return append(changes, cursorRow(c.Kind, t, page.Cursor))
	case page.Finished != nil:
		return append(changes, schemas.Cursors.Remove(key...))
	default:
		return changes
	}
}

func (c *collector) walkList(t *target, budget client.Budget) (outcome, error) {
	if t.cursor.Next == "" {
		if t.cursorCount = t.count; c.Kind.countTable() == schemas.Users {
			t.cursorCount = c.Kind.countIn(t.account)
		}
	}
	list := extract.List{Endpoint: c.Kind.Endpoint, Target: t.Target, Saved: t.cursor, Limit: c.Limit}
	if c.Kind.NewestFirst && !t.fetchedAt.IsZero() {
		list.KnownUntil = t.fetchedAt.Add(-DefaultSettle)
	}
	var items atomic.Int64
	defer c.tally.watch(t, func() float64 {
		if !t.cursorCount.Known {
			return 0
		}
		return float64(items.Load()) / float64(max(1, t.cursorCount.Int-t.cursor.Items))
	})()
	wasCut, err := c.walker(c.Kind, t.Target, budget, func(page extract.Page, state *load.Page) {
		items.Add(int64(page.Items))
		state.Changes = c.cursorState(t, page)
		if page.Finished != nil {
			c.finishList(t, page.Finished, state)
		}
	}).List(c.ctx, list)
	if wasCut {
		return cut, err
	}
	return fetched, err
}

func (c *collector) finishList(t *target, walk *extract.Cursor, state *load.Page) {
	count := t.cursorCount
	state.Changes = append(state.Changes, schemas.Fetches.Put(stateKey(c.Kind, t.Target, schemas.Time(walk.StartedAt), count)...))
	if c.Kind.Owner == "" {
		return
	}
	var known *int64
	if count.Known {
		known = &count.Int
	}
	if !c.Kind.Endpoint.Endless && merge.FarShort(walk.Items, known) {
		c.r.warn("%s: the API ended the list of %s after %d accounts, though the profile counts %d; --refetch reads it again",
			c.Name, t.name(), walk.Items, count.Int)
	}
	if walk.Restarts > 0 {
		// The count is from before the walk that expired, and could agree by chance.
		known = nil
	}
	state.Step = merge.ListEnd{
		Table: c.Kind.Table, Owner: c.Kind.Owner, Kind: c.Kind.Name, Target: t.Target,
		StartedAt: walk.StartedAt, Count: known, MayBeCut: c.Kind.Endpoint.Endless,
	}
}

func (c *collector) walkFeed(t *target, budget client.Budget) (outcome, error) {
	feed := c.feedOf(t)
	wanted := float64(max(1, feed.Gaps().Seconds()))
	defer c.tally.watch(t, func() float64 { return 1 - float64(feed.Gaps().Seconds())/wanted })()
	err := c.walker(c.Kind, t.Target, budget, func(page extract.Page, state *load.Page) {
		state.Changes = c.cursorState(t, page)
	}).Feed(c.ctx, feed)
	c.r.claims.of(c.Kind.Name, t.Target).read = feed.Covered.Remove(interval.Range{Until: feed.Settled})

	// The floor is worth keeping even if the search below it was stopped.
	fetchedAt, count := t.fetchedAt, t.fetchedCount
	if feed.Cut = feed.Cut || c.leavesOlder(t); err == nil && !feed.Cut {
		fetchedAt, count = c.now, c.Kind.countIn(feed.Account)
	}
	if !fetchedAt.IsZero() || feed.Floor != 0 {
		err = cmp.Or(c.r.conveyor.change(schemas.Fetches.Put(stateKey(c.Kind, t.Target, schemas.Time(fetchedAt), count, secondCell(feed.Floor))...)), err)
	}
	switch gaps := feed.Gaps(); {
	case feed.Cut:
		return cut, err
	case err == nil && len(gaps) > 0:
		c.markOutOfReach(t, gaps)
	}
	return fetched, err
}

// markOutOfReach lists the part of a feed that its endpoint does not go back to,
// and that no search can stand in for.
func (c *collector) markOutOfReach(t *target, gaps interval.Set) {
	reason := "the API has nothing before " + interval.Time(gaps[len(gaps)-1].Until).Format(time.RFC3339)
	c.r.warn("%s: %s: %s, so the range before that is not covered", c.Name, t.name(), reason)
	if err := c.r.conveyor.change(unavailableRow(c.Kind, t.Target, reason)); err != nil {
		c.halt(err)
	}
}
