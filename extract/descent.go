package extract

import (
	"slices"

	"sorsa-etl/internal/interval"
)

// descend moves a position's frontier down a mostly newest-first list. With an
// author, other accounts' tweets are left out of the reckoning.
//
// The first tweet may be an old pinned one, so it is passed over. A thread shows
// oldest first, at the place of its newest tweet, and may go on in the next page.
// An advert can stand anywhere. So only a tweet that is followed by an older one
// is known to be in order, and the last of a page only in a timeline, whose
// adverts are by others.
func descend(at *Position, items []Item, author int64) {
	frontier, previous := interval.Second(at.Frontier), interval.Second(at.LastPostedAt)
	if author == 0 {
		previous, items = min(previous, 1), withoutStrays(items)
	}
	for _, item := range items {
		switch {
		case item.Second == 0 || author != 0 && item.Account.ID != author:
			continue
		case previous == 0 && frontier == 0:
			// It has begun, and no tweet is older than this.
			previous = 1
			continue
		case item.Second < previous && (frontier == 0 || previous < frontier):
			// More tweets of that second may follow, so it is not whole yet.
			frontier = previous + 1
		}
		previous = item.Second
	}
	at.Frontier, at.LastPostedAt = interval.TimeOrZero(frontier), interval.TimeOrZero(previous)
}

// lowestInOrder returns the second of the oldest tweet of a search's page that
// is followed by one as old or older, or 0. Any other may be an advert.
func lowestInOrder(items []Item) (lowest int64) {
	items = withoutStrays(items)
	for i := 1; i < len(items); i++ {
		if second := items[i-1].Second; items[i].Second != 0 && items[i].Second <= second && (lowest == 0 || second < lowest) {
			lowest = second
		}
	}
	return lowest
}

// maxStrays is how many adverts are thought to stand together at the end of a page.
const maxStrays = 3

// withoutStrays leaves out the tweets that a newer one follows, and the last few
// of a long page if they lie far below the rest. If they are real, the next page shows it.
func withoutStrays(items []Item) []Item {
	kept := inOrder(items)
	const hour = 3600
	for i := max(TweetsPerPage/2, len(kept)-maxStrays); i < len(kept)-1; i++ {
		if above := kept[i-1].Second; above-kept[i].Second > max(hour, kept[0].Second-above) {
			return kept[:i+1]
		}
	}
	return kept
}

// inOrder leaves out the tweets that a newer one follows.
func inOrder(items []Item) (kept []Item) {
	for _, item := range slices.Backward(items) {
		if item.Second != 0 && (len(kept) == 0 || item.Second >= kept[len(kept)-1].Second) {
			kept = append(kept, item)
		}
	}
	slices.Reverse(kept)
	return kept
}
