package sandbox

import "slices"

const (
	timelineCap    = 850
	earlyEndChance = 4000 // a timeline ends early at one tweet in this many
)

// timeline lays out everything that /user-tweets shows for u, in its order.
func (w *World) timeline(u ref) source {
	var entries []entry
	if pinned := w.custom(u).pinned; pinned != none && w.visible(pinned) {
		entries = append(entries, entry{top - 1, pinned})
	}
	own := w.timelineReach(u)
	w.reverseThreads(own)
	for _, e := range own {
		entries = append(entries, e)
		if stray, ok := w.strays[e.item]; ok && w.visible(stray) {
			entries = append(entries, entry{e.key - 1, stray})
		}
	}
	return fixed(entries)
}

// timelineReach lists u's posts from the newest down to the cap or an early end.
func (w *World) timelineReach(u ref) []entry {
	limit := timelineCap
	if end := w.custom(u).timelineEnd; end > 0 {
		limit = min(limit, end)
	}
	var own []entry
	for e := range w.everyPost(w.users[u].posts).where(w.onTimelines)(top) {
		wall := w.has(EarlyEnds) && len(own) >= 2*tweetsPerPage && w.oneIn(earlyEndChance, forEarlyEnd, e.item)
		if wall || len(own) == limit {
			break
		}
		own = append(own, e)
	}
	return own
}

func (w *World) onTimelines(p ref) bool { return w.addressee(p) == none }

// reverseThreads puts each thread oldest first. Keys stay where they are, so they still fall.
func (w *World) reverseThreads(own []entry) {
	for len(own) > 0 {
		thread := []ref{own[0].item}
		for n := 1; n < len(own) && w.repliesTo(own[n-1].item, own[n].item); n++ {
			thread = append(thread, own[n].item)
		}
		slices.Reverse(thread)
		for i, p := range thread {
			own[i].item = p
		}
		own = own[len(thread):]
	}
}

func (w *World) repliesTo(p, parent ref) bool {
	return w.posts[p].kind == reply && w.posts[p].parent == parent
}

// onList matches what the timelines of the list's members show.
func (w *World) onList() filter {
	f := nothing()
	f.match = func(p ref) bool { return w.onTimelines(p) && w.list.members.has(w.posts[p].author) }
	for _, m := range w.list.members {
		f.within = append(f.within, w.users[m.user].posts)
	}
	return f
}

// listPosts merges the timelines of the list's members.
func (w *World) listPosts() source { return w.newestFirst(w.onList().within, allIDs, w.onTimelines) }
