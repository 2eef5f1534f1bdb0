package extract

import (
	"slices"
	"testing"
)

func TestACrowdedSecondIsWholeAfterTwoPassesWithNothingNew(t *testing.T) {
	const top = 100
	in := func(second int64, ids ...int64) (items []Item) {
		for _, id := range ids {
			items = append(items, Item{ID: id, Second: second})
		}
		return items
	}
	for _, c := range []struct {
		name   string
		passes [][]Item
		want   []int64
	}{
		{"the same tweets each time", [][]Item{in(99, 1, 2), in(99, 1, 2), in(99, 1, 2)}, []int64{100, 100, 99}},
		{"fewer tweets are nothing new", [][]Item{in(99, 1, 2), in(99, 2), nil}, []int64{100, 100, 99}},
		{"a skipped tweet starts the count again", [][]Item{in(99, 1), in(99, 1), in(99, 2), in(99, 1), in(99, 2)}, []int64{100, 100, 100, 100, 99}},
		{"older tweets do not count", [][]Item{in(99, 1), in(98, 2), in(98, 3)}, []int64{100, 100, 99}},
	} {
		var crowd crowdedSecond
		var frontiers []int64
		for _, pass := range c.passes {
			crowd.see(top-1, pass)
			frontiers = append(frontiers, crowd.afterPass(top))
		}
		if !slices.Equal(frontiers, c.want) {
			t.Errorf("%s: the frontiers are %v, want %v", c.name, frontiers, c.want)
		}

		crowd.see(top-2, nil)
		if got := crowd.afterPass(top - 1); got != top-1 {
			t.Errorf("%s: the next second was whole after one pass", c.name)
		}
	}
}
