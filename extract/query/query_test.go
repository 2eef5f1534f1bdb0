package query_test

import (
	"strings"
	"testing"
	"time"

	"sorsa-etl/extract/query"
)

func TestParseQueryTakesOutTheBounds(t *testing.T) {
	june := time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)
	for typed, want := range map[string]query.Query{
		"  a \t OR\nb ":                   {Text: "a OR b"},
		"( a OR b )  -( c d )":            {Text: "(a OR b) -(c d)"},
		"“a b” lang:en":                   {Text: `"a b" lang:en`},
		`"since:2026-06-01 (" since`:      {Text: `"since:2026-06-01 (" since`},
		"SINCE:2026-06-01 a":              {Text: "a", Since: june},
		"a until:2026-06-01_09:30:00_UTC": {Text: "a", Until: june.Add(570 * time.Minute)},
		"a AND since:2026-06-01":          {Text: "a", Since: june},
		"since:2026-06-01 AND a AND b":    {Text: "a AND b", Since: june},
	} {
		if got, err := query.Parse(typed); err != nil || got != want {
			t.Errorf("%q: got %+v and %v, want %+v", typed, got, err, want)
		}
	}
}

func TestParseQueryRefusesWhatWouldLoseTweets(t *testing.T) {
	for typed, reason := range map[string]string{
		`a "b`:                                "not closed",
		"(a b":                                "not closed",
		"a) (b":                               "never opened",
		"a OR":                                "each side",
		"(a OR) b":                            "each side",
		"a (OR b)":                            "each side",
		"a OR since:2026-06-01":               "each side",
		"since:2026-06-01":                    "nothing to search for",
		"a since:2026-06-01 since:2026-06-02": "once",
		"(a since:2026-06-01) OR b":           "once",
		"a -until:2026-06-01":                 "once",
		"a since:yesterday":                   "takes 2026-06-01",
		"a since_id:5":                        "not known to work",
		strings.Repeat("from:a ", 21):         "21 terms",
	} {
		if _, err := query.Parse(typed); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%q: got %v, want %q", typed, err, reason)
		}
	}
}

func TestCheckReachRefusesOnlyALongOldOR(t *testing.T) {
	now, word := time.Now(), strings.Repeat("x", 150)
	for _, c := range []struct {
		text    string
		days    int
		refused bool
	}{
		{word + " OR " + word, 100, true},
		{word + " OR " + word, 80, false},
		{word + " " + word, 100, false},
		{word + " OR y", 100, false},
	} {
		if err := query.CheckReach(c.text, now.AddDate(0, 0, -c.days), now); (err != nil) != c.refused {
			t.Errorf("%d characters over %d days: %v", len(c.text), c.days, err)
		}
	}
}
