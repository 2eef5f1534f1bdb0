package extract

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A walk is given up when pages in a row bring nothing new. Up to five empty
// pages occur in healthy walks; a page of repeats counts double.
const (
	maxIdle      = 6
	repeatWeight = 2
)

// maxRememberedIDs bounds a guard's memory. Longer loops are caught by the
// fingerprints of their pages, which are all kept.
const maxRememberedIDs = 20_000

// savedPages is how many of the first pages, and of the last, the next run can recognise.
const savedPages = 8

// Why a guard stops a walk.
const (
	stoppedLoop = "the API gave a cursor that it had given before"
	stoppedIdle = "the API kept giving new cursors with nothing new in them"
)

// guard notices a walk that goes round in circles.
type guard struct {
	cursors map[string]bool
	ids     map[int64]bool
	pages   map[string]bool
	// saved holds the fingerprints that go into a position.
	saved []string
	idle  int64
}

// newGuard returns the guard of a walk that continues from a position.
func newGuard(from Position) *guard {
	g := &guard{cursors: make(map[string]bool), ids: make(map[int64]bool), pages: make(map[string]bool), saved: strings.Fields(from.SeenPages), idle: from.IdlePages}
	for _, fingerprint := range g.saved {
		g.pages[fingerprint] = true
	}
	if from.Stopped != "" {
		// It gets one more chance, in case the API has recovered.
		g.idle = min(g.idle, maxIdle-repeatWeight)
	}
	return g
}

func (g *guard) seenPages() string { return strings.Join(g.saved, " ") }

// check takes the page that a cursor gave, and says why to stop, if there is cause.
func (g *guard) check(sent string, l listing) (stopped string) {
	g.cursors[sent] = true
	switch {
	case len(l.items) == 0:
		g.idle++
	case g.hasNew(l.items):
		g.idle = 0
	default:
		g.idle += repeatWeight
	}
	switch {
	case g.cursors[l.cursor]:
		return stoppedLoop
	case g.idle >= maxIdle:
		return stoppedIdle
	default:
		return ""
	}
}

func (g *guard) hasNew(items []Item) (fresh bool) {
	if len(g.ids) > maxRememberedIDs {
		clear(g.ids)
	}
	var hash uint64
	for _, item := range items {
		fresh = fresh || !g.ids[item.ID]
		g.ids[item.ID] = true
		hash = hash*1099511628211 + uint64(item.ID)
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

func loopError(stopped string) error { return fmt.Errorf("stopped before the end: %s", stopped) }
