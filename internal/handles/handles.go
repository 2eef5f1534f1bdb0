// Package handles works out when each of an account's handles meant it.
package handles

import (
	"cmp"
	"maps"
	"slices"

	"sorsa-etl/internal/interval"
)

// Holder says that an account had a handle in a second, or at an unknown time if
// that is 0. The handle is in lower case.
type Holder struct {
	Handle string
	ID, At int64
}

// Ranges returns when each of an account's handles meant it. As in the view
// interactions, a handle means whoever was seen with it nearest in time. One that
// the account has given up also lies between its sightings under other handles.
func Ranges(id int64, present string, holders []Holder) map[string]interval.Set {
	holders = slices.SortedStableFunc(slices.Values(holders), func(a, b Holder) int { return cmp.Compare(a.At, b.At) })
	own := slices.DeleteFunc(slices.Clone(holders), func(h Holder) bool { return h.ID != id })
	ranges := map[string]interval.Set{present: {interval.Always}}
	for i, h := range own {
		ranges[h.Handle] = ranges[h.Handle].Add(betweenNeighbours(own, i))
	}
	for handle := range ranges {
		same := slices.DeleteFunc(slices.Clone(holders), func(h Holder) bool { return h.Handle != handle })
		for i, h := range same {
			if h.ID != id {
				ranges[handle] = ranges[handle].Remove(nearestTo(same, i))
			}
		}
	}
	return ranges
}

// betweenNeighbours is the time from the sighting before the i-th to the one after it.
func betweenNeighbours(sorted []Holder, i int) interval.Range {
	r := interval.Always
	if i > 0 {
		r.Since = sorted[i-1].At
	}
	if i+1 < len(sorted) {
		r.Until = sorted[i+1].At
	}
	return r
}

// nearestTo is the time to which the i-th sighting is nearer than its neighbours.
func nearestTo(sorted []Holder, i int) interval.Range {
	r := betweenNeighbours(sorted, i)
	if i > 0 {
		r.Since = (r.Since + sorted[i].At) / 2
	}
	if i+1 < len(sorted) {
		r.Until = (sorted[i].At + r.Until) / 2
	}
	return r
}

// Period is a range in which the same handles meant an account.
type Period struct {
	interval.Range
	Handles []string
}

// Periods returns the periods that have a handle, newest first.
func Periods(ranges map[string]interval.Set) (periods []Period) {
	var bounds []int64
	for _, r := range slices.Concat(slices.Collect(maps.Values(ranges))...) {
		bounds = append(bounds, r.Since, r.Until)
	}
	bounds = slices.Compact(slices.Sorted(slices.Values(bounds)))
	for i := len(bounds) - 1; i > 0; i-- {
		s := Period{Range: interval.Range{Since: bounds[i-1], Until: bounds[i]}}
		s.Handles = slices.DeleteFunc(slices.Sorted(maps.Keys(ranges)), func(handle string) bool { return len(ranges[handle].Within(s.Range)) == 0 })
		if len(s.Handles) > 0 {
			periods = append(periods, s)
		}
	}
	return periods
}
