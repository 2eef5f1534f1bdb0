package extract

import (
	"net/url"
	"slices"

	"sorsa-etl/internal/interval"
)

// TweetsPerPage is the size of a full page of tweets, and UsersPerPage of accounts.
const (
	TweetsPerPage = 20
	UsersPerPage  = 200
)

// A split wastes about half a page where the two pieces meet, so no piece is cut smaller than this.
const minPiecePages = 6

// Once a search has read longSearch pages, a few wasted requests weigh less than
// idle keys: it halves its largest piece on any evidence, down to tailPiecePages.
const (
	longSearch     = 300
	tailPiecePages = 1
)

// A search gets freeSplits splits, and one more for every pagesPerExtraSplit pages.
const (
	freeSplits         = 75
	pagesPerExtraSplit = 14
)

// A dense page may be a short burst in an otherwise empty range, and then every
// split is a wasted request. So a density is trusted only as far as it has held.
const (
	// A search may split once before it has read this many pages.
	provenPages = 7
	// A stretch earns one split at first, one for every pagesPerSplit pages, and
	// splitsPerHit whenever a new piece finds the density that it was told. Each
	// further hit earns more, so that a long stretch soon has all the chains.
	pagesPerSplit = 15
	splitsPerHit  = 3
	// A cut is at most reach pages below the top for each page of the stretch.
	reach = 12
	// Densities that differ by more than this factor are different stretches.
	sameDensity = 5
)

// stretch is what the pieces at about one density have shown of it.
type stretch struct{ pages, hits, splits int }

func (s *stretch) maySplit() bool {
	return s.splits < 1+s.pages/pagesPerSplit+s.hits*(splitsPerHit+s.hits-1)
}

// piece is a part of a search that one goroutine reads, from the top down. Its
// Until moves down as it does, and its Since moves up when it is split.
type piece struct {
	interval.Range
	// opening holds the inputs of the first chain, if that is not a search.
	opening url.Values
	// from is where an earlier run left its chain.
	from Position
	// endedAfter is the tweet after which its last chain ended, and ends counts
	// the chains that have ended since it last got further.
	endedAfter *int64
	ends       int
	crowd      crowdedSecond
	// spacing is the seconds between tweets at the top of the piece, and stretch
	// what that rests on. Both are unset before its first page.
	spacing float64
	stretch *stretch
	// guessed means that they come from the piece that this was cut from.
	guessed bool
}

func (p *piece) pagesLeft() float64 { return float64(p.Seconds()) / p.spacing / TweetsPerPage }

// slicer decides how a search is cut up. It does no I/O and keeps no clock.
type slicer struct {
	waiting, active []*piece
	pages, splits   int
}

func (s *slicer) take() *piece {
	if len(s.waiting) == 0 {
		return nil
	}
	p := s.waiting[0]
	s.waiting, s.active = s.waiting[1:], append(s.active, p)
	return p
}

func (s *slicer) retire(done *piece) {
	s.active = slices.DeleteFunc(s.active, func(p *piece) bool { return p == done })
}

// advance records a page of a piece, and what it shows of the density there.
func (s *slicer) advance(p *piece, frontier int64, items []Item) {
	s.pages++
	top := p.Until
	p.Until = min(p.Until, frontier)
	if len(items) < TweetsPerPage/4 {
		return
	}
	spacing := max(0.5, float64(items[0].Second-items[len(items)-1].Second)) / float64(len(items)-1)
	expected := TweetsPerPage * p.spacing
	switch covered := float64(max(1, top-p.Until)); {
	case covered > expected*sameDensity || spacing*sameDensity < p.spacing:
		p.stretch, p.spacing = &stretch{}, spacing
	case p.guessed:
		p.stretch.hits++
	}
	p.stretch.pages++
	p.spacing, p.guessed = (spacing+p.spacing)/2, false
}

// splittable returns the largest piece that is worth cutting, or nil.
func (s *slicer) splittable() (largest *piece) {
	least := 2.0 * minPiecePages
	switch {
	case s.splits > freeSplits+s.pages/pagesPerExtraSplit:
		// Each split reads about one page twice, so split only where the chain must restart anyway.
		least = 2 * chainPages
	case s.pages > longSearch:
		least = 2 * tailPiecePages
	}
	for _, p := range s.active {
		if p.stretch != nil && p.Seconds() > 1 && p.pagesLeft() >= least && s.mayCut(p) {
			largest, least = p, p.pagesLeft()
		}
	}
	return largest
}

func (s *slicer) mayCut(p *piece) bool {
	if s.pages > longSearch && !p.guessed {
		return true
	}
	return p.stretch.maySplit() && (s.splits == 0 || s.pages >= provenPages || p.stretch.hits > 0)
}

// progress is the share of the pages that have been read, or negative while some
// piece has no density yet.
func (s *slicer) progress() float64 {
	if len(s.waiting) > 0 || s.pages < provenPages {
		return -1
	}
	var left float64
	for _, p := range s.active {
		if p.stretch == nil {
			return -1
		}
		left += max(1, p.pagesLeft())
	}
	return float64(s.pages) / (float64(s.pages) + left)
}

// hasWork reports whether another chain would have something worth reading.
func (s *slicer) hasWork() bool { return len(s.waiting) > 0 || s.splittable() != nil }

// takeOrSplit returns a piece for a new chain, when hasWork is true.
func (s *slicer) takeOrSplit() *piece {
	if p := s.take(); p != nil {
		return p
	}
	upper := s.splittable()
	pages := upper.pagesLeft() / 2
	if s.pages <= longSearch {
		pages = min(pages, float64(reach*upper.stretch.pages))
	}
	cut := upper.Until - max(1, int64(pages*TweetsPerPage*upper.spacing))
	lower := &piece{Range: interval.Range{Since: upper.Since, Until: cut}, spacing: upper.spacing, stretch: upper.stretch, guessed: true}
	upper.Since = cut
	upper.stretch.splits++
	s.splits++
	s.active = append(s.active, lower)
	return lower
}

// crowdedSecond handles a second with more tweets than a trusted chain holds. No
// bound is finer than a second, so it is read again until passes stop finding
// tweets that the earlier ones skipped.
type crowdedSecond struct {
	second      int64
	ids         map[int64]bool
	foundNew    bool
	quietPasses int
}

const quietPassesNeeded = 2

func (c *crowdedSecond) see(second int64, items []Item) {
	if c.second != second {
		*c = crowdedSecond{second: second, ids: make(map[int64]bool)}
	}
	for _, item := range items {
		if item.Second == second && !c.ids[item.ID] {
			c.ids[item.ID], c.foundNew = true, true
		}
	}
}

// afterPass returns the frontier after a pass over the second below top.
func (c *crowdedSecond) afterPass(top int64) int64 {
	c.quietPasses++
	if c.foundNew {
		c.foundNew, c.quietPasses = false, 0
	}
	if c.quietPasses < quietPassesNeeded {
		return top
	}
	return top - 1
}
