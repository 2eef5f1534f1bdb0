package targets_test

import (
	"testing"

	"sorsa-etl/internal/targets"
)

func TestAKeyGivesItsTargetBack(t *testing.T) {
	for _, c := range []struct {
		key           string
		first, second targets.Type
		want          targets.Target
	}{
		{"", targets.Tweet, targets.Account, targets.Target{}},
		{"101", targets.Account, targets.Account, targets.Target{ID: 101}},
		{"@1008", targets.Account, targets.Account, targets.Target{Handle: "@1008"}},
		{"101 202", targets.Account, targets.Tweet, targets.Target{ID: 101, Subject: 202}},
		{"101 202", targets.Query, targets.Account, targets.Target{Text: "101 202"}},
		{"@brand refund", targets.Query, targets.Account, targets.Target{Text: "@brand refund"}},
		{"7 2027 plans", targets.Community, targets.Query, targets.Target{ID: 7, Text: "2027 plans"}},
	} {
		if got := targets.FromKey(c.key, c.first, c.second); got != c.want || got.Key() != c.key {
			t.Errorf("%q as a %s: got %+v with the key %q, want %+v", c.key, c.first, got, got.Key(), c.want)
		}
	}
}
