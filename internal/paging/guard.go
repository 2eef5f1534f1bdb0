package paging

import (
	"slices"
	"strconv"
	"strings"
)

// A walk is given up when pages in a row bring nothing new. Up to five empty
// pages occur in healthy walks; a page of repeats counts double.
const (
	MaxIdle      = 6
	repeatWeight = 2
)

// maxRememberedIDs bounds a guard's memory. Longer loops are caught by the
// fingerprints of their pages, which are all kept.
const maxRememberedIDs = 20_000

// savedPages is how many of the first pages, and of the last, the next run can recognise.
const savedPages = 8

// Why a guard stops a walk.
const (
	StoppedLoop = "the API gave a cursor that it had given before"
	StoppedIdle = "the API kept giving new cursors with nothing new in them"
)

// Guard notices a walk that goes round in circles.
type Guard struct {
	cursors map[string]bool
	ids     map[int64]bool
	pages   map[string]bool
	// saved holds the fingerprints that go into a position.
	saved []string
	// Idle weighs the pages in a row that brought nothing new.
	Idle int64
}

// NewGuard returns the guard of a walk that continues from a position.
func NewGuard(from Position) *Guard {
	g := &Guard{cursors: make(map[string]bool), ids: make(map[int64]bool), pages: make(map[string]bool), saved: strings.Fields(from.SeenPages), Idle: from.IdlePages}
	for _, fingerprint := range g.saved {
		g.pages[fingerprint] = true
	}
	if from.Stopped != "" {
		// It gets one more chance, in case the API has recovered.
		g.Idle = min(g.Idle, MaxIdle-repeatWeight)
	}
	return g
}

// SeenPages is what a position keeps of the pages so far.
func (g *Guard) SeenPages() string { return strings.Join(g.saved, " ") }

// Check takes the ids and the next cursor that a cursor gave, and says why to stop, if there is cause.
func (g *Guard) Check(sent, next string, ids []int64) (stopped string) {
	g.cursors[sent] = true
	switch {
	case len(ids) == 0:
		g.Idle++
	case g.hasNew(ids):
		g.Idle = 0
	default:
		g.Idle += repeatWeight
	}
	switch {
	case g.cursors[next]:
		return StoppedLoop
	case g.Idle >= MaxIdle:
		return StoppedIdle
	default:
		return ""
	}
}

func (g *Guard) hasNew(ids []int64) (fresh bool) {
	if len(g.ids) > maxRememberedIDs {
		clear(g.ids)
	}
	var hash uint64
	for _, id := range ids {
		fresh = fresh || !g.ids[id]
		g.ids[id] = true
		hash = hash*1099511628211 + uint64(id)
	}
	fingerprint := strconv.FormatUint(hash, 36)
	if g.pages[fingerprint] {
		return false
	}
	g.pages[fingerprint], g.saved = true, append(g.saved, fingerprint)
	if len(g.saved) > 2*savedPages {
		g.saved = slices.Delete(g.saved, savedPages, savedPages+1)
	}
	return fresh
}
