package extract

import "sorsa-etl/internal/interval"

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
		previous = min(previous, 1)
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
	for i := 1; i < len(items); i++ {
		if second := items[i-1].Second; items[i].Second != 0 && items[i].Second <= second && (lowest == 0 || second < lowest) {
			lowest = second
		}
	}
	return lowest
}
