package interval

import (
	"flag"
	"os"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

const span = 40

var anyRange = rapid.Custom(func(t *rapid.T) Range {
	return Range{rapid.Int64Range(0, span).Draw(t, "since"), rapid.Int64Range(0, span).Draw(t, "until")}
})

// bits is the model: bit n is second n.
func bits(ranges ...Range) (mask uint64) {
	for _, r := range ranges {
		for second := r.Since; second < r.Until; second++ {
			mask |= 1 << second
		}
	}
	return mask
}

func expect(t *rapid.T, operation string, got Set, want uint64) {
	if bits(got...) != want {
		t.Fatalf("%s = %v, holding %b; want %b", operation, got, bits(got...), want)
	}
	for i, r := range got {
		if r.Empty() || i > 0 && r.Since <= got[i-1].Until {
			t.Fatalf("%s = %v, which has an empty, touching or misplaced range", operation, got)
		}
	}
}

func TestArithmeticAgreesWithASetOfSeconds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ranges := rapid.SliceOfN(anyRange, 0, 6).Draw(t, "ranges")
		r := anyRange.Draw(t, "r")
		set := Union(ranges...)

		expect(t, "Add", set.Add(r), bits(ranges...)|bits(r))
		expect(t, "Remove", set.Remove(r), bits(ranges...)&^bits(r))
		expect(t, "Gaps", set.Gaps(r), bits(r)&^bits(ranges...))
		expect(t, "Union, after the others", set, bits(ranges...))
		if got, want := set.Gaps(r).Seconds()+set.Seconds(), set.Add(r).Seconds(); got != want {
			t.Fatalf("gaps and set are %d seconds, their union %d", got, want)
		}
	})
}
