package churn

import (
	"slices"
	"testing"

	"sorsa-etl/load/state"
)

func TestWhichNewAccountsWereThereAllAlong(t *testing.T) {
	known := []int64{1, 2, 3, 4}
	for name, test := range map[string]struct {
		lacked int64
		pages  [][]int64
		want   []int64
	}{
		"gains on top":                   {1, [][]int64{{10, 11, 1, 2}}, nil},
		"one beneath the known":          {1, [][]int64{{10, 1, 11, 2}}, []int64{11}},
		"at the top of a later page":     {2, [][]int64{{10, 1, 2}, {11, 12, 3}}, []int64{11, 12}},
		"gains beneath one who returned": {5, [][]int64{{4, 10, 11, 1, 2}}, nil},
		"the first walk lacked none":     {0, [][]int64{{1, 10, 2}}, nil},
		"no more than it lacked":         {1, [][]int64{{1, 10, 2, 11, 3}}, []int64{10}},
		"a page that comes twice":        {1, [][]int64{{10, 1, 2}, {10, 1, 2}}, nil},
	} {
		walk := New(state.Members{Walks: 1, FirstLacked: &test.lacked, Known: known})
		var got []int64
		for i, page := range test.pages {
			got = append(got, walk.Page(page, i == 0)...)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
