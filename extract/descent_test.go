package extract

import "testing"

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
		name  string
		start descent
		pages [][]Item
		want  int64
	}{
		{"nothing", descent{}, nil, 0},
		{"two tweets prove no order", descent{}, [][]Item{postedAt(90, 80)}, 0},
		{"the last tweet is not yet known to be in order", descent{}, [][]Item{postedAt(90, 80, 70, 60)}, 71},
		{"an old pinned tweet", descent{}, [][]Item{postedAt(5, 90, 80)}, 91},
		{"across pages", descent{}, [][]Item{postedAt(90, 80), nil, postedAt(70)}, 81},
		{"tweets of one second", descent{}, [][]Item{postedAt(90, 80, 80, 80)}, 0},
		{"a thread that starts long ago", descent{}, [][]Item{postedAt(95, 90, 10, 20), postedAt(85, 80)}, 86},
		{"a newer tweet further down", descent{}, [][]Item{postedAt(90, 80, 70, 99, 60)}, 81},
		{"tweets without a time", descent{}, [][]Item{postedAt(0, 90, 80, 0)}, 0},
		{"another account's tweets on a timeline", descent{author: 1}, [][]Item{postedAt(90, 80, 70), byAnother}, 81},
		{"the same tweets on a list", descent{}, [][]Item{postedAt(90, 80, 70), byAnother}, 21},
		{"a resumed walk has no pinned tweet", descent{started: true, frontier: 81}, [][]Item{postedAt(60, 50)}, 61},
	} {
		d := c.start
		for _, page := range c.pages {
			d.see(page)
		}
		if d.frontier != c.want {
			t.Errorf("%s: the frontier is %d, want %d", c.name, d.frontier, c.want)
		}
	}
}
