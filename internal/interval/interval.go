// Package interval does arithmetic on half-open ranges of whole seconds.
package interval

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// Range is the seconds from Since up to, but not including, Until, counted
// from 1970.
type Range struct{ Since, Until int64 }

// Always is all of time.
var Always = Range{Until: math.MaxInt64}

// Between returns the range from one time to another.
func Between(since, until time.Time) Range { return Range{since.Unix(), until.Unix()} }

// Time returns the UTC time of a second.
func Time(second int64) time.Time { return time.Unix(second, 0).UTC() }

// Second returns the second of a time, or 0 for the zero time.
func Second(t time.Time) int64 { return max(0, t.Unix()) }

// TimeOrZero reverses Second.
func TimeOrZero(second int64) time.Time {
	if second == 0 {
		return time.Time{}
	}
	return Time(second)
}

// Empty reports whether the range holds no second.
func (r Range) Empty() bool { return r.Until <= r.Since }

// Seconds is the range's length.
func (r Range) Seconds() int64 { return max(0, r.Until-r.Since) }

// Intersect returns the seconds that are in both ranges.
func (r Range) Intersect(other Range) Range {
	return Range{max(r.Since, other.Since), min(r.Until, other.Until)}
}

func (r Range) String() string {
	return Time(r.Since).Format(time.RFC3339) + " to " + Time(r.Until).Format(time.RFC3339)
}

// Set is ranges in ascending order, none empty and no two touching. Its methods
// return new sets.
type Set []Range

// Union returns the set of every second in ranges.
func Union(ranges ...Range) Set {
	return joined(slices.SortedFunc(slices.Values(ranges), bySince))
}

func bySince(a, b Range) int { return cmp.Compare(a.Since, b.Since) }

// joined makes a set of sorted ranges.
func joined(sorted []Range) (set Set) {
	for _, r := range sorted {
		switch last := len(set) - 1; {
		case r.Empty():
		case last >= 0 && r.Since <= set[last].Until:
			set[last].Until = max(set[last].Until, r.Until)
		default:
			set = append(set, r)
		}
	}
	return set
}

// Add returns the set with r in it.
func (s Set) Add(r Range) Set {
	at, _ := slices.BinarySearchFunc(s, r, bySince)
	return joined(slices.Insert(slices.Clip(s), at, r))
}

// With returns the seconds that are in either set.
func (s Set) With(other Set) Set { return Union(slices.Concat(s, other)...) }

// Within returns the part of the set that lies in r.
func (s Set) Within(r Range) Set { return s.Gaps(r).Gaps(r) }

// Remove returns the set without r.
func (s Set) Remove(r Range) Set {
	var rest Set
	cut := Union(r)
	for _, kept := range s {
		rest = append(rest, cut.Gaps(kept)...)
	}
	return rest
}

// Gaps returns the parts of wanted that the set lacks.
func (s Set) Gaps(wanted Range) Set {
	var gaps Set
	for _, r := range s {
		if gap := wanted.Intersect(Range{wanted.Since, r.Since}); !gap.Empty() {
			gaps = append(gaps, gap)
		}
		wanted.Since = max(wanted.Since, r.Until)
	}
	if !wanted.Empty() {
		gaps = append(gaps, wanted)
	}
	return gaps
}

// Seconds is the total length of the set.
func (s Set) Seconds() (total int64) {
	for _, r := range s {
		total += r.Seconds()
	}
	return total
}
