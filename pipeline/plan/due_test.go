package plan

import (
	"testing"
	"time"

	"sorsa-etl/extract"
	"sorsa-etl/internal/interval"
	"sorsa-etl/load/state"
)

var now = time.Date(2026, 10, 14, 12, 0, 0, 0, time.UTC)

func ago(d time.Duration) time.Time { return now.Add(-d) }

func policy(kind string, source Source) Policy {
	source.Kind = KindNamed(kind)
	return Policy{Source: &source, Now: now}
}

func TestDecideFromAListsEntry(t *testing.T) {
	for name, c := range map[string]struct {
		kind   string
		source Source
		latest state.Latest
		want   Outcome
	}{
		"never fetched":                 {"score", Source{}, state.Latest{}, Due},
		"younger than the refresh":      {"score", Source{}, state.Latest{FetchedAt: ago(6 * day)}, Fresh},
		"nine tenths of the refresh":    {"score", Source{}, state.Latest{FetchedAt: ago(week / 10 * 9)}, Due},
		"fetched only once":             {"tweets", Source{}, state.Latest{FetchedAt: ago(900 * day)}, Fresh},
		"a refetch":                     {"tweets", Source{Refetch: true}, state.Latest{FetchedAt: now}, Due},
		"fresh but unfinished":          {"followers", Source{}, state.Latest{FetchedAt: ago(day), Unfinished: true}, Due},
		"lately unavailable":            {"followers", Source{}, state.Latest{UnavailableAt: ago(day), Unfinished: true}, Unavailable},
		"unavailable long ago":          {"followers", Source{}, state.Latest{UnavailableAt: ago(week)}, Due},
		"a trusted handle":              {"score", Source{}, state.Latest{ByHandle: true, ResolvedAt: ago(time.Hour), FetchedAt: ago(day)}, Fresh},
		"a handle of yesterday":         {"score", Source{}, state.Latest{ByHandle: true, ResolvedAt: ago(day), FetchedAt: ago(day)}, Due},
		"a handle that meant nobody":    {"timeline", Source{}, state.Latest{ByHandle: true, Unresolved: true, UnavailableAt: ago(time.Hour)}, Unavailable},
		"one that did a day ago":        {"timeline", Source{}, state.Latest{ByHandle: true, Unresolved: true, UnavailableAt: ago(day)}, Due},
		"a feed before its state is in": {"timeline", Source{}, state.Latest{FetchedAt: now}, Due},
	} {
		p := policy(c.kind, c.source)
		if got := p.Decide(p.NewTarget(state.Entry{Latest: c.latest})); got != c.want {
			t.Errorf("%s: got outcome %d, want %d", name, got, c.want)
		}
	}
}

func coveredBy(since, until time.Time) map[string]interval.Set {
	return map[string]interval.Set{extract.UserTweets.Path: {interval.Between(since, until)}}
}

func TestDecideFromTheWholeState(t *testing.T) {
	var (
		yesterday = Source{Since: Moment{At: ago(2 * day)}, Until: Moment{At: ago(day)}}
		quiet     = Source{Since: Moment{At: ago(day)}, SkipQuiet: true}
		counted   = func(at time.Time) state.Fetch { return state.Fetch{FetchedAt: at, ItemCount: new(int64(7))} }
		hourly    = state.Known{Fetch: counted(ago(time.Hour)), Coverage: coveredBy(ago(day), ago(time.Hour+DefaultSettle))}
		cut       = extract.Position{Cursor: "c", StartedAt: ago(day), Items: 200, Stopped: extract.StoppedByLimit}
	)
	for name, c := range map[string]struct {
		kind   string
		source Source
		target Target
		want   Outcome
	}{
		"a covered range":             {"timeline", yesterday, Target{Known: state.Known{Coverage: coveredBy(ago(3*day), ago(day))}}, Fresh},
		"one second short":            {"timeline", yesterday, Target{Known: state.Known{Coverage: coveredBy(ago(3*day), ago(day+time.Second))}}, Due},
		"a count that stood still":    {"timeline", quiet, Target{Known: hourly, Account: extract.Account{ID: 1, Tweets: 7}}, Quiet},
		"a count that moved":          {"timeline", quiet, Target{Known: hourly, Account: extract.Account{ID: 1, Tweets: 8}}, Due},
		"as many replies":             {"replies", Source{}, Target{Known: state.Known{Fetch: counted(ago(day))}, Count: new(int64(7)), CountedAt: now}, Quiet},
		"a count as old as the fetch": {"replies", Source{}, Target{Known: state.Known{Fetch: counted(ago(day))}, Count: new(int64(7)), CountedAt: ago(day)}, Due},
		"more replies":                {"replies", Source{}, Target{Known: state.Known{Fetch: counted(ago(day))}, Count: new(int64(8)), CountedAt: now}, Due},
		"at its limit":                {"followers", Source{Limit: 200}, Target{Known: state.Known{Position: cut}}, Cut},
		"below a higher limit":        {"followers", Source{Limit: 201}, Target{Known: state.Known{Position: cut}}, Due},
	} {
		c.target.Complete = true
		if got := policy(c.kind, c.source).Decide(&c.target); got != c.want {
			t.Errorf("%s: got outcome %d, want %d", name, got, c.want)
		}
	}
}

func TestWindow(t *testing.T) {
	anchored := state.Known{Anchors: map[time.Duration]time.Time{week: ago(30 * day)}}
	for name, c := range map[string]struct {
		source Source
		target Target
		want   Window
	}{
		"the default":           {Source{}, Target{}, Window{Since: ago(week), Age: week}},
		"an age that was fixed": {Source{}, Target{Known: anchored}, Window{Since: ago(30 * day), Age: week}},
		"another age":           {Source{Since: Moment{Age: day}}, Target{Known: anchored}, Window{Since: ago(day), Age: day}},
		"a refetch":             {Source{Refetch: true}, Target{Known: anchored}, Window{Since: ago(week), Age: week}},
		"the tighter bounds": {Source{Since: Moment{At: ago(week)}, Until: Moment{At: ago(day)}}, Target{Given: "a since:2026-10-10 until:2026-10-14"},
			Window{Since: ago(4*day + halfDay), Until: ago(day)}},
	} {
		if got := policy("search", c.source).Window(&c.target); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestWalkSize(t *testing.T) {
	for name, c := range map[string]struct {
		kind   string
		source Source
		count  *int64
		want   Size
	}{
		"one answer":          {"score", Source{}, nil, exactly(1)},
		"an unknown list":     {"followers", Source{}, nil, oneOrMore()},
		"one under a limit":   {"followers", Source{Limit: 450}, nil, between(1, 3)},
		"a list with a count": {"followers", Source{}, new(int64(10_000)), between(50, 52)},
		"a new feed":          {"search", Source{}, nil, oneOrMore()},
	} {
		if got := policy(c.kind, c.source).WalkSize(&Target{Count: c.count}, Pace{}); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
