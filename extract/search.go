package extract

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"sync"

	"sorsa-etl/extract/client"
	"sorsa-etl/extract/query"
	"sorsa-etl/internal/interval"
	"sorsa-etl/internal/targets"
)

// search reads the gaps of one query with as many chains as the keys have room for.
type search struct {
	endpoint Endpoint
	query    string
	// community is set for a search within one.
	community int64
	// since is the lower bound of every chain.
	since int64
	// spans holds the parts and ranges that the query gives.
	spans []Coverage
	// opening, if it gives inputs for a gap's end, has that gap begin on the feed's own endpoint.
	opening func(until int64) url.Values
	// probe is a query that must find something before a search that finds nothing is believed.
	probe string
	// timeline is set if only one account's tweets count.
	timeline *timeline
	// stop sees each page, and may end the search with gaps left.
	stop func(listing) bool

	w    *Walker
	feed *Feed

	mu     sync.Mutex
	slicer slicer
	// errs holds why pieces failed.
	errs    []error
	stopped bool
	// found says that any tweet was seen, and lowest is the oldest that was in order, or 0.
	found  bool
	lowest int64
	// saved is the piece whose position is stored.
	saved   *piece
	helpers sync.WaitGroup
}

// Search reads a feed's gaps with a query.
func (w *Walker) Search(ctx context.Context, f *Feed, query string) error {
	return w.search(ctx, f, wholeSearch(f, query))
}

func wholeSearch(f *Feed, query string) *search {
	s := &search{endpoint: SearchTweets, query: query, since: f.Wanted.Since, spans: []Coverage{{Range: interval.Always}}}
	// Running into tweets that are stored already proves an end, and costs nothing.
	for _, covered := range f.Covered[Whole] {
		if covered.Since < s.since && s.since <= covered.Until {
			s.since = covered.Since
		}
	}
	return s
}

// errNotSearchable ends a search that cannot show the tweets that are known to be there.
var errNotSearchable = errors.New("a search does not show these tweets")

func (w *Walker) search(ctx context.Context, f *Feed, s *search) error {
	if f.NotSearchable {
		return nil
	}
	s.w, s.feed = w, f
	outOfReach := s.queueGaps()
	f.mu.Lock()
	f.searching = s
	f.mu.Unlock()
	s.work(ctx, s.next(nil, nil))
	s.helpers.Wait()
	// What stops the run outranks what only failed the target.
	if i := slices.IndexFunc(s.errs, stopsTheRun); i >= 0 {
		return s.errs[i]
	}
	if slices.Contains(s.errs, errEndedEarly) {
		return errEndedEarly
	}
	f.NotSearchable = slices.Contains(s.errs, errNotSearchable)
	if err := cmp.Or(s.errs...); err != nil && !f.NotSearchable {
		return err
	}
	if s.saved != nil {
		return cmp.Or(w.dropSaved(), outOfReach)
	}
	return outOfReach
}

// queueGaps makes a piece of each gap, newest first but for a saved one. Its error
// says that the oldest are beyond what the API searches.
func (s *search) queueGaps() (outOfReach error) {
	f, saved := s.feed, s.feed.Saved
	for _, gap := range slices.Backward(s.gaps(interval.Always)) {
		if err := query.CheckReach(s.query, interval.Time(gap.Since), interval.Time(f.Now)); err != nil {
			s.since = f.Now - int64(query.LongORReach.Seconds())
			outOfReach, gap.Since = err, s.since
		}
		if until := saved.Frontier.Unix(); strings.HasPrefix(saved.Query, "("+s.query+")") && gap.Since < until && until <= gap.Until {
			s.saved = &piece{Range: interval.Range{Since: gap.Since, Until: until}, from: saved, endedAfter: saved.EndedAfter}
			gap.Since, f.Saved = until, Position{}
		}
		if p := (&piece{Range: gap}); !gap.Empty() {
			if s.opening != nil {
				p.opening = s.opening(gap.Until)
			}
			s.slicer.waiting = append(s.slicer.waiting, p)
		}
	}
	// The newest gap never closes, so on a small budget it must not always go first.
	if waiting := s.slicer.waiting; len(waiting) > 1 && waiting[0].Until >= f.Now && f.Limit == 0 {
		waiting[0], waiting[1] = waiting[1], waiting[0]
	}
	if s.saved != nil {
		s.slicer.waiting = slices.Insert(s.slicer.waiting, 0, s.saved)
	}
	return outOfReach
}

// gaps returns what the search has yet to read within a range.
func (s *search) gaps(within interval.Range) (gaps interval.Set) {
	for _, span := range s.spans {
		gaps = gaps.With(s.feed.gaps(span.Part, span.Intersect(within)))
	}
	return gaps
}

// cover notes a range as read, as far as the query gives it.
func (s *search) cover(page *Page, r interval.Range) {
	for _, span := range s.spans {
		s.feed.cover(page, Coverage{cmp.Or(span.Endpoint, page.Endpoint), span.Part, span.Intersect(r)})
	}
}

func (s *search) inputs(query string) url.Values {
	return s.endpoint.Inputs(targets.Target{ID: s.community, Text: query})
}

func stopsTheRun(err error) bool {
	_, paused := errors.AsType[*client.Pause](err)
	return paused || errors.Is(err, client.ErrKeyRefused)
}

// over lets one piece fail, so that a stretch that always does cannot keep the
// newest tweets from being read. The caller holds mu.
func (s *search) over() bool {
	return s.stopped || len(s.errs) > 1 || slices.ContainsFunc(s.errs, stopsTheRun) || slices.Contains(s.errs, errNotSearchable) || s.feed.full()
}

// work reads pieces until none is waiting.
func (s *search) work(ctx context.Context, p *piece) {
	for p != nil {
		s.recruit(ctx)
		var err error
		for err == nil && s.top(p) != 0 {
			err = (&searchChain{search: s, piece: p}).read(ctx)
		}
		p = s.next(p, err)
	}
}

// next retires a piece and takes a waiting one.
func (s *search) next(done *piece, err error) *piece {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		s.errs = append(s.errs, err)
		s.stopped = s.stopped || errors.Is(err, errEndedEarly)
	}
	s.slicer.retire(done)
	if s.over() {
		return nil
	}
	return s.slicer.take()
}

// recruit starts more chains while there is work worth one and room for it. A
// limited feed stays one chain, so that what it loads is the newest, and so does a
// search that may yet need its probe.
func (s *search) recruit(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for !s.over() && ctx.Err() == nil && s.feed.Limit == 0 && (s.found || s.probe == "") && s.slicer.hasWork() {
		handOver := make(chan *piece, 1)
		s.helpers.Add(1)
		if !s.w.TryGo(func() { defer s.helpers.Done(); s.work(ctx, <-handOver) }) {
			s.helpers.Done()
			return
		}
		handOver <- s.slicer.takeOrSplit()
	}
}

// top returns the end of what is unread of a piece, or 0 if there is no more to
// do. Another chain may have run into it.
func (s *search) top(p *piece) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	gaps := s.gaps(p.Range)
	if len(gaps) == 0 || s.stopped || s.feed.full() {
		return 0
	}
	return gaps[len(gaps)-1].Until
}

func (s *search) alone() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.slicer.active) == 1
}

func (s *search) progress() float64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.slicer.progress()
}
