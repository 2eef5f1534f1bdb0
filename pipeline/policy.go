package pipeline

import (
	"time"

	"sorsa-etl/extract"
	"sorsa-etl/internal/interval"
	"sorsa-etl/internal/targets"
	"sorsa-etl/load"
	"sorsa-etl/schemas"
)

// policy decides what a source's targets need. It does no I/O, and a run and a
// dry run share it.
type policy struct {
	*Source
	now time.Time
}

// outcome is what became of a target.
type outcome int

const (
	// due is not yet an outcome: the target needs requests.
	due outcome = iota
	fetched
	fresh
	quiet
	cut
	unavailable
	failed
)

// cutoff is the newest fetch that is old. There is a tenth to spare, so that a
// weekly job finds last week's fetch old.
func (p policy) cutoff(refresh time.Duration) time.Time {
	if refresh == Never {
		return time.Unix(0, 0)
	}
	return p.now.Add(-refresh / 10 * 9)
}

func (p policy) freshness(suffix string) load.Freshness {
	f := load.Freshness{Kind: p.Kind.Name, Suffix: suffix, Cutoff: p.cutoff(p.refresh()), HandleCutoff: p.now.Add(-day)}
	switch {
	case p.Refetch:
		f.Cutoff, f.HandleCutoff = p.now, p.now
	case p.Kind.Family == Feed:
		// Coverage decides, whoever has fetched the feed lately.
		f.Cutoff = p.now.Add(day)
	case p.Kind == usersKind || p.refresh() == 0:
		// For users, looking a handle up is the fetch itself.
		f.HandleCutoff = f.Cutoff
	}
	return f
}

// walkOutcome says why a target that is not a feed needs no request, or due. It
// drops a cursor that is not to be continued.
func (p policy) walkOutcome(t *target) outcome {
	cutoff := p.cutoff(p.refresh())
	if t.cursor.Stopped != "" && !t.cursor.StartedAt.After(cutoff) {
		t.cursor = extract.Cursor{}
	}
	switch {
	case t.unavailableAt.After(cutoff):
		return unavailable
	case t.cursor.Next != "" && p.Limit > 0 && t.cursor.Items >= p.Limit:
		return cut
	case t.cursor.Next != "" || t.fetchedAt.IsZero():
		return due
	case t.fetchedAt.After(cutoff):
		return fresh
	case p.Kind.Takes == targets.Tweet && p.refresh() > 0 && t.count.Known && t.count == t.fetchedCount:
		return quiet
	default:
		return due
	}
}

// windowOf returns the range that is wanted of a feed. An age means the time
// that it meant when the feed first ran with it, so an outage leaves no hole.
func (p policy) windowOf(t *target) window {
	var typed extract.Query
	if p.Kind.Endpoint == extract.SearchTweets && t.Given != "" {
		typed, _ = extract.ParseQuery(t.Given)
	}
	// The list was checked when it was read.
	w, _ := p.window(p.now, typed)
	if anchored, ok := t.anchors[int64(w.age.Seconds())]; ok && w.age > 0 && !p.Refetch {
		w.since = anchored
		if typed.Since.After(anchored) {
			w.since = typed.Since
		}
	}
	return w
}

// wanted is the part of a window that can be read now.
func (p policy) wanted(w window) interval.Range {
	r := interval.Range{Since: max(w.since.Unix(), 1), Until: p.now.Unix() + 1}
	if !w.until.IsZero() {
		r.Until = min(r.Until, w.until.Unix())
	}
	return r
}

func (p policy) feedOf(t *target) *extract.Feed {
	f := &extract.Feed{
		Endpoint: p.Kind.Endpoint, Target: t.Target, Wanted: p.wanted(p.windowOf(t)), Covered: t.covered(),
		Settled: p.now.Add(-p.settle()).Unix(), Now: p.now.Unix() + 1, Limit: p.Limit,
		Saved: t.cursor, Floor: second(t.floor), Account: t.account, Searched: t.coverage[extract.SearchTweets.Path],
	}
	f.Wanted.Since = max(f.Wanted.Since, t.limitedSince)
	if p.probe {
		// Only a settled page is recorded as covered, and so shows a pace.
		f.Wanted.Until = min(f.Wanted.Until, f.Settled)
	}
	if own := t.coverage[p.Kind.Endpoint.Path]; len(own) > 0 {
		f.Reached = own[0].Since
	}
	if p.Kind.Endpoint == extract.Mentions && f.Account.Handle == "" && isHandle(t.Given) {
		f.Account.Handle = t.Given[1:]
	}
	return f
}

// outcomeOf says why a target needs no request, or due.
func (p policy) outcomeOf(t *target) outcome {
	switch {
	case p.Kind.Family != Feed:
		return p.walkOutcome(t)
	case len(p.feedOf(t).Gaps()) == 0 && p.leavesOlder(t):
		return cut
	case len(p.feedOf(t).Gaps()) == 0:
		return fresh
	case p.mayBeQuiet(t) && t.fetchedCount == p.Kind.countIn(t.account):
		return quiet
	default:
		return due
	}
}

// leavesOlder reports whether stored tweets fill a feed's limit above a gap.
func (p policy) leavesOlder(t *target) bool {
	return len(t.covered().Gaps(interval.Range{Since: p.wanted(p.windowOf(t)).Since, Until: t.limitedSince})) > 0
}

// mayBeQuiet reports whether a timeline could be passed over if its count has not
// moved. A deletion can hide a new tweet, so each is still read once a day.
func (p policy) mayBeQuiet(t *target) bool {
	if !p.SkipQuiet || !t.fetchedCount.Known || !t.fetchedAt.After(p.cutoff(day)) || t.cursor.Next != "" {
		return false
	}
	gaps := p.feedOf(t).Gaps()
	return len(gaps) == 1 && gaps[0].Since >= t.fetchedAt.Add(-p.settle()).Unix()
}

// needsProfile reports whether a due target's profile must be looked up first.
func (p policy) needsProfile(t *target) bool {
	switch {
	case t.account.ID != 0 || p.Kind.Takes != targets.Account:
		return false
	case p.Kind.Endpoint == extract.Mentions:
		return !isHandle(t.Given)
	case p.Kind.Family == Feed:
		return p.mayBeQuiet(t)
	default:
		// Its count shows whether the walk was whole.
		return p.Kind.Count != "" && t.cursor.Next == ""
	}
}

// forget drops what is fresh or covered of a target, for a refetch, and returns
// the changes that do the same in the warehouse.
func (p policy) forget(t *target) []schemas.Change {
	key := stateKey(p.Kind, t.Target)
	changes := []schemas.Change{schemas.Fetches.Remove(key...), schemas.Cursors.Remove(key...), schemas.Unavailable.Remove(key...)}
	t.fetchedAt, t.unavailableAt, t.fetchedCount, t.floor, t.cursor = time.Time{}, time.Time{}, schemas.Cell{}, schemas.Cell{}, extract.Cursor{}
	for endpoint, covered := range t.coverage {
		t.coverage[endpoint] = covered.Remove(p.wanted(p.windowOf(t)))
		changes = append(changes, schemas.Coverage.Remove(stateKey(p.Kind, t.Target, schemas.Text(endpoint))...))
		for _, kept := range t.coverage[endpoint] {
			changes = append(changes, coverageRow(p.Kind, t, endpoint, kept))
		}
	}
	return changes
}
