package plan

import (
	"cmp"
	"slices"
	"time"

	"sorsa-etl/extract"
	"sorsa-etl/internal/handles"
	"sorsa-etl/internal/interval"
	"sorsa-etl/internal/targets"
	"sorsa-etl/load/state"
	"sorsa-etl/schemas"
)

// Target is one target of a source, with what is known of it.
type Target struct {
	targets.Target
	// Given is the handle, or the query with its bounds, as the source lists it.
	Given string
	// ByHandle says that Given is a handle, Unresolved that it has no account
	// yet, and Resolve that it must be looked up.
	ByHandle, Unresolved, Resolve bool
	// Account is its profile, if this run has looked that up.
	Account extract.Account

	// Known holds only what a list's entry tells, until Complete is set.
	state.Known
	Complete, Unfinished bool
	// Count is the size that the stored tweet or profile showed at CountedAt.
	Count     *int64
	CountedAt time.Time
	// LimitedSince is where a feed's stored tweets reach the source's limit, or 0.
	LimitedSince int64
	// ReadInRun is what another source has just read of the same feed.
	ReadInRun map[extract.Part]interval.Set
	// RecentHandle is the handle under which a feed's account was seen within a day.
	RecentHandle string
	// Holders says who has been seen with the handles that the account has had.
	Holders []handles.Holder
}

// NewTarget returns the target of a list's entry.
func (p Policy) NewTarget(e state.Entry) *Target {
	t := &Target{Target: p.Kind.TargetOf(e.Target), Given: e.Given, ByHandle: e.ByHandle, Unresolved: e.Unresolved}
	t.Resolve = e.ByHandle && !p.TrustsHandle(e.ResolvedAt)
	// A refetch goes only by what another source has just done.
	if !p.Refetch || e.FetchedAt.After(p.Now) || e.UnavailableAt.After(p.Now) {
		t.Fetch.FetchedAt, t.UnavailableAt, t.Unfinished = e.FetchedAt, e.UnavailableAt, e.Unfinished
		t.Failure.Failures, t.Failure.FailedAt = e.Failures, e.FailedAt
		if e.Short {
			t.Shortfall = &state.Shortfall{CheckedAt: e.ShortAt}
		}
	}
	return t
}

// NeedsSearch reports whether a list's endpoint has ended short, and the search for the rest is unfinished.
func (t *Target) NeedsSearch() bool { return t.Shortfall != nil && t.Shortfall.CheckedAt.IsZero() }

// Name is how the user would know the target.
func (t *Target) Name() string { return cmp.Or(t.Given, t.Key()) }

// Covered is what any endpoint has read of a feed.
func (t *Target) Covered() interval.Set {
	all := slices.Clone(t.ReadInRun[extract.Whole])
	for _, set := range t.Coverage {
		all = append(all, set...)
	}
	return interval.Union(all...)
}

// Key is what a target's state is stored under.
func (p Policy) Key(t *Target) state.Key { return state.Key{Kind: p.Kind.Name, Target: t.Key()} }

// Forget drops what is fresh or covered of a target, for a refetch, and returns
// the changes that do the same in the warehouse.
func (p Policy) Forget(t *Target) []schemas.Change {
	key := p.Key(t)
	changes := []schemas.Change{
		state.Remove(state.Fetch{Key: key}), state.Remove(state.Cursor{Key: key}), state.Remove(state.Unavailable{Key: key}),
		state.Remove(state.Failure{Key: key}), state.Remove(state.Shortfall{Key: key}), state.Remove(state.TweetCount{Key: key}),
	}
	forgotten := interval.Range{Until: p.Now.Unix() + 1}
	if p.Kind.IsFeed() {
		forgotten = p.Wanted(t)
	}
	t.Known, t.Unfinished = state.Known{Coverage: t.Coverage, Halves: t.Halves, Anchors: t.Anchors}, false
	for endpoint, covered := range t.Coverage {
		t.Coverage[endpoint] = covered.Remove(forgotten)
		changes = append(changes, state.Remove(state.Coverage{Key: key, Endpoint: endpoint}))
		for _, kept := range t.Coverage[endpoint] {
			changes = append(changes, state.Put(state.Covering(key, endpoint, kept)))
		}
	}
	for half, covered := range t.Halves {
		t.Halves[half] = covered.Remove(forgotten)
		changes = append(changes, state.Remove(state.PartialCoverage{Key: key, Half: half}))
		for _, kept := range t.Halves[half] {
			changes = append(changes, state.Put(state.HalfCovering(key, half, kept)))
		}
	}
	return changes
}
