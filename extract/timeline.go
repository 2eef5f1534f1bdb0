package extract

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"sorsa-etl/internal/interval"
)

// TweetCount is what an account's profile counted in the second At. Its posts
// from Since until then are stored, and if it is Exact, its replies too.
type TweetCount struct {
	Tweets    int64
	Since, At int64
	Exact     bool
}

// beforeX is a time before the first tweet: 1 January 2006.
const beforeX = 1136073600

// The queries for an account's tweets. Those of a thread are replies too, but to itself.
const (
	allTweets      = "from:%s"
	OnlyReplies    = "from:%s filter:replies"
	WithoutReplies = "from:%[1]s (-filter:replies OR to:%[1]s)"
)

// timeline reads all that an account has posted. /user-tweets has its retweets,
// but no replies to others, and only the newest 850. A from: search has replies
// and any age, but no retweets.
//
// Every tweet carries its author's count of tweets. If that has moved by as many
// as one half has found, the other half has nothing to add, and is not bought.
type timeline struct {
	w    *Walker
	feed *Feed

	mu sync.Mutex
	// own holds when each of the account's tweets that this run has seen was posted, and the feed's Counted.
	own map[int64]int64
	// posts holds when those that the endpoint gave were posted, retweets aside.
	posts []int64
	// latest is the last count seen, and atTop that of the endpoint's first page.
	latest, atTop *TweetCount
	// agreed says that the tweets account for a count, and whole that they are all that the account has.
	agreed, whole bool
}

func (w *Walker) timeline(ctx context.Context, f *Feed) error {
	t := &timeline{w: w, feed: f, own: make(map[int64]int64)}
	maps.Copy(t.own, f.Counted)
	if counting := f.Saved; counting.ItemCount != nil {
		f.Saved, f.NotSearchable, f.SearchedAt = Position{}, true, counting.StartedAt
		if err := t.readHalves(ctx); err != nil {
			return err
		}
		return t.countRetweets(ctx, counting)
	}
	knownHidden := f.NotSearchable
	if err := t.readHalves(ctx); err != nil || knownHidden || !f.NotSearchable || t.countToMatch() == nil {
		return err
	}
	return t.countRetweets(ctx, Position{StartedAt: time.Now(), ItemCount: t.countToMatch()})
}

func (t *timeline) readHalves(ctx context.Context) error {
	w, f := t.w, t.feed
	if t.repliesFirst() {
		recent := f.aboveFloor(Replies)
		recent.Since = max(recent.Since, f.Count.Since)
		// If it finds nothing the handle may be old, and the endpoint tells the new one.
		if err := t.search(ctx, allTweets, func(l listing) bool { return len(l.items) == 0 }, recent); err != nil {
			return err
		}
		f.items = 0
	}
	if err := w.fromTheTop(ctx, f, t); err != nil {
		return err
	}
	above, below := f.aboveFloor(Replies), f.belowFloor(f.Needs, SearchTweets)
	if f.full() {
		// The limit is met, but the replies among those tweets are still wanted.
		f.Cut, f.items, below.Until = true, 0, 0
		for _, gap := range f.gaps(Posts, interval.Always) {
			above.Since = max(above.Since, gap.Until)
		}
	}
	if f.Needs == Posts {
		return t.search(ctx, WithoutReplies, nil, below)
	}
	return t.searchReplies(ctx, above, below)
}

// repliesFirst reports whether the search must be made whatever the count says,
// since the last run could not see replies that were not indexed yet. The count
// may then spare the endpoint instead.
func (t *timeline) repliesFirst() bool {
	f := t.feed
	if f.Needs != Whole || f.Count == nil || f.Count.Exact || f.Handle == "" || f.Saved.Begun() {
		return false
	}
	gaps := f.gaps(Posts, f.aboveFloor(Posts).Range)
	return len(gaps) == 1 && gaps[0].Since >= f.Count.Since
}

// searchReplies begins with all of the account's tweets, which reach below the
// range soonest and show that it can be searched. If that mostly buys again what
// the endpoint gave, it goes on with the replies alone.
func (t *timeline) searchReplies(ctx context.Context, above, below Coverage) error {
	pages, switched := 0, false
	err := t.search(ctx, allTweets, func(l listing) bool {
		known := slices.DeleteFunc(slices.Clone(l.items), func(item Item) bool { return item.RepliesTo != 0 || item.Second < above.Since })
		pages++
		switched = switched || pages >= 3 && len(known) > TweetsPerPage/2
		return switched
	}, above, below)
	if err != nil || !switched {
		return err
	}
	if err := t.search(ctx, OnlyReplies, nil, above); err != nil {
		return err
	}
	return t.search(ctx, allTweets, nil, below)
}

// search reads spans with one of the queries above. It has no lower bound,
// so that running into older tweets proves that a span is read.
func (t *timeline) search(ctx context.Context, query string, stop func(listing) bool, spans ...Coverage) error {
	f := t.feed
	s := &search{endpoint: SearchTweets, since: beforeX, spans: spans, timeline: t, stop: stop, feed: f}
	if len(s.gaps(interval.Always)) == 0 || f.NotSearchable {
		return nil
	}
	if err := t.w.learnHandle(ctx, f, true); err != nil {
		return err
	}
	s.query = fmt.Sprintf(query, f.Handle)
	if query != OnlyReplies {
		s.probe = fmt.Sprintf(allTweets, f.Handle)
	}
	return t.w.search(ctx, f, s)
}

