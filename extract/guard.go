package extract

import "fmt"

// A walk is given up when pages in a row bring nothing new. Up to five empty
// pages occur in healthy walks; a page of repeats counts double.
const (
	maxIdle      = 6
	repeatWeight = 2
)

// maxRememberedIDs bounds a guard's memory. Longer loops are caught by the
// fingerprints of their pages, which are all kept.
const maxRememberedIDs = 20_000

// guard notices a walk that goes round in circles.
type guard struct {
	cursors map[string]bool
	ids     map[int64]bool
	pages   map[uint64]bool
	idle    int64
}

func newGuard(idle int64) *guard {
	return &guard{cursors: make(map[string]bool), ids: make(map[int64]bool), pages: make(map[uint64]bool), idle: idle}
}

// check takes the page that a cursor gave, and says why to stop, if there is cause.
func (g *guard) check(sent string, l listing) (stopped string) {
	g.cursors[sent] = true
	switch {
	case g.hasNew(l.items):
		g.idle = 0
	case len(l.items) == 0:
		g.idle++
	default:
		g.idle += repeatWeight
	}
	switch {
	case g.cursors[l.cursor]:
		return "the API gave a cursor that it had given before"
	case g.idle >= maxIdle:
		return "the API kept giving new cursors with nothing new in them"
	default:
		return ""
	}
}

func (g *guard) hasNew(items []Item) (fresh bool) {
	if len(g.ids) > maxRememberedIDs {
		clear(g.ids)
	}
	var fingerprint uint64
	for _, item := range items {
		fresh = fresh || !g.ids[item.ID]
		g.ids[item.ID] = true
		fingerprint = fingerprint*1099511628211 + uint64(item.ID)
	}
	fresh = fresh && !g.pages[fingerprint]
	g.pages[fingerprint] = true
	return fresh
}

func loopError(stopped string) error { return fmt.Errorf("stopped before the end: %s", stopped) }
