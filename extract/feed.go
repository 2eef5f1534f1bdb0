package extract

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"time"

	"sorsa-etl/internal/handles"
	"sorsa-etl/internal/interval"
	"sorsa-etl/internal/targets"
)

// Part is which of a range's tweets have been read. Only a timeline is read in
// two halves, since no one request gives all that an account posts.
type Part string

// The parts of a feed.
const (
	Whole Part = ""
	// Posts is all but the replies to other accounts.
	Posts Part = "posts"
	// Replies is the replies to other accounts.
	Replies Part = "replies"
)

// Coverage is a range of which an endpoint has given a part.
type Coverage struct {
	Endpoint string
	Part     Part
	interval.Range
}

// Feed is a run's work on one feed: the wanted range less what is covered. Its
// walks update it as they go.
type Feed struct {
	Endpoint Endpoint
	Target   targets.Target
	Wanted   interval.Range
	// Needs is Whole, or Posts for a timeline without replies.
	Needs Part
	// Covered holds what has been read of each part. What is in Whole need not be in the others.
	Covered map[Part]interval.Set
	// Settled is the newest time that may be recorded as covered, which is Settle
	// seconds ago. Now is the end of what a request without an upper bound gives.
	Settled, Settle, Now int64
	// Enough, if set, is a time up to which a part that has been read is left as it is.
	Enough int64
	Limit  int64

	// Saved is an unfinished walk.
	Saved Position
	// Floor is where the endpoint is known to run out, or 0, and DoubtedEnd is as in [Floor].
	Floor, DoubtedEnd int64
	// EmptyUntil is how far a recent run found that the feed has no tweets at all, or 0.
	EmptyUntil int64
	// Account is the target's profile, if the API has given it in this run, and
	// Handle its handle, if that is known from this run or a recent one.
	Account Account
	Handle  string
	// Holders says who has been seen with the handles that the account has had.
	Holders []handles.Holder
	// Count is what a timeline's profile counted when it was last read.
	Count *TweetCount
	// Counted holds when each stored tweet was posted that Count is known to include, by id.
	Counted map[int64]int64
	// NotSearchable says that a search was found not to show the feed's tweets, so none is tried.
	NotSearchable bool
	// SearchedAt is set if an earlier run found that, and paused before it could record it.
	SearchedAt time.Time

	// Cut says that the limit stopped the feed.
	Cut bool

	mu sync.Mutex
	// items counts towards the limit, and seen counts them all.
	items, seen int64
	// searching is the search in progress.
	searching *search
	// watch, if set, sees each answer while mu is held.
	watch func(listing)
}

// Feed reads a feed's gaps by the means that its endpoint allows.
func (w *Walker) Feed(ctx context.Context, f *Feed) error {
	err := w.readGaps(ctx, f)
	for errors.Is(err, errEndedEarly) {
		f.Floor, f.items = 0, 0
		err = w.readGaps(ctx, f)
	}
	if err == nil && f.Saved.Query != "" {
		err = w.dropSaved()
	}
	f.Cut = err == nil && (f.Cut || f.full()) && len(f.Gaps()) > 0
	return err
}

func (w *Walker) readGaps(ctx context.Context, f *Feed) error {
	switch f.Endpoint {
	case SearchTweets:
		return w.Search(ctx, f, f.Target.Text)
	case Mentions:
		return w.mentions(ctx, f)
	case UserTweets:
		return w.timeline(ctx, f)
	default:
		return w.group(ctx, f)
	}
}

// group reads the feed of a list or a community as far as its endpoint goes, and
// then searches for the rest, if a search can give it.
func (w *Walker) group(ctx context.Context, f *Feed) error {
	if err := w.fromTheTop(ctx, f, nil); err != nil || f.Endpoint == CommunityTweets || f.full() {
		return err
	}
	s := &search{endpoint: SearchTweets, query: "list:" + strconv.FormatInt(f.Target.ID, 10), since: f.Wanted.Since}
	if f.Endpoint == CommunitySearch {
		s.endpoint, s.community, s.query = f.Endpoint, f.Target.ID, f.Target.Text
	}
	s.spans, s.probe = []Coverage{f.belowFloor(Whole, s.endpoint)}, s.query
	return w.search(ctx, f, s)
}

