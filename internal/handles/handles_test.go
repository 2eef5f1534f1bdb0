package handles

import (
	"reflect"
	"testing"

	"sorsa-etl/internal/interval"
)

func TestPeriodsFollowWhoWasSeenWithAHandle(t *testing.T) {
	const account, other = 1, 2
	forever := interval.Always.Until
	between := func(since, until int64, handles ...string) Period {
		return Period{interval.Range{Since: since, Until: until}, handles}
	}
	for name, c := range map[string]struct {
		holders []Holder
		want    []Period
	}{
		"one handle": {[]Holder{{"new", account, 100}}, []Period{between(0, forever, "new")}},
		"a handle given up": {
			[]Holder{{"old", account, 100}, {"new", account, 300}},
			[]Period{between(300, forever, "new"), between(0, 300, "new", "old")},
		},
		"a handle given up and taken": {
			[]Holder{{"old", account, 100}, {"old", other, 200}, {"new", account, 300}},
			[]Period{between(150, forever, "new"), between(0, 150, "new", "old")},
		},
		"a handle taken over": {[]Holder{{"new", other, 100}, {"new", account, 300}}, []Period{between(200, forever, "new")}},
	} {
		if got := Periods(Ranges(account, "new", c.holders)); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
