package paging

import (
	"slices"
	"strconv"
	"strings"
	"testing"
)

// stopsAt gives a guard pages, each with a new cursor, and returns the number of the one that it stops at, or 0.
func stopsAt(g *Guard, pages [][]int64) int {
	for i, ids := range pages {
		if g.Check(strconv.Itoa(i), strconv.Itoa(i+1), ids) != "" {
			return i + 1
		}
	}
	return 0
}

func TestGuardStopsAWalkThatBringsNothingNew(t *testing.T) {
	fiveEmpty := make([][]int64, 5)
	for _, c := range []struct {
		name      string
		savedIdle int64
		pages     [][]int64
		want      int
	}{
		{"new items", 0, [][]int64{{1}, {2}, {3}, {4}, {5}, {6}, {7}}, 0},
		{"pages that overlap", 0, [][]int64{{1, 2}, {2, 3}, {3, 4}, {4, 5}, {5, 6}}, 0},
		{"five empty pages, twice", 0, slices.Concat(fiveEmpty, [][]int64{{1}}, fiveEmpty), 0},
		{"six empty pages", 0, make([][]int64, 9), 6},
		{"three pages of repeats", 0, [][]int64{{1, 2}, {1, 2}, {2, 1}, {1}, {2}}, 4},
		{"repeats among empty pages", 0, [][]int64{{1}, {}, {1}, {}, {1}}, 5},
		{"empty pages of an earlier run count", 4, fiveEmpty, 2},
	} {
		if got := stopsAt(NewGuard(Position{IdlePages: c.savedIdle}), c.pages); got != c.want {
			t.Errorf("%s: stopped at page %d, want %d", c.name, got, c.want)
		}
	}
}

func TestGuardStopsAtACursorThatWasSentBefore(t *testing.T) {
	for _, repeated := range []string{"a", "b"} {
		g := NewGuard(Position{})
		first := g.Check("a", "b", []int64{1})
		second := g.Check("b", repeated, []int64{2})
		if first != "" || !strings.Contains(second, "given before") {
			t.Errorf("back to %s: got %q and then %q", repeated, first, second)
		}
	}
}

func TestGuardCatchesALoopLongerThanItsMemory(t *testing.T) {
	const perPage = 200
	ids := make([]int64, 3*maxRememberedIDs)
	for i := range ids {
		ids[i] = int64(i + 1)
	}
	lap := slices.Collect(slices.Chunk(ids, perPage))
	g := NewGuard(Position{})
	if got, want := stopsAt(g, slices.Concat(lap, lap)), len(lap)+3; got != want {
		t.Errorf("stopped at page %d, want %d", got, want)
	}
	if len(g.ids) > maxRememberedIDs+perPage {
		t.Errorf("it remembers %d ids", len(g.ids))
	}
}
