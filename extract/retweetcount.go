package extract

import (
	"cmp"
	"context"
	"time"

	"sorsa-etl/internal/interval"
)

// timelineReach is about how many tweets /user-tweets gives.
const timelineReach = 850

// retweetCount tells an account that only retweets from one that search hides, since
// a search finds nothing of either. It walks the whole timeline: if the retweets are
// as many as the profile counts, there is nothing else to find.
//
// Its position has the profile's count as ItemCount, which no other walk of a feed has,
// and the time of the search as StartedAt.
type retweetCount struct {
	*timeline
	chain      *chain
	searchedAt time.Time
}

// countToMatch returns the profile's count if such a walk could agree with it, or else nil.
func (t *timeline) countToMatch() *int64 {
	count := cmp.Or(t.latest, t.feed.Count)
	if len(t.posts) > 0 || count == nil || count.Tweets > timelineReach || t.feed.Limit > 0 {
		return nil
	}
	return new(count.Tweets)
}

func (t *timeline) countRetweets(ctx context.Context, from Position) error {
	f := t.feed
	if len(f.Gaps()) == 0 {
		return t.w.dropSaved()
	}
	// Saving it first spares the next run the search, if the budget ends here.
	if err := t.w.Pages.Send(Page{Checkpoint: Checkpoint{Next: &from}}); err != nil {
		return err
	}
	c := &chain{endpoint: f.Endpoint, target: f.Target, at: from}
	c.reader = retweetCount{t, c, from.StartedAt}
	return t.w.follow(ctx, c)
}

func (r retweetCount) read(page *Page, l listing, after *Position) bool {
	r.feed.see(l)
	own := r.see(l)
	r.compareCount(page)
	if after.Pages == 1 && len(own) > 0 {
		after.ItemCount, after.Until = new(own[0].Account.Tweets), interval.Time(l.at+1)
	}
	// Only falling ids count, so that none does twice.
	after.LastID, after.StartedAt = r.chain.at.LastID, r.searchedAt
	for _, item := range own {
		if !item.IsRetweet {
			return true
		}
		if item.ID < cmp.Or(after.LastID, item.ID+1) {
			after.NewItems, after.LastID = after.NewItems+1, item.ID
		}
	}
	if after.NewItems == *after.ItemCount {
		counted := interval.Range{Since: beforeX, Until: interval.Second(after.Until)}
		r.feed.cover(page, Coverage{page.Endpoint, Posts, counted})
		r.feed.cover(page, Coverage{page.Endpoint, Replies, counted})
	}
	return len(r.feed.Gaps()) == 0
}

func (retweetCount) end(*Page, Position) {}
