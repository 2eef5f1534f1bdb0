package extract

import (
	"slices"
	"testing"

	"sorsa-etl/internal/interval"
)

// postedAt returns one account's tweets of these seconds.
func postedAt(seconds ...int64) (items []Item) {
	for _, second := range seconds {
		items = append(items, Item{ID: second, Second: second, Account: Account{ID: 1}})
	}
	return items
}

func TestDescentFindsHowFarDownAListIsWhole(t *testing.T) {
	byAnother := []Item{{ID: 7, Second: 20, Account: Account{ID: 2}}, {ID: 8, Second: 10, Account: Account{ID: 2}}}
	for _, c := range []struct {
		name   string
		author int64
		start  Position
		pages  [][]Item
		want   int64
	}{
		{"nothing", 1, Position{}, nil, 0},
		{"two tweets prove no order", 1, Position{}, [][]Item{postedAt(90, 80)}, 0},
		{"the last tweet is not yet known to be in order", 1, Position{}, [][]Item{postedAt(90, 80, 70, 60)}, 71},
		{"an old pinned tweet", 1, Position{}, [][]Item{postedAt(5, 90, 80)}, 91},
		{"across pages", 1, Position{}, [][]Item{postedAt(90, 80), nil, postedAt(70)}, 81},
		{"tweets of one second", 1, Position{}, [][]Item{postedAt(90, 80, 80, 80)}, 0},
		{"a thread that starts long ago", 1, Position{}, [][]Item{postedAt(95, 90, 10, 20), postedAt(85, 80)}, 86},
		{"a newer tweet further down", 1, Position{}, [][]Item{postedAt(90, 80, 70, 99, 60)}, 81},
		{"tweets without a time", 1, Position{}, [][]Item{postedAt(0, 90, 80, 0)}, 0},
		{"another account's tweets on a timeline", 1, Position{}, [][]Item{postedAt(90, 80, 70), byAnother}, 81},
		{"the same tweets on a list", 0, Position{}, [][]Item{postedAt(90, 80, 70), byAnother}, 21},
		{"two adverts on a list, where pages meet", 0, Position{}, [][]Item{postedAt(90, 80, 70, 20), postedAt(10, 60)}, 71},
		{"a resumed walk has no pinned tweet", 1, Position{Frontier: interval.Time(81)}, [][]Item{postedAt(60, 50)}, 61},
	} {
		d := c.start
		for _, page := range c.pages {
			descend(&d, page, c.author)
		}
		if got := interval.Second(d.Frontier); got != c.want {
			t.Errorf("%s: the frontier is %d, want %d", c.name, got, c.want)
		}
	}
}

func TestOneOldTweetNeverMovesASearch(t *testing.T) {
	for want, pages := range map[int64][][]int64{
		0:  {nil, {5}, {5, 90}},
		70: {{90, 80, 70, 5}, {90, 70, 70}},
		80: {{90, 80, 70}, {5, 90, 80, 70}, {90, 5, 80, 70}, {90, 80, 5, 70}},
	} {
		for _, page := range pages {
			if got := lowestInOrder(postedAt(page...)); got != want {
				t.Errorf("%v: got %d, want %d", page, got, want)
			}
		}
	}
}

func TestStraysProveNothing(t *testing.T) {
	const now, old = 1_000_000, 5000
	run := func(n int64) (items []Item) {
		for i := range n {
			items = append(items, Item{Second: now - i})
		}
		return items
	}
	for name, c := range map[string]struct {
		items  []Item
		lowest int64
	}{
		"two at the end":            {append(run(18), Item{Second: old}, Item{Second: old - 1}), now - 17},
		"two in the middle":         {slices.Insert(run(18), 5, Item{Second: old}, Item{Second: old - 1}), now - 16},
		"a page of mostly old ones": {append(run(2), Item{Second: old}, Item{Second: old - 1}), old},
	} {
		if got := lowestInOrder(c.items); got != c.lowest {
			t.Errorf("%s: in order down to %d, want %d", name, got, c.lowest)
		}
	}
}
