package sandbox

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"sort"
)

// index lists posts by rising id.
type index []ref

// entry is an item of a listing. Keys fall as a listing goes on, so a cursor
// that holds a key stays right when items come and go.
type entry struct {
	key  int64
	item ref
}

// source gives the entries of a listing whose keys are below a bound.
type source func(below int64) iter.Seq[entry]

const top = math.MaxInt64

// rank counts the posts in x whose id is below id.
func (w *World) rank(x index, id int64) int {
	return sort.Search(len(x), func(i int) bool { return w.posts[x[i]].id >= id })
}

func (w *World) insert(x *index, p ref) {
	if !w.sorted {
		*x = append(*x, p)
	} else if !w.holds(*x, p) {
		*x = slices.Insert(*x, w.rank(*x, w.posts[p].id), p)
	}
}

func (w *World) remove(x *index, p ref) {
	*x = slices.DeleteFunc(*x, func(r ref) bool { return r == p })
}

func (w *World) holds(x index, p ref) bool {
	at := w.rank(x, w.posts[p].id)
	return at < len(x) && x[at] == p
}

func (w *World) sortIndex(x index) {
	slices.SortFunc(x, func(a, b ref) int { return cmp.Compare(w.posts[a].id, w.posts[b].id) })
}

// newestFirst merges indexes into the visible posts within ids that keep accepts.
func (w *World) newestFirst(indexes []index, ids idRange, keep func(ref) bool) source {
	return func(below int64) iter.Seq[entry] {
		return func(yield func(entry) bool) {
			rest := make([]index, len(indexes))
			for i, x := range indexes {
				x = x[:w.rank(x, min(ids.below, below))]
				rest[i] = x[w.rank(x, ids.from):]
			}
			for p := w.popNewest(rest); p != none; p = w.popNewest(rest) {
				if w.visible(p) && keep(p) && !yield(entry{w.posts[p].id, p}) {
					return
				}
			}
		}
	}
}

// popNewest takes the newest post off every index that ends with it.
func (w *World) popNewest(indexes []index) ref {
	newest := none
	for _, x := range indexes {
		if len(x) > 0 && (newest == none || w.posts[x[len(x)-1]].id > w.posts[newest].id) {
			newest = x[len(x)-1]
		}
	}
	for i, x := range indexes {
		if len(x) > 0 && x[len(x)-1] == newest {
			indexes[i] = x[:len(x)-1]
		}
	}
	return newest
}

// everyPost lists the visible posts of x, newest first.
func (w *World) everyPost(x index) source {
	return w.newestFirst([]index{x}, allIDs, anyRef)
}

func anyRef(ref) bool { return true }

// idRange is a half-open range of ids, and so of time.
type idRange struct{ from, below int64 }

var allIDs = idRange{0, top}

func (r idRange) intersect(o idRange) idRange {
	return idRange{max(r.from, o.from), min(r.below, o.below)}
}

// fixed serves entries whose keys already fall.
func fixed(entries []entry) source {
	return func(below int64) iter.Seq[entry] {
		at := sort.Search(len(entries), func(i int) bool { return entries[i].key < below })
		return slices.Values(entries[at:])
	}
}

// ranked orders items by falling score.
func ranked(items []ref, score func(ref) int64) source {
	entries := make([]entry, len(items))
	for i, item := range items {
		entries[i] = entry{min(score(item), math.MaxInt32-1)<<32 | int64(item), item}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(b.key, a.key) })
	return fixed(entries)
}

// where narrows s to the items that keep accepts.
func (s source) where(keep func(ref) bool) source {
	return func(below int64) iter.Seq[entry] {
		return func(yield func(entry) bool) {
			for e := range s(below) {
				if keep(e.item) && !yield(e) {
					return
				}
			}
		}
	}
}

// capped narrows s to its first n entries, unless n is 0.
func (s source) capped(n int) source {
	if n <= 0 {
		return s
	}
	var entries []entry
	for e := range s(top) {
		entries = append(entries, e)
		if len(entries) == n {
			break
		}
	}
	return fixed(entries)
}

// next returns the first item below a key, or none.
func (s source) next(below int64) ref {
	for e := range s(below) {
		return e.item
	}
	return none
}

// first returns up to n items from the start.
func (s source) first(n int) []ref {
	var items []ref
	for e := range s(top) {
		items = append(items, e.item)
		if len(items) == n {
			break
		}
	}
	return items
}

func (s source) items() []ref { return s.first(math.MaxInt) }
