package plan

import (
	"cmp"
	"time"

	"sorsa-etl/extract/query"
	"sorsa-etl/internal/interval"
	"sorsa-etl/load/state"
)

// Window is the range that a source wants of one feed.
type Window struct {
	// Until is the zero time for now.
	Since, Until time.Time
	// Age is set when Since comes from an age, which the feed may have fixed earlier.
	Age time.Duration
}

// SinceAge is the age that the source's since is given as, or 0 if it has none.
func (s *Source) SinceAge() time.Duration {
	if s.Kind.IsFeed() && !s.Since.Given() {
		return DefaultSince
	}
	return s.Since.Age
}

// window joins the source's bounds with those typed in a query. Where both give
// one, the tighter holds. An age means anchor, unless that is the zero time.
func (s *Source) window(now time.Time, typed query.Query, anchor time.Time) Window {
	since := s.Since
	if typed.Since.IsZero() {
		since.Age = s.SinceAge()
	}
	w := Window{Since: since.From(now), Until: s.Until.From(now), Age: since.Age}
	if w.Age > 0 && !anchor.IsZero() {
		w.Since = anchor
	}
	if typed.Since.After(w.Since) {
		w.Since, w.Age = typed.Since, 0
	}
	if !typed.Until.IsZero() && (w.Until.IsZero() || typed.Until.Before(w.Until)) {
		w.Until = typed.Until
	}
	return w
}

func (w Window) isEmpty() bool { return !w.Until.IsZero() && w.Since.Unix() >= w.Until.Unix() }

// windowOf is window for an entry of the list. Once an age has passed the until, it
// can only mean what it meant before: for this feed, or else for the source, whose
// list the feed has joined late.
func (s *Source) windowOf(l state.Listed, now, anchor time.Time) Window {
	typed := s.typedIn(l)
	w := s.window(now, typed, anchor)
	if !w.isEmpty() {
		return w
	}
	earlier := cmp.Or(s.Past.Anchors[l.Target], s.Past.Anchors[l.Given])
	if !s.Shared && (earlier.IsZero() || s.window(now, typed, earlier).isEmpty()) {
		earlier = s.Past.FirstAnchor
	}
	return s.window(now, typed, earlier)
}

// typedIn returns the bounds that were typed in an entry's query.
func (s *Source) typedIn(l state.Listed) (typed query.Query) {
	if s.Kind.isSearch() && l.Given != "" {
		// The list was checked when it was read.
		typed, _ = query.Parse(l.Given)
	}
	return typed
}

// Window returns the range that is wanted of a feed. An age means the time that
// it meant when the feed first ran with it, so an outage leaves no hole.
func (p Policy) Window(t *Target) Window {
	var anchor time.Time
	if !p.Refetch {
		anchor = t.Anchors[p.SinceAge().Truncate(time.Second)]
	}
	return p.windowOf(state.Listed{Target: t.Key(), Given: t.Given}, p.Now, anchor)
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