// learnHandle looks the account up unless its handle is known. An old one would
// find nothing, or another account.
func (w *Walker) learnHandle(ctx context.Context, f *Feed, mustBePublic bool) error {
	if f.Handle != "" {
		return nil
	}
	return w.learnAccount(ctx, f, mustBePublic)
}

func (w *Walker) learnAccount(ctx context.Context, f *Feed, mustBePublic bool) error {
	found, err := w.Lookup(ctx, InfoBatch, []string{f.Target.Key()})
	account := found[f.Target.Key()].Account
	switch {
	case err != nil:
		return err
	case !isPlainHandle(account.Handle):
		return unavailableError("User not found.")
	case account.Protected && mustBePublic:
		return unavailableError("The account is protected.")
	}
	f.Account, f.Handle = account, account.Handle
	return nil
}

// isPlainHandle reports whether a handle stays one term in a query.
func isPlainHandle(handle string) bool { return handle != "" && !strings.ContainsAny(handle, ` ()":`) }

// hasNoTweets reports whether the profile counts none, so that a search that finds none is right.
func (t *timeline) hasNoTweets(ctx context.Context) (bool, error) {
	f := t.feed
	if f.Account.ID != 0 && f.Account.Tweets >= 0 {
		return f.Account.Tweets == 0, nil
	}
	if f.Count != nil && f.Count.Tweets > 0 {
		return false, nil
	}
	err := t.w.learnAccount(ctx, f, true)
	return f.Account.Tweets <= 0, err
}

// searchLacksPosts reports whether a search that ends at a second has left out
// posts that the endpoint gave. An odd one may never have been indexed.
func (t *timeline) searchLacksPosts(endsAt int64) bool {
	const tolerated = 3
	endsAt = min(endsAt, t.feed.settled())
	return len(slices.DeleteFunc(slices.Clone(t.posts), func(second int64) bool { return second >= endsAt })) > tolerated
}

// see takes in the account's own tweets of a page, and returns them.
func (t *timeline) see(l listing) (own []Item) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f := t.feed
	if t.latest == nil && f.Account.ID != 0 && f.Account.Tweets == 0 {
		t.latest = &TweetCount{At: l.at}
	}
	for _, item := range l.items {
		if item.Account.ID != f.Target.ID {
			continue
		}
		own, t.own[item.ID] = append(own, item), item.Second
		if item.Account.Tweets >= 0 && (t.latest == nil || l.at >= t.latest.At) {
			t.latest = &TweetCount{Tweets: item.Account.Tweets, At: l.at}
		}
		if f.Account.ID == 0 && isPlainHandle(item.Account.Handle) {
			f.Account, f.Handle = item.Account, item.Account.Handle
		}
	}
	return own
}

// compareCount has a page cover both halves, if the tweets seen account for the count.
func (t *timeline) compareCount(page *Page) {
	f := t.feed
	adds := f.Count != nil && t.accountsFor(*f.Count)
	if adds && !t.agreed {
		t.agree(page, *f.Count)
	}
	// A small account's whole history can agree with its count too. Stored tweets
	// are part of that only while the count shows that none has been deleted.
	if never := (TweetCount{Since: beforeX, Exact: true}); !t.whole && (adds || len(f.Counted) == 0) && t.accountsFor(never) {
		t.whole = true
		t.agree(page, never)
	}
}

// accountsFor reports whether the run has seen every tweet that the count has gained.
func (t *timeline) accountsFor(earlier TweetCount) bool {
	if t.latest == nil || t.latest.Tweets-earlier.Tweets > int64(len(t.own)) {
		return false
	}
	found := earlier.Tweets
	for _, second := range t.own {
		if second > earlier.At {
			found++
		}
	}
	return found == t.latest.Tweets
}

func (t *timeline) agree(page *Page, earlier TweetCount) {
	f := t.feed
	posts := Coverage{f.Endpoint.Path, Posts, interval.Range{Since: earlier.Since, Until: f.Now}}
	replies := Coverage{f.Endpoint.Path, Replies, posts.Range}
	if !earlier.Exact {
		replies.Since = earlier.At + 1
	}
	f.cover(page, posts)
	f.cover(page, replies)
	settled := f.settled()
	t.agreed, page.Count = true, &TweetCount{Tweets: t.latest.Tweets, Since: settled, At: t.latest.At, Exact: replies.Since <= settled}
}

// seeTop takes in a page of the endpoint.
func (t *timeline) seeTop(page *Page, l listing, first bool) {
	for _, item := range t.see(l) {
		if !item.IsRetweet {
			t.posts = append(t.posts, item.Second)
		}
	}
	t.compareCount(page)
	if first {
		t.atTop = t.latest
	}
}

// passedSettled is told when the endpoint has given all posts since the settled
// time. The next run can then go by the count that came with the newest of them.
func (t *timeline) passedSettled(page *Page) {
	if t.atTop != nil && !t.agreed {
		page.Count = &TweetCount{Tweets: t.atTop.Tweets, Since: t.feed.Settled, At: t.atTop.At}
	}
	t.atTop = nil
}
