package extract

// descent works out how far down a mostly newest-first list has been read.
//
// The first tweet may be an old pinned one, so it is passed over. A thread shows
// oldest first, at the place of its newest tweet, and may go on in the next page.
// So only a tweet that is followed by an older one is known to be in order.
type descent struct {
	// author, if set, leaves other accounts' tweets out of the reckoning.
	author int64
	// frontier is the oldest second that is whole, or 0 while there is none.
	frontier int64

	started  bool
	previous Item
}

func (d *descent) see(items []Item) {
	for _, item := range items {
		switch {
		case item.Second == 0 || d.author != 0 && item.Account.ID != d.author:
			continue
		case !d.started:
			d.started = true
			continue
		case item.Second < d.previous.Second && (d.frontier == 0 || d.previous.Second < d.frontier):
			// More tweets of that second may follow, so it is not whole yet.
			d.frontier = d.previous.Second + 1
		}
		d.previous = item
	}
}
