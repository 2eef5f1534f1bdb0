package query_test

import (
	"strings"
	"testing"
	"time"

	"sorsa-etl/extract/query"
)

func TestATimeAfterADateIsPartOfTheBound(t *testing.T) {
	want := query.Query{Text: "kiwi", Since: time.Date(2026, 7, 28, 22, 0, 0, 0, time.UTC)}
	for _, typed := range []string{
		"kiwi since:2026-07-28 22:00:00", "since:2026-07-28 22:00 kiwi", "kiwi since:2026-07-28 22:00 UTC", "kiwi since:2026-07-28T22:00:00Z",
		"since:2026-07-29 00:00:00 +02:00 kiwi", "since:2026-07-28 17:00:00-05:00 kiwi", `kiwi since:"2026-07-28 22:00:00"`, "kiwi since:2026-07-28_22:00:00",
	} {
		if got, err := query.Parse(typed); err != nil || got != want {
			t.Errorf("%q: got %+v and %v", typed, got, err)
		}
	}
	for _, clock := range []string{"25:00", "10:00 PM", "10pm", "22:00 EST", "22.00", "22h00", "22:00 UTC+2", "22:00 Europe/Helsinki"} {
		if got, err := query.Parse("kiwi until:2026-07-28 " + clock); err == nil || !strings.Contains(err.Error(), clock) {
			t.Errorf("%q: got %+v and %v", clock, got, err)
		}
	}
	if got, err := query.Parse(`since:2026-07-28 "22:00" PM 2026`); err != nil || got.Text != `"22:00" PM 2026` {
		t.Errorf("got %+v and %v", got, err)
	}
}

func TestAFaceIsATermAndNoBracket(t *testing.T) {
	for typed, want := range map[string]string{
		"happy :(": "happy :(", ":) -:( a": ":) -:( a", "(:-( OR :)) a": "(:-( OR :) ) a", "a ;)": "a ;)",
		"sad :'(": `sad ":'("`, "(happy =) OR :^)) -:’(": `(happy "=)" OR ":^)") -":’("`, `sad ":'("`: `sad ":'("`,
	} {
		if got, err := query.Parse(typed); err != nil || got.Text != want {
			t.Errorf("%q: got %+v and %v", typed, got, err)
		}
	}
}

func TestNoPartOfATimeIsSearchedFor(t *testing.T) {
	want := query.Query{Text: "kiwi", Since: time.Date(2026, 12, 28, 20, 0, 0, 0, time.UTC)}
	for _, clock := range []string{" 22:00 +02", " 22:00:00 +02", " 22:00+02", " 22:00 +0200", " 15:00 -05", "T22:00 +02:00", " at 20:00", " AT 22:00 +02"} {
		if got, err := query.Parse("kiwi since:2026-12-28" + clock); err != nil || got != want {
			t.Errorf("%q: got %+v and %v", clock, got, err)
		}
	}
	for _, clock := range []string{" 10 pm", " 10 P.M.", " 10p.m.", " 22h", " 22 h", " 22 UTC", " 10 o'clock", " at 10", " at 10 pm", " at noon", " 22:00 +2", "T22:00 EST"} {
		if got, err := query.Parse("kiwi since:2026-12-28" + clock); err == nil || !strings.Contains(err.Error(), strings.TrimPrefix(clock, " at")) {
			t.Errorf("%q: got %+v and %v", clock, got, err)
		}
	}
	for _, words := range []string{"at home", "10 kiwis", "at", "10", "24hours"} {
		if got, err := query.Parse("since:2026-12-28 " + words); err != nil || got.Text != words {
			t.Errorf("%q: got %+v and %v", words, got, err)
		}
	}
}