func (f *Feed) belowFloor(part Part, e Endpoint) Coverage {
	return Coverage{e.Path, part, interval.Range{Until: f.Floor}}
}

func (f *Feed) aboveFloor(part Part) Coverage {
	return Coverage{f.Endpoint.Path, part, interval.Range{Since: f.Floor, Until: interval.Always.Until}}
}

// Gaps returns what is still to be read.
func (f *Feed) Gaps() interval.Set { return f.gaps(f.Needs, interval.Always) }

// gaps returns what is still to be read of a part within a range.
func (f *Feed) gaps(part Part, within interval.Range) interval.Set {
	f.mu.Lock()
	defer f.mu.Unlock()
	gaps := f.read(part).Gaps(f.Wanted)
	if top := len(gaps) - 1; f.Enough > 0 && top >= 0 && gaps[top].Until == f.Wanted.Until && gaps[top].Since >= max(f.Enough, f.Wanted.Since+1) {
		gaps = gaps[:top]
	}
	return gaps.Within(within)
}

// read returns what has been read of a part. The caller holds mu.
func (f *Feed) read(part Part) interval.Set {
	if part == Whole {
		return f.Covered[Whole]
	}
	return f.Covered[Whole].With(f.Covered[part])
}

// covers reports whether a second of a part is read.
func (f *Feed) covers(part Part, second int64) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.read(part).Within(interval.Range{Since: second, Until: second + 1})) > 0
}

// cover notes a range as read, and gives a page what of it may be recorded. Tweets
// are indexed late, so the newest stretch is read again by the next run.
func (f *Feed) cover(page *Page, c Coverage) {
	f.mu.Lock()
	defer f.mu.Unlock()
	read := []Coverage{c}
	if other, isHalf := map[Part]Part{Posts: Replies, Replies: Posts}[c.Part]; isHalf {
		for _, both := range f.Covered[other].Within(c.Range) {
			for _, added := range f.Covered[Whole].Gaps(both) {
				read = append(read, Coverage{f.Endpoint.Path, Whole, added})
			}
		}
	}
	for _, c := range read {
		f.Covered[c.Part] = f.Covered[c.Part].Add(c.Range)
		c.Until = min(c.Until, f.Settled)
		if !c.Empty() {
			page.Covered = append(page.Covered, c)
		}
	}
}

// passOver counts a range as read for this run, and records nothing.
func (f *Feed) passOver(r interval.Range) { f.cover(new(Page), Coverage{Range: r}) }

// see takes in an answer. Our clock may be ahead of the server's, and then what
// looks settled from here has not even been posted yet.
func (f *Feed) see(l listing) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.Settled, f.seen = min(f.Settled, l.at-f.Settle), f.seen+int64(len(l.items))
	if f.watch != nil {
		f.watch(l)
	}
}

func (f *Feed) settled() int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.Settled
}

// Empty reports whether the walks have seen no tweet at all.
func (f *Feed) Empty() bool { return f.seen == 0 }

// stillEmpty takes an empty answer from the top as the second that a recent run's
// needed, and leaves what is newer for the next run to agree with. A feed that
// never has a tweet then costs one request a run, like any other idle feed.
func (f *Feed) stillEmpty(page *Page) bool {
	gaps := f.Gaps()
	if f.EmptyUntil == 0 || len(gaps) != 1 || gaps[0].Since == f.Wanted.Since || gaps[0].Until < f.Now {
		return false
	}
	f.cover(page, Coverage{page.Endpoint, Whole, interval.Range{Since: gaps[0].Since, Until: f.EmptyUntil}})
	f.passOver(gaps[0])
	return true
}

func (f *Feed) count(items int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.items += items
}

// full reports whether the items read have reached the limit.
func (f *Feed) full() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.Limit > 0 && f.items >= f.Limit
}

// Progress is the share of the feed's pages that have been read, going by how
// dense its tweets are. It is negative while that is unknown.
func (f *Feed) Progress() float64 {
	f.mu.Lock()
	s := f.searching
	f.mu.Unlock()
	if s == nil {
		return -1
	}
	return s.progress()
}
