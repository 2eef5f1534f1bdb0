package merge

import (
	"testing"

	"sorsa-etl/schemas"
)

func TestWhichSpellsAWalkEnds(t *testing.T) {
	const thisWalk, lastWalk, none = 5, 2, 0
	count := func(n int64) *int64 { return &n }
	before := func(size int64, count *int64) []walk {
		return []walk{{StartedAt: day(lastWalk), Size: size, ItemCount: count}}
	}
	for name, test := range map[string]struct {
		size, open  int64
		count       *int64
		mayBeCut    bool
		earlier     []walk
		incomplete  bool
		missedSince int
	}{
		"the size is the count":                 {size: 9, open: 10, count: count(9), missedSince: thisWalk},
		"the size is the count of a cut list":   {size: 9, open: 10, count: count(9), mayBeCut: true, missedSince: thisWalk},
		"a first walk that is short":            {size: 9, open: 10, count: count(10), missedSince: none},
		"a first walk with no count":            {size: 9, open: 10, missedSince: none},
		"a second walk with no count":           {size: 9, open: 10, earlier: before(10, nil), missedSince: lastWalk},
		"size and count moved in step":          {size: 9, open: 10, count: count(11), earlier: before(10, count(12)), missedSince: thisWalk},
		"only the size moved":                   {size: 9, open: 10, count: count(12), earlier: before(10, count(12)), missedSince: lastWalk},
		"neither moved":                         {size: 9, open: 10, count: count(12), earlier: before(9, count(12)), missedSince: lastWalk},
		"a list that may be cut":                {size: 9, open: 10, mayBeCut: true, earlier: before(9, nil), missedSince: none},
		"far short of the count and the spells": {size: 100, open: 1000, count: count(1000), earlier: before(1000, count(1000)), incomplete: true},
		"far short of the count alone":          {size: 100, open: 101, count: count(1000), earlier: before(100, count(1000)), missedSince: lastWalk},
		"far short of the spells alone":         {size: 100, open: 1000, count: count(100), missedSince: thisWalk},
	} {
		end := ListEnd{StartedAt: day(thisWalk), Count: test.count, MayBeCut: test.mayBeCut}
		if complete, since := end.decide(test.size, test.open, test.earlier); complete == test.incomplete || !since.Equal(day(test.missedSince)) {
			t.Errorf("%s: complete = %v, missed since %s", name, complete, since)
		}
	}
}

func TestTwoWalksThatMissAnAccountEndItsSpell(t *testing.T) {
	w := newWriter(t)
	walk := func(on int, seen ...schemas.Change) {
		must(t, w.Commit(seen...))
		must(t, w.Write(ListEnd{Table: schemas.Follows, Owner: "followed_id", Kind: "followers", Target: "9", StartedAt: day(on)}.Apply))
	}
	walk(1, follow(1, 1), follow(2, 1))
	walk(2, follow(1, 2))
	wantRows(t, w, follows, "1 1 2 false", "2 1 1 false")
	walk(3, follow(1, 3))
	wantRows(t, w, follows, "1 1 3 false", "2 1 1 true")
	wantRows(t, w, "SELECT day(started_at), size, item_count FROM etl.walks", "1 2 -", "2 1 -", "3 1 -")
}
