package settings

import (
	"testing"
	"time"

	"sorsa-etl/pipeline/plan"
)

func check[V comparable](t *testing.T, parse func(string) (V, error), good map[string]V, bad ...string) {
	t.Helper()
	for text, want := range good {
		if got, err := parse(text); err != nil || got != want {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range bad {
		if got, err := parse(text); err == nil {
			t.Errorf("%q: got %v, want an error", text, got)
		}
	}
}

func TestDuration(t *testing.T) {
	check(t, Duration, map[string]time.Duration{
		"0": 0, "0s": 0, "250ms": 250 * time.Millisecond, "1h30m": 90 * time.Minute, "1.5d": 36 * time.Hour, "2 w": 14 * 24 * time.Hour,
	}, "", "7", "-1d", "1M", "1mo", "1y", "1,5h", "d", "99999999999999999999w")
}

func TestMoment(t *testing.T) {
	at := plan.Moment{At: time.Date(2026, 6, 1, 9, 30, 0, 0, time.UTC)}
	check(t, Moment, map[string]plan.Moment{
		"2026-06-01": {At: time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)}, "7d": {Age: 7 * 24 * time.Hour},
		"2026-06-01T09:30:00Z": at, "2026-06-01 09:30": at, "2026-06-01 09:30:00.75+00:00": at, "2026-06-01T11:30:00+0200": at,
		"2026-06-01 04:30:00-05": at, "2026-06-01 11:30:00 +0200": at, "2026-06-01 09:30:00 UTC": at, "2026-06-01_09:30:00_UTC": at,
	}, "", "0", "01/02/2026", "2026-02-30", "2026-06", "0001-01-01", "2026-06-01 09:30:00 EST", "yesterday")
}

func TestNumbers(t *testing.T) {
	check(t, Count, map[string]int64{"1": 1, "90,000": 90000, "1_000_000": 1e6, "010": 10}, "", "0", "-1", "1.000", "1,5", "10k")
	check(t, positive, map[string]float64{"20": 20, "0.5": 0.5, "$0.002": 0.002}, "", "0", "-1", "0,5", "NaN", "inf")
}

func TestWords(t *testing.T) {
	check(t, truth, map[string]bool{"true": true, "Yes": true, "OFF": false}, "", "maybe")
	check(t, refresh, map[string]time.Duration{"Never": plan.Never, "0": 0, "6h": 6 * time.Hour}, "", "daily")
	check(t, Text, map[string]string{"a b": "a b", "caf\xe9": "caf\uFFFD"}, "", " \t")
}
