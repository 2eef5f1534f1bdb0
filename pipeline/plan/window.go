package plan

import (
	"errors"
	"fmt"
	"time"

	"sorsa-etl/extract"
	"sorsa-etl/internal/interval"
)

// Window is the range that a source wants of one feed.
type Window struct {
	// Until is the zero time for now.
	Since, Until time.Time
	// Age is set when Since comes from an age, which the feed may have fixed earlier.
	Age time.Duration
}

// window joins the source's bounds with those typed in a query. Where both give
// one, the tighter holds.
func (s *Source) window(now time.Time, typed extract.Query) (Window, error) {
	since := s.Since
	if !since.Given() && typed.Since.IsZero() {
		since.Age = DefaultSince
	}
	w := Window{Since: since.From(now), Until: s.Until.From(now), Age: since.Age}
	if typed.Since.After(w.Since) {
		w.Since, w.Age = typed.Since, 0
	}
	if !typed.Until.IsZero() && (w.Until.IsZero() || typed.Until.Before(w.Until)) {
		w.Until = typed.Until
	}
	switch {
	case w.Until.IsZero() && w.Since.After(now):
		return w, fmt.Errorf("since, %s, is in the future", w.Since.UTC().Format(time.RFC3339))
	case w.Until.IsZero() || w.Since.Unix() < w.Until.Unix():
		return w, nil
	case !s.Since.Given() && typed.Since.IsZero():
		return w, errors.New("until is more than 7 days ago, which is the default since, so the range is empty; give a since too")
	default:
		return w, fmt.Errorf("the range %s is empty: since must be before until", interval.Between(w.Since, w.Until))
	}
}

// Window returns the range that is wanted of a feed. An age means the time that
// it meant when the feed first ran with it, so an outage leaves no hole.
func (p Policy) Window(t *Target) Window {
	var typed extract.Query
	if p.Kind.isSearch() && t.Given != "" {
		typed, _ = extract.ParseQuery(t.Given)
	}
	// The list was checked when it was read.
	w, _ := p.window(p.Now, typed)
	if anchored, ok := t.Anchors[w.Age.Truncate(time.Second)]; ok && w.Age > 0 && !p.Refetch {
		w.Since = anchored
		if typed.Since.After(anchored) {
			w.Since = typed.Since
		}
	}
	return w
}

// Wanted is the part of a feed's window that can be read now.
func (p Policy) Wanted(t *Target) interval.Range {
	w := p.Window(t)
	r := interval.Range{Since: max(w.Since.Unix(), 1), Until: p.Now.Unix() + 1}
	if !w.Until.IsZero() {
		r.Until = min(r.Until, w.Until.Unix())
	}
	return r
}

// Feed returns the work on a feed, for extract.
func (p Policy) Feed(t *Target) *extract.Feed {
	f := &extract.Feed{
		Endpoint: p.Kind.Endpoint, Target: t.Target, Wanted: p.Wanted(t), Covered: t.Covered(),
		Settled: p.Now.Add(-p.SettleTime()).Unix(), Now: p.Now.Unix() + 1, Limit: p.Limit,
		Saved: extract.Position(t.Position), Floor: interval.Second(t.Fetch.TimelineFloor), Account: t.Account, Searched: t.Coverage[extract.SearchTweets.Path],
	}
	f.Wanted.Since = max(f.Wanted.Since, t.LimitedSince)
	if p.Probe {
		// Only a settled page is recorded as covered, and so shows a pace.
		f.Wanted.Until = min(f.Wanted.Until, f.Settled)
	}
	if own := t.Coverage[p.Kind.Endpoint.Path]; len(own) > 0 {
		f.Reached = own[0].Since
	}
	if p.Kind.NeedsHandle && f.Account.Handle == "" && t.ByHandle {
		f.Account.Handle = t.Given[1:]
	}
	return f
}

// LeavesOlder reports whether stored tweets fill a feed's limit above a gap.
func (p Policy) LeavesOlder(t *Target) bool {
	return len(t.Covered().Gaps(interval.Range{Since: p.Wanted(t).Since, Until: t.LimitedSince})) > 0
}
