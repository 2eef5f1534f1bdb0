package extract

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"sync"

	"sorsa-etl/extract/client"
	"sorsa-etl/internal/interval"
	"sorsa-etl/internal/lenient"
	"sorsa-etl/internal/targets"
)

// Long cursor chains skip tweets, so a chain is restarted from a time bound
// after about chainPages. Past trustedPages, what it gives is not taken to be whole.
const (
	chainPages   = 20
	trustedPages = 25
)

// search reads the gaps of one query with as many chains as the keys have room for.
type search struct {
	w     *Walker
	feed  *Feed
	query string

	mu     sync.Mutex
	slicer slicer
	// errs holds why pieces failed.
	errs    []error
	helpers sync.WaitGroup
}

// search reads a feed's gaps with a query. If opening gives inputs for a gap,
// its first chain uses them on the feed's own endpoint.
func (w *Walker) search(ctx context.Context, f *Feed, query string, opening func(gap interval.Range) url.Values) error {
	s := &search{w: w, feed: f, query: query}
	for _, gap := range slices.Backward(f.Gaps()) {
		if err := CheckReach(query, interval.Time(gap.Since), interval.Time(f.Now)); err != nil {
			return err
		}
		p := &piece{Range: gap}
		if opening != nil {
			p.opening = opening(interval.Range{Since: f.Wanted.Since, Until: gap.Until})
		}
		s.slicer.waiting = append(s.slicer.waiting, p)
	}
	// The newest gap never closes, so on a small budget it must not always go first.
	if waiting := s.slicer.waiting; len(waiting) > 1 && waiting[0].Until >= f.Now && f.Limit == 0 {
		waiting[0], waiting[1] = waiting[1], waiting[0]
	}
	s.work(ctx, s.next(nil, nil))
	s.helpers.Wait()
	// What stops the run outranks what only failed the target.
	if i := slices.IndexFunc(s.errs, stopsTheRun); i >= 0 {
		return s.errs[i]
	}
	return cmp.Or(s.errs...)
}

func stopsTheRun(err error) bool {
	_, paused := errors.AsType[*client.Pause](err)
	return paused || errors.Is(err, client.ErrKeyRefused)
}

// givenUp lets one piece fail, so that a stretch that always does cannot keep the
// newest tweets from being read. The caller holds mu.
func (s *search) givenUp() bool { return len(s.errs) > 1 || slices.ContainsFunc(s.errs, stopsTheRun) }

// work reads pieces until none is waiting.
func (s *search) work(ctx context.Context, p *piece) {
	for p != nil {
		s.recruit(ctx)
		p = s.next(p, s.readPiece(ctx, p))
	}
}

// next retires a piece and takes a waiting one.
func (s *search) next(done *piece, err error) *piece {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		s.errs = append(s.errs, err)
	}
	s.slicer.retire(done)
	if s.givenUp() || s.feed.count(0) {
		return nil
	}
	return s.slicer.take()
}

// recruit starts more chains while there is work worth one and room for it. A
// limited feed stays one chain, so that what it loads is the newest.
func (s *search) recruit(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for !s.givenUp() && ctx.Err() == nil && s.feed.Limit == 0 && s.slicer.hasWork() {
		handOver := make(chan *piece, 1)
		s.helpers.Add(1)
		if !s.w.TryGo(func() { defer s.helpers.Done(); s.work(ctx, <-handOver) }) {
			s.helpers.Done()
			return
		}
		handOver <- s.slicer.takeOrSplit()
	}
}

// left returns what is unread of a piece. Another chain may have run into it.
func (s *search) left(p *piece) interval.Range {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.feed.gapsIn(p.Range)) == 0 {
		return interval.Range{}
	}
	return p.Range
}

func (s *search) readPiece(ctx context.Context, p *piece) error {
	var crowd crowdedSecond
	for !s.left(p).Empty() && !s.feed.count(0) {
		if err := s.readChain(ctx, p, &crowd); err != nil {
			return err
		}
	}
	return nil
}

// readChain follows one cursor chain down from the top of a piece. The chain has
// the whole range's since, so it stops at the first tweet below the piece and
// does not pay for an empty last page.
func (s *search) readChain(ctx context.Context, p *piece, crowd *crowdedSecond) error {
	top := s.left(p).Until
	if top == 0 {
		return nil
	}
	endpoint, inputs := SearchTweets, SearchTweets.inputs(targets.Target{Text: bounded(s.query, interval.Range{Since: s.feed.Wanted.Since, Until: top})})
	if p.opening != nil {
		endpoint, inputs, p.opening = s.feed.Endpoint, p.opening, nil
	}
	g, cursor, frontier, movedAt := newGuard(0), "", top, 0
	for pages := 1; ; pages++ {
		page, l, err := s.w.fetchAt(ctx, endpoint, inputs, cursor)
		if err != nil {
			if frontier < top && cursorExpired(err, endpoint) {
				return nil
			}
			return err
		}
		stopped := g.check(cursor, l)
		// A restart reads the chain's last second again, so it comes as a second ends,
		// if the next might not fit.
		restart := pages >= trustedPages-1
		if lowest := lowestWhole(l, s.feed.Wanted.Since); lowest < frontier {
			frontier, restart, movedAt = lowest, restart || pages+(pages-movedAt) > chainPages, pages
		}
		cursor = l.cursor
		crowd.see(top-1, l.items)
		trusted := frontier
		if pages > trustedPages && frontier < top {
			trusted = crowd.afterPass(top)
		}
		page.Covered = s.feed.cover(interval.Range{Since: trusted, Until: top})
		full := s.feed.count(len(l.items))
		if err := s.w.Pages.Send(page); err != nil {
			return err
		}
		s.advance(p, trusted, l.items)
		switch progressed := frontier < top; {
		case full || s.left(p).Empty() || progressed && (restart || stopped != ""):
			return nil
		case stopped != "":
			return loopError(stopped)
		}
		s.recruit(ctx)
	}
}

func (s *search) advance(p *piece, frontier int64, items []Item) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.slicer.advance(p, frontier, items)
}

// lowestWhole returns the oldest second of which a chain has now given every
// tweet. More tweets of a page's oldest second may be on the next page.
func lowestWhole(l listing, floor int64) int64 {
	if lenient.Ended(l.cursor) {
		return floor
	}
	lowest := int64(1<<63 - 1)
	for _, item := range l.items {
		if item.Second != 0 {
			lowest = min(lowest, item.Second+1)
		}
	}
	return max(lowest, floor)
}
