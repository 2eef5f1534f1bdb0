package merge

import (
	"testing"

	"sorsa-etl/schemas"
)

func TestWhichSpellsAWalkEnds(t *testing.T) {
	const thisWalk, lastWalk, none = 5, 2, 0
	count := func(n int64) *int64 { return &n }
	before := func(size int64, count *int64) []walk {
		return []walk{{StartedAt: day(lastWalk), FinishedAt: day(lastWalk), Size: size, ItemCount: count}}
	}
	for name, test := range map[string]struct {
		size, missed, cap int64
		count             *int64
		mayBeCut          bool
		earlier           []walk
		missedSince       int
	}{
		"the size is the count":                {size: 9, missed: 1, count: count(9), missedSince: thisWalk},
		"the size is the count of a cut list":  {size: 9, missed: 1, count: count(9), mayBeCut: true, missedSince: thisWalk},
		"a first walk that is short":           {size: 9, missed: 1, count: count(10), missedSince: none},
		"a first walk with no count":           {size: 9, missed: 1, missedSince: none},
		"a second walk with no count":          {size: 9, missed: 1, earlier: before(10, nil), missedSince: lastWalk},
		"size and count moved in step":         {size: 9, missed: 1, count: count(11), earlier: before(10, count(12)), missedSince: lastWalk},
		"only the size moved":                  {size: 9, missed: 1, count: count(12), earlier: before(10, count(12)), missedSince: lastWalk},
		"a small list that comes empty":        {size: 0, missed: 12, count: count(12), earlier: append(before(0, count(12)), before(12, count(12))...), missedSince: none},
		"the count agrees, but did not before": {size: 499, missed: 1, count: count(499), earlier: before(499, count(500)), missedSince: lastWalk},
		"two walks cut in different places":    {size: 630, missed: 2370, earlier: before(210, nil), missedSince: none},
		"two walks that agree on a great loss": {size: 630, missed: 2370, earlier: before(628, nil), missedSince: lastWalk},
		"two empty walks":                      {size: 0, missed: 180, earlier: before(0, nil), missedSince: none},
		"neither moved":                        {size: 9, missed: 1, count: count(12), earlier: before(9, count(12)), missedSince: lastWalk},
		"a list that may be cut":               {size: 9, missed: 1, mayBeCut: true, earlier: before(9, nil), missedSince: none},
		"far short of the spells alone":        {size: 100, missed: 900, count: count(100), missedSince: thisWalk},
		"the count has lost them too":          {size: 5021, missed: 30, count: count(5122), earlier: before(5011, count(5110)), missedSince: lastWalk},
		"the count still holds them":           {size: 1003, missed: 30, count: count(1133), earlier: before(1001, count(1101)), missedSince: none},
		"the same round size twice":            {size: 1000, missed: 30, count: count(1100), earlier: before(1000, count(1100)), missedSince: none},
		"a long list that keeps its size":      {size: 4987, missed: 30, earlier: before(5002, nil), missedSince: none},
		"one that has grown":                   {size: 4987, missed: 30, earlier: before(4700, nil), missedSince: lastWalk},
		"one that has grown to a known cap":    {size: 9287, missed: 30, cap: 9000, earlier: before(8700, nil), missedSince: none},
	} {
		end := ListEnd{StartedAt: day(thisWalk), Count: test.count, MayBeCut: test.mayBeCut, Cap: test.cap}
		spells := spellCounts{Seen: test.size, Missed: test.missed, Oldest: day(lastWalk)}
		if since := end.missedSince(spells, test.earlier); !since.Equal(day(test.missedSince)) {
			t.Errorf("%s: missed since %s", name, since)
		}
	}
}

func TestTwoWalksThatMissAnAccountEndItsSpell(t *testing.T) {
	w := newWriter(t)
	walk := func(on int, seen ...schemas.Change) {
		must(t, w.Commit(seen...))
		must(t, w.Write(ListEnd{Table: schemas.Follows, Owner: "followed_id", Kind: "followers", Target: "9", StartedAt: day(on)}.apply))
	}
	walk(1, follow(1, 1), follow(2, 1))
	walk(2, follow(1, 2))
	wantRows(t, w, follows, "1 1 2 false", "2 1 1 false")
	walk(3, follow(1, 3))
	wantRows(t, w, follows, "1 1 3 false", "2 1 1 true")
	wantRows(t, w, "SELECT day(started_at), size, item_count FROM etl.walks", "1 2 -", "2 1 -", "3 1 -")
}
