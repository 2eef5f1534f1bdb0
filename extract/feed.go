package extract

import (
	"cmp"
	"context"
	"math"
	"strings"
	"sync"

	"sorsa-etl/internal/interval"
	"sorsa-etl/internal/targets"
)

// Feed is a run's work on one feed: the wanted range less what is covered. Its
// walks update it as they go.
type Feed struct {
	Endpoint Endpoint
	Target   targets.Target
	Wanted   interval.Range
	Covered  interval.Set
	// Searched is the part of Covered that a search has read.
	Searched interval.Set
	// Settled is the newest time that may be recorded as covered, and Now the end
	// of what a request without an upper bound gives.
	Settled, Now int64
	Limit        int64

	// Saved is an unfinished walk from the top.
	Saved Position
	// Floor is where the endpoint is known to run out, or 0. Reached is the
	// oldest time that it has covered, or 0.
	Floor, Reached int64
	// Account is the target's profile, if the API has given it in this run.
	Account Account

	// Cut says that the limit stopped the feed.
	Cut bool

	mu    sync.Mutex
	items int64
}

// Gaps returns what is still to be read.
func (f *Feed) Gaps() interval.Set { return f.gapsIn(f.Wanted) }

func (f *Feed) gapsIn(r interval.Range) interval.Set {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.Covered.Gaps(f.Wanted.Intersect(r))
}

// cover notes a range as read, and returns the part that may be recorded. Tweets
// are indexed late, so the newest stretch is read again by the next run.
func (f *Feed) cover(r interval.Range) interval.Range {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.Covered = f.Covered.Add(r)
	return interval.Range{Since: r.Since, Until: min(r.Until, f.Settled)}
}

// count adds to the items read, and reports whether they have reached the limit.
func (f *Feed) count(items int) (full bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.items += int64(items)
	return f.Limit > 0 && f.items >= f.Limit
}

// Feed reads a feed's gaps by the means that its endpoint allows.
func (w *Walker) Feed(ctx context.Context, f *Feed) (err error) {
	switch f.Endpoint {
	case SearchTweets:
		err = w.search(ctx, f, f.Target.Text, nil)
	case Mentions:
		err = w.mentions(ctx, f)
	case UserTweets:
		err = w.timeline(ctx, f)
	default:
		err = w.fromTheTop(ctx, f, 0)
	}
	f.Cut = err == nil && f.count(0) && len(f.Gaps()) > 0
	return err
}

// timeline reads as far as /user-tweets goes, and searches for the rest. Its end
// may be the cap or an accident, so it never stands for "no older tweets".
func (w *Walker) timeline(ctx context.Context, f *Feed) error {
	if err := w.fromTheTop(ctx, f, f.Target.ID); err != nil || len(f.Gaps()) == 0 || f.count(0) {
		return err
	}
	if err := w.learnHandle(ctx, f, true); err != nil {
		return err
	}
	// The replies go first, so that the feed keeps a gap until both are read.
	if err := w.repliesToOthers(ctx, f); err != nil {
		return err
	}
	return w.search(ctx, f, "from:"+f.Account.Handle, nil)
}

// timelineCap is about how many tweets /user-tweets goes back.
const timelineCap = 850

// repliesToOthers searches for what /user-tweets left out of the range that it
// covered. A backfill past the cap would otherwise have only the old replies.
func (w *Walker) repliesToOthers(ctx context.Context, f *Feed) error {
	if f.Account.Tweets <= timelineCap || f.Limit > 0 {
		return nil
	}
	gaps := f.Gaps()
	above := interval.Range{Since: gaps[len(gaps)-1].Until, Until: f.Wanted.Until}
	replies := &Feed{Endpoint: f.Endpoint, Target: f.Target, Wanted: above, Covered: f.Searched, Settled: f.Settled, Now: f.Now}
	return w.search(ctx, replies, "from:"+f.Account.Handle+" filter:replies", nil)
}

// learnHandle makes sure of the handle before it goes into a search. An old one
// would find nothing, or another account, and the range would count as read.
func (w *Walker) learnHandle(ctx context.Context, f *Feed, mustBePublic bool) error {
	if f.Account.Handle != "" {
		return nil
	}
	found, err := w.Lookup(ctx, InfoBatch, []string{f.Target.Key()})
	account := found[f.Target.Key()].Account
	switch {
	case err != nil:
		return err
	case account.Handle == "" || strings.ContainsAny(account.Handle, ` ()":`):
		return unavailableError("User not found.")
	case account.Protected && mustBePublic:
		return unavailableError("The account is protected.")
	}
	f.Account = account
	return nil
}

// cappedItems is about where an endpoint that stops near 850 tweets can be taken
// to have hit its cap.
const cappedItems = 700

// fromTheTop reads an endpoint that has no date filter. It finishes a saved walk
// first, and then starts from the newest tweet if a gap within reach is left.
func (w *Walker) fromTheTop(ctx context.Context, f *Feed, author int64) error {
	reach := f.Floor
	if saved := f.Saved; saved.Cursor != "" {
		below := interval.Range{Since: reach, Until: math.MaxInt64}
		if !saved.Frontier.IsZero() {
			below.Until = saved.Frontier.Unix()
		}
		// Under a limit, the newest tweets come first.
		useful := saved.Stopped == "" && f.Limit == 0 && len(f.gapsIn(below)) > 0
		if !useful {
			if err := w.Pages.Send(Page{Checkpoint: Checkpoint{Finished: &saved}}); err != nil {
				return err
			}
		} else if err := w.descend(ctx, f, author, saved, &reach); err != nil {
			return err
		}
	}
	if len(f.gapsIn(interval.Range{Since: reach, Until: math.MaxInt64})) == 0 {
		return nil
	}
	return w.descend(ctx, f, author, Position{}, &reach)
}

// descend follows one chain until no gap lies between it and reach. If the API
// ends first, reach becomes that place.
func (w *Walker) descend(ctx context.Context, f *Feed, author int64, from Position, reach *int64) error {
	c := &chain{endpoint: f.Endpoint, target: f.Target, at: from, limit: f.Limit}
	order := descent{author: author, frontier: interval.Second(from.Frontier), started: !from.Frontier.IsZero()}
	top := interval.Second(from.Until)
	c.read = func(page *Page, l listing) bool {
		if c.at.Pages == 1 {
			order, top, c.at.Until = descent{author: author}, f.Now, interval.Time(f.Settled)
		}
		order.see(l.items)
		f.count(len(l.items))
		f.noteAccount(author, l.items)
		if c.ended && author == 0 && c.at.Items < cappedItems && f.Floor == 0 {
			order.frontier = min(f.Wanted.Since, cmp.Or(order.frontier, math.MaxInt64))
		}
		c.at.Frontier = interval.TimeOrZero(order.frontier)
		if order.frontier == 0 {
			return false
		}
		page.Covered = f.cover(interval.Range{Since: order.frontier, Until: top})
		return len(f.gapsIn(interval.Range{Since: *reach, Until: order.frontier})) == 0
	}
	if err := w.follow(ctx, c); err != nil || !c.ended {
		return err
	}
	*reach = cmp.Or(order.frontier, top)
	// An early end can be an accident, but not twice in the same place.
	if c.at.Items >= cappedItems || author != 0 && order.frontier != 0 && order.frontier == f.Reached {
		f.Floor = order.frontier
	}
	return nil
}

func (f *Feed) noteAccount(author int64, items []Item) {
	for _, item := range items {
		if f.Account.Handle == "" && item.Account.ID == author && author != 0 && item.Account.Handle != "" {
			f.Account = item.Account
			return
		}
	}
}
