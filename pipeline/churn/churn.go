// Package churn compares a walk of a list of accounts with the walks before it, as
// its pages come. It tells those who have joined from those whom the API left out
// of the earlier walks. It does no I/O.
package churn

import (
	"math"
	"slices"

	"sorsa-etl/load/state"
)

// Walk is one walk of a list that runs newest first.
type Walk struct {
	before state.Members
	// room is how many more accounts the first walk can have left out.
	room int64
	// above counts the known accounts since the last that joined.
	above int64
	// seen holds the accounts that were not known, and joined those of them that are gains, in order.
	seen   map[int64]bool
	joined []int64
}

// New starts or continues a walk.
func New(before state.Members) *Walk {
	w := &Walk{before: before, room: math.MaxInt64, above: before.KnownSeen, seen: make(map[int64]bool)}
	if before.FirstLacked != nil {
		w.room = *before.FirstLacked - before.Overlooked
	}
	for _, id := range before.NewSeen {
		w.seen[id] = true
	}
	return w
}

// Page takes a page's accounts in order, and returns those that were on the list all along.
//
// Gains stand above all known accounts, except that one who has left and come back
// stands among them. So new accounts in a row are no gains if at least as many known
// ones are above them, and the first walk was that far below its count.
func (w *Walk) Page(ids []int64, first bool) (overlooked []int64) {
	if first {
		w.above = 0
	}
	var row []int64
	judgeRow := func() {
		if n := int64(len(row)); n <= min(w.above, w.room) {
			overlooked, w.room = append(overlooked, row...), w.room-n
		} else if n > 0 {
			w.joined, w.above = append(w.joined, row...), max(0, w.above-n)
		}
		row = nil
	}
	for _, id := range ids {
		if _, known := slices.BinarySearch(w.before.Known, id); known {
			judgeRow()
			w.above++
		} else if !w.seen[id] {
			row, w.seen[id] = append(row, id), true
		}
	}
	judgeRow()
	return overlooked
}

// End is told that the walk is as long as its count, and returns more accounts that
// were there all along. If the one walk before was not, and the places do not
// explain that, it lacked its newest accounts, which are the oldest that look like gains.
func (w *Walk) End() (overlooked []int64) {
	if w.before.Walks != 1 || w.before.FirstLacked == nil || w.room <= 0 {
		return nil
	}
	return w.joined[max(0, int64(len(w.joined))-w.room):]
}

// CameAndWent reports whether a walk of this size has both new accounts and missing ones.
func (w *Walk) CameAndWent(size int64) bool {
	return len(w.seen) > 0 && size-int64(len(w.seen)) < int64(len(w.before.Known))
}
