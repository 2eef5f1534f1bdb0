package extract

import (
	"cmp"
	"net/url"
	"slices"

	"sorsa-etl/internal/interval"
)

// TweetsPerPage is the size of a full page of tweets, and UsersPerPage of accounts.
const (
	TweetsPerPage = 20
	UsersPerPage  = 200
)

// A split wastes about half a page at the seam, so no piece is cut smaller than
// minPiecePages.
const minPiecePages = 4

// A dense page may be a short burst in an otherwise empty range, and then every
// split is a wasted request. So splits are earned: one to begin with, one for
// every pagesPerCredit pages read, and several when a new piece turns out full.
const (
	pagesPerCredit   = 8
	creditForAFull   = 5
	trustedPagesAway = 6
)

// piece is a stretch of a search that one goroutine reads, from the top down.
// Its Until moves down as it does, and its Since moves up when it is split.
type piece struct {
	interval.Range
	// floor is the start of the gap that the piece is part of.
	floor int64
	// opening holds the inputs of the first chain, if that is not a search.
	opening url.Values
	// spacing is the seconds between tweets at the top of the piece, or 0 if unknown.
	spacing float64
	// guessed means that spacing comes from the piece that this was cut from.
	guessed bool
}

func (p *piece) pagesLeft() float64 {
	if p.spacing == 0 {
		return 0
	}
	return float64(p.Seconds()) / p.spacing / TweetsPerPage
}

// slicer decides how a search is cut up. It does no I/O and keeps no clock.
type slicer struct {
	waiting, active []*piece
	pages, splits   int
	fullPieces      int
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
	p.Until = min(p.Until, frontier)
	if len(items) < TweetsPerPage/4 {
		return
	}
	span := items[0].Second - items[len(items)-1].Second
	spacing := max(0.5, float64(span)) / float64(len(items)-1)
	if p.spacing != 0 && !p.guessed {
		spacing = (spacing + p.spacing) / 2
	}
	p.spacing = spacing
	if p.guessed && p.pagesLeft() >= minPiecePages {
		s.fullPieces++
	}
	p.guessed = false
}

func (s *slicer) largest() *piece {
	return slices.MaxFunc(s.active, func(a, b *piece) int { return cmp.Compare(a.pagesLeft(), b.pagesLeft()) })
}

// hasWork reports whether another chain would have something worth reading.
func (s *slicer) hasWork() bool {
	if len(s.waiting) > 0 {
		return true
	}
	credit := 1 + s.pages/pagesPerCredit + s.fullPieces*creditForAFull - s.splits
	return credit > 0 && len(s.active) > 0 && s.largest().pagesLeft() >= 2*minPiecePages && s.largest().Seconds() > 1
}

// takeOrSplit returns a piece for a new chain, when hasWork is true. It halves
// the largest piece, but trusts a density only as far as the pages so far warrant.
func (s *slicer) takeOrSplit() *piece {
	if p := s.take(); p != nil {
		return p
	}
	upper := s.largest()
	pages := min(upper.pagesLeft()/2, float64(trustedPagesAway*s.pages))
	cut := upper.Until - max(1, int64(pages*TweetsPerPage*upper.spacing))
	lower := &piece{Range: interval.Range{Since: upper.Since, Until: cut}, floor: upper.floor, spacing: upper.spacing, guessed: true}
	upper.Since = cut
	s.splits++
	s.active = append(s.active, lower)
	return lower
}
