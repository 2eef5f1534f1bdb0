package sandbox

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"
)

// Lie is a way in which a page that looks sound misleads.
//
// No lie is told twice in one place, so a second request can always find it out.
// A place is a subject and the first item that a false end hides. A subject is an
// endpoint's target, or a query without its time bounds; /mentions shares one with
// its search, and /check-retweet with /retweeters. After an EmptyEnd on a subject's
// first page, its next first page is honest.
type Lie int

// The lies.
const (
	// EmptyEnd has no items and an end marker.
	EmptyEnd Lie = iota + 1
	// MissingCursor has the right items, and an end marker although more follow.
	MissingCursor
	// OldTweet adds a real tweet to a page of tweets: the one nearest to 400 days old,
	// or to 4 days older than its neighbours. It never belongs to the subject, and
	// [Server.ExtraTweets] lists it.
	OldTweet
)

var allLies = []Lie{EmptyEnd, MissingCursor, OldTweet}

// SetLieRate changes the share of pages that tell a lie.
func (s *Server) SetLieRate(share float64) {
	s.liar.mu.Lock()
	defer s.liar.mu.Unlock()
	s.liar.rate = share
}

// ExtraTweets returns every tweet that [OldTweet] has added to a page. One may be
// a real match of another subject.
func (s *Server) ExtraTweets() []Tweet {
	s.liar.mu.Lock()
	extras := index(slices.Collect(maps.Keys(s.liar.extras)))
	s.liar.mu.Unlock()
	return s.tweetsOf(func() source {
		s.sortIndex(extras)
		return s.everyPost(extras)
	})
}

// place is where a lie was told.
type place struct {
	subject  string
	item     ref // the first that was hidden, or the neighbour of an old tweet
	falseEnd bool
}

// liar remembers the lies so far. No other lock is taken while its own is held.
type liar struct {
	lies []Lie

	mu          sync.Mutex
	rate        float64
	told        map[place]bool
	honestStart map[string]bool // subjects whose next first page must be honest
	extras      map[ref]bool
}

func newLiar(cfg Config) *liar {
	l := &liar{lies: cfg.Lies, rate: cfg.LieRate, told: map[place]bool{}, honestStart: map[string]bool{}, extras: map[ref]bool{}}
	if len(l.lies) == 0 {
		l.lies = allLies
	}
	return l
}

// lying is one request's part in the lies.
type lying struct {
	*liar
	rng random

	lied      bool
	honestFor string // the subject whose honest first page this is
}

// alter returns the page, perhaps with a lie in it. It takes the first lie, in a
// random order, that the page can tell.
func (y *lying) alter(w *World, l listing, at cursor, pg page) page {
	y.mu.Lock()
	defer y.mu.Unlock()
	l.subject = cmp.Or(l.subject, l.scope)
	if at.Page == 0 && y.honestStart[l.subject] {
		y.honestFor = l.subject
		return pg
	}
	if at.Spent || !y.rng.chance(y.rate) {
		return pg
	}
	start := y.rng.below(len(y.lies))
	for _, lie := range slices.Concat(y.lies[start:], y.lies[:start]) {
		y.lied = y.tell(lie, w, l, at, &pg)
		if y.lied {
			break
		}
	}
	return pg
}

func (y *lying) tell(lie Lie, w *World, l listing, at cursor, pg *page) bool {
	switch {
	case lie == EmptyEnd && y.claim(place{l.subject, l.entries.next(at.Below), true}):
		pg.items, pg.last = nil, true
		if at.Page == 0 {
			y.honestStart[l.subject] = true
		}
		return true
	case lie == MissingCursor && len(pg.items) > 0 && y.claim(place{l.subject, l.entries.next(pg.next.Below), true}):
		pg.last = true
		return true
	}
	return lie == OldTweet && l.belongs != nil && len(pg.items) > 0 && y.addOldTweet(w, l, pg)
}

// claim takes a place for a lie, unless it has no item or was taken before.
func (y *lying) claim(p place) bool {
	if p.item == none || y.told[p] {
		return false
	}
	y.told[p] = true
	return true
}

func (y *lying) addOldTweet(w *World, l listing, pg *page) bool {
	at := y.rng.below(len(pg.items) + 1)
	neighbour := pg.items[min(at, len(pg.items)-1)]
	if !y.claim(place{subject: l.subject, item: neighbour}) {
		return false
	}
	wanted := w.postedAt(neighbour).Add(-4 * day)
	if y.rng.oneIn(2) {
		wanted = w.end.Add(-400 * day)
	}
	extra := w.nearestPost(wanted, w.posts[neighbour].id, func(p ref) bool {
		return w.posts[p].kind != retweet && !l.belongs(p) && !slices.Contains(pg.items, p)
	})
	if extra == none {
		return false
	}
	pg.items, y.extras[extra] = slices.Insert(pg.items, at, extra), true
	return true
}

// delivered notes that no fault took the page's place, and reports whether it lied.
func (y *lying) delivered() bool {
	if y.honestFor != "" {
		y.mu.Lock()
		defer y.mu.Unlock()
		delete(y.honestStart, y.honestFor)
	}
	return y.lied
}

// nearestPost finds the visible post closest to t that keep accepts and whose id is below a bound.
func (w *World) nearestPost(t time.Time, below int64, keep func(ref) bool) ref {
	id := min(w.epoch.floor(t), below)
	older := w.everyPost(w.all).where(keep).next(id)
	for _, newer := range w.all[w.rank(w.all, id):w.rank(w.all, below)] {
		if older != none && w.postedAt(newer).Sub(t) > t.Sub(w.postedAt(older)) {
			break
		}
		if w.visible(newer) && keep(newer) {
			return newer
		}
	}
	return older
}
