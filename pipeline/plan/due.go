package plan

import (
	"time"

	"sorsa-etl/extract"
	"sorsa-etl/internal/targets"
	"sorsa-etl/load/state"
)

// Policy is a source's rules at the moment that its run began.
type Policy struct {
	*Source
	Now time.Time
	// PausedSince is set when the budget is too small to read every feed again. A
	// feed that has been read since then is left, so that repeated runs finish.
	PausedSince time.Time
}

// Outcome is what became of a target, or Due.
type Outcome int

// The outcomes. docs/json.md describes each.
const (
	// Due means that the target needs requests.
	Due Outcome = iota
	Fetched
	Fresh
	Quiet
	Cut
	Short
	Unavailable
	Failed
)

// Decide is the one rule for what is due. Where a target's state is not Complete,
// it says Due unless the rest could not matter, and is asked again once that is read.
func (p Policy) Decide(t *Target) Outcome {
	switch {
	case t.Unresolved && p.TrustsHandle(t.UnavailableAt):
		return Unavailable
	case p.Now.Before(RetryAt(t.Failure)):
		return Failed
	case t.Resolve:
		return Due
	case p.Kind.IsFeed():
		return p.byCoverage(t)
	default:
		return p.byRefresh(t)
	}
}

func (p Policy) byCoverage(t *Target) Outcome {
	if !t.Complete {
		return Due
	}
	covered := len(p.Feed(t).Gaps()) == 0
	switch {
	case covered && p.LeavesOlder(t):
		return Cut
	case covered:
		return Fresh
	case p.mayBeQuiet(t) && sameCount(t.Fetch.ItemCount, p.Kind.CountIn(t.Account)):
		return Quiet
	default:
		return Due
	}
}

func (p Policy) byRefresh(t *Target) Outcome {
	cutoff, saved := p.cutoff(p.refresh()), p.Resume(t)
	switch {
	case t.UnavailableAt.After(cutoff):
		return Unavailable
	case saved.Begun() && p.Limit > 0 && saved.Items >= p.Limit:
		return Cut
	case saved.Begun() || t.Unfinished || t.NeedsSearch() || t.Fetch.FetchedAt.IsZero():
		return Due
	case t.Fetch.FetchedAt.After(cutoff) && t.Shortfall != nil:
		return Short
	case t.Fetch.FetchedAt.After(cutoff):
		return Fresh
	case t.Shortfall == nil && p.Kind.Takes == targets.Tweet && p.refresh() > 0 && t.CountedAt.After(cutoff) && sameCount(t.Count, t.Fetch.ItemCount):
		return Quiet
	default:
		return Due
	}
}

// RetryAt is when a target that has failed is tried again: in the next run at
// first, then after half an hour, and then twice as long each time, up to a day.
func RetryAt(f state.Failure) time.Time {
	if f.Failures < 2 {
		return time.Time{}
	}
	wait := min(30*time.Minute<<min(f.Failures-2, 6), day)
	return f.FailedAt.Add(wait / 10 * 9)
}

// requestsForEachFeed is the budget for each feed from which a run can afford to
// read them all again, and still get further with those that are behind.
const requestsForEachFeed = 10

// CanRereadAll reports whether a budget is large enough for a source's feeds.
func CanRereadAll(budget, feeds int64) bool { return budget >= requestsForEachFeed*feeds }

func sameCount(a, b *int64) bool { return a != nil && b != nil && *a == *b }

// cutoff is the newest fetch that is old. There is a tenth to spare, so that a
// weekly job finds last week's fetch old.
func (p Policy) cutoff(refresh time.Duration) time.Time {
	if refresh == Never {
		return time.Unix(0, 0)
	}
	return p.Now.Add(-refresh / 10 * 9)
}

// TrustsHandle reports whether what the API said of a handle at some time still holds.
func (p Policy) TrustsHandle(saidAt time.Time) bool {
	switch {
	case p.Refetch:
		return saidAt.After(p.Now)
	case p.Kind == Users || !p.Kind.IsFeed() && p.refresh() == 0:
		// For users, looking a handle up is the fetch itself.
		return saidAt.After(p.cutoff(p.refresh()))
	default:
		return saidAt.After(p.Now.Add(-day))
	}
}

// Resume returns where a list's walk continues. One that was stopped starts over
// when its refresh is due, and a position in a search is not the list's own.
func (p Policy) Resume(t *Target) extract.Position {
	if at := t.Position; at.Query != "" || at.Stopped != "" && !at.StartedAt.After(p.cutoff(p.refresh())) {
		return extract.Position{}
	}
	return t.Position
}

// mayBeQuiet reports whether a timeline could be passed over if its count has not
// moved. A deletion can hide a new tweet, so each is still read once a day.
func (p Policy) mayBeQuiet(t *Target) bool {
	if !p.SkipQuiet || t.Fetch.ItemCount == nil || !t.Fetch.FetchedAt.After(p.cutoff(day)) || t.Position.Begun() {
		return false
	}
	gaps := p.Feed(t).Gaps()
	return len(gaps) == 1 && gaps[0].Since >= t.Fetch.FetchedAt.Add(-p.SettleTime(t)).Unix()
}

// NeedsLookup reports whether a due target's profile or tweet must be looked up first.
func (p Policy) NeedsLookup(t *Target) bool {
	switch {
	case t.Account.ID != 0:
		return false
	case p.Kind.NeedsHandle:
		return !t.ByHandle
	case p.Kind.IsFeed():
		return p.mayBeQuiet(t)
	case p.Kind.Count == "" || p.Resume(t).Cursor != "":
		return false
	default:
		// Its count shows whether the walk was whole. A profile's must be new, since it ends follows.
		return p.Kind.ProfileCount != nil || p.Limit == 0 && !t.CountedAt.After(p.cutoff(min(p.refresh(), day)))
	}
}
