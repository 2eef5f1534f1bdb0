package extract

import (
	"slices"
	"testing"

	"sorsa-etl/internal/interval"
)

// pageSeconds is the time that a page covers at one tweet every ten seconds.
const pageSeconds = 10 * TweetsPerPage

// startSlicer returns a slicer whose only piece is so many pages long, and that piece.
func startSlicer(pages int64) (*slicer, *piece) {
	s := &slicer{waiting: []*piece{{Range: interval.Range{Since: 1000, Until: 1000 + pages*pageSeconds}}}}
	return s, s.take()
}

// readSpaced gives a piece a page of tweets that are so many seconds apart.
func readSpaced(s *slicer, p *piece, tweets int, spacing int64) {
	items := make([]Item, tweets)
	for i := range items {
		items[i].Second = p.Until - int64(i+1)*spacing
	}
	s.advance(p, p.Until-int64(tweets)*spacing, items)
}

func TestSlicerSplitsOnlyWhatIsWorthIt(t *testing.T) {
	for _, c := range []struct {
		name                  string
		length                int64
		tweetsOnPage          int
		earlierPages, earlier int // pages and splits of the same search
		want                  bool
	}{
		{"a long range", 100, TweetsPerPage, 0, 0, true},
		{"a page too short to show a density", 100, 4, 0, 0, false},
		{"twelve pages left", 13, TweetsPerPage, 0, 0, true},
		{"eleven pages left", 12, TweetsPerPage, 0, 0, false},
		{"a second split early in the search", 100, TweetsPerPage, 5, 1, false},
		{"a second split after seven pages", 100, TweetsPerPage, 6, 1, true},
		{"two pages left of a long search", 3, TweetsPerPage, longSearch, 1, true},
		{"one page left of a long search", 2, TweetsPerPage, longSearch, 1, false},
		{"after many splits, less than two chains left", 2 * chainPages, TweetsPerPage, longSearch, 100, false},
		{"after many splits, two chains left", 2*chainPages + 1, TweetsPerPage, longSearch, 100, true},
	} {
		s, p := startSlicer(c.length)
		s.pages, s.splits = c.earlierPages, c.earlier
		if s.hasWork() {
			t.Errorf("%s: it would split before the first page", c.name)
		}
		readSpaced(s, p, c.tweetsOnPage, 10)
		if got := s.hasWork(); got != c.want {
			t.Errorf("%s: would split: %v, want %v", c.name, got, c.want)
		}
	}
}

func TestSlicerCutsNoFurtherDownThanItHasEvidenceFor(t *testing.T) {
	for _, c := range []struct {
		name               string
		length             int64
		earlierPages, read int
		wantUpperPages     int64
	}{
		{"a short range is halved", 15, 0, 1, 7},
		{"after one page", 1000, 0, 1, 12},
		{"after three pages", 1000, 0, 3, 36},
		{"a long search is halved", 1001, longSearch, 1, 500},
	} {
		s, upper := startSlicer(c.length)
		s.pages = c.earlierPages
		for range c.read {
			readSpaced(s, upper, TweetsPerPage, 10)
		}
		whole := upper.Range
		lower := s.takeOrSplit()
		cut := whole.Until - c.wantUpperPages*pageSeconds
		if upper.Range != (interval.Range{Since: cut, Until: whole.Until}) || lower.Range != (interval.Range{Since: whole.Since, Until: cut}) {
			t.Errorf("%s: %v became %v and %v", c.name, whole, upper.Range, lower.Range)
		}
	}
}

func TestSlicerSplitsAgainOnlyIfTheDensityHeld(t *testing.T) {
	for _, c := range []struct {
		name    string
		spacing int64
		want    bool
	}{
		{"the same density", 10, true},
		{"a little sparser", 30, true},
		{"the first page was a burst", 100, false},
		{"much denser", 1, false},
	} {
		s, upper := startSlicer(10_000)
		readSpaced(s, upper, TweetsPerPage, 10)
		lower := s.takeOrSplit()
		if s.hasWork() {
			t.Errorf("%s: it would split twice on one page", c.name)
		}
		readSpaced(s, lower, TweetsPerPage, c.spacing)
		if got := s.hasWork(); got != c.want {
			t.Errorf("%s: would split: %v, want %v", c.name, got, c.want)
		}
	}
}

func TestSlicerHandsOutWaitingPiecesBeforeItSplits(t *testing.T) {
	s, first := startSlicer(100)
	second := &piece{Range: interval.Range{Since: 1, Until: 2}}
	s.waiting = append(s.waiting, second)
	readSpaced(s, first, TweetsPerPage, 10)
	if got := s.takeOrSplit(); got != second || s.splits != 0 {
		t.Errorf("got %+v after %d splits", got, s.splits)
	}
	s.retire(first)
	if s.hasWork() || s.take() != nil {
		t.Error("a retired piece is still work")
	}
}

func TestSlicerLeavesNoGapAndNoOverlap(t *testing.T) {
	const pages, chains = 2000, 40
	s, first := startSlicer(pages)
	whole := first.Range
	var read []interval.Range
	var seconds int64
	rounds := 0
	for ; len(s.active) > 0; rounds++ {
		for _, p := range slices.Clone(s.active) {
			before := p.Range
			readSpaced(s, p, TweetsPerPage, 10)
			covered := before.Intersect(interval.Range{Since: p.Until, Until: before.Until})
			read, seconds = append(read, covered), seconds+covered.Seconds()
			if p.Empty() {
				s.retire(p)
			}
		}
		for len(s.active) < chains && s.hasWork() {
			s.takeOrSplit()
		}
	}
	if got := interval.Union(read...); !slices.Equal(got, interval.Set{whole}) || seconds != whole.Seconds() {
		t.Errorf("read %v in %d seconds of tweets, want %v", got, seconds, whole)
	}
	if s.pages > pages*11/10 || rounds > 2*pages/chains {
		t.Errorf("%d pages took %d requests in %d rounds", pages, s.pages, rounds)
	}
}
