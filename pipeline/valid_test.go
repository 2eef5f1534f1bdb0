package pipeline_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
)

// wantRefusal runs a command that must exit 2 without paying.
func wantRefusal(r *apptest.Rig, saying string, args ...string) {
	r.T.Helper()
	before := r.API.Stats().Billed
	wantText(r, r.Must(pipeline.Invalid, args...).Err, saying)
	wantEqual(r, "requests of a refused run", r.API.Stats().Billed, before)
}

func TestAJobStaysValidOnceItsAgeHasPassedItsUntil(t *testing.T) {
	inWorld(t, sandbox.Config{}, func(r *apptest.Rig) {
		until := dateOf(1)
		job := func(prefix, more string) string {
			r.Write("team.txt", "demo_a\n"+more)
			return r.Write("job.yaml", fmt.Sprintf(`sources:
  - {name: %[1]stopic, kind: search, targets: [duckdb], since: 30d, until: %[2]s}
  - {name: %[1]styped, kind: search, targets: ["ducklake until:%[2]s"]}
  - {name: %[1]steam, kind: timeline, file: team.txt, since: 30d, until: %[2]s}
  - {name: %[1]slater, kind: mentions, sql: "SELECT 'demo_b' AS username", since: 30d, until: %[2]s}`, prefix, until))
		}
		first := r.Collect(pipeline.Paused, "run", job("", ""), "--max-requests", "16")
		time.Sleep(40 * oneDay)
		r.Must(pipeline.Done, "run", job("", ""), "--dry-run")
		later := r.Collect(pipeline.Done, "run", job("", ""))
		wantEqual(r, "since", timestamp(*later.Sources[0].Since), timestamp(*first.Sources[0].Since))
		wantEqual(r, "requests to repeat it", r.Collect(pipeline.Done, "run", job("", "")).Requests, 0)
		wantEqual(r, "requests under new names", r.Collect(pipeline.Done, "run", job("new-", "")).Requests, 0)

		// An account that joins the list late takes the source's range.
		wantEqual(r, "fetched", r.Collect(pipeline.Done, "run", job("", "demo_c")).Sources[2].Fetched, 1)
		wantEqual(r, "refetched", r.Collect(pipeline.Done, "run", job("", ""), "--only", "topic", "--refetch").Sources[0].Fetched, 1)
	})
}

func TestAnEmptyRangeIsAMistakeTheFirstTime(t *testing.T) {
	inWorld(t, sandbox.Config{}, func(r *apptest.Rig) {
		wantRefusal(r, "is empty", "pull", "timeline", "demo_a", "--since", "30d", "--until", dateOf(35))
		if _, err := os.Stat(r.Warehouse); err == nil {
			r.T.Error("the mistake made a warehouse")
		}
		r.Must(pipeline.Done, "pull", "timeline", "demo_a", "--since", "30d")
		r.Must(pipeline.Done, "pull", "search", "duckdb", "--since", "30d")
		time.Sleep(40 * oneDay)
		job := r.Write("job.yaml", `sources:
  - {kind: trends, targets: ["1"]}
  - {name: late, kind: timeline, sql: "SELECT 'demo_b' AS username"}`)
		for _, command := range [][]string{
			{"pull", "timeline", "demo_a", "demo_b"}, {"pull", "search", "ducklake"}, {"pull", "search", "ducklake", "--dry-run"},
			{"pull", "timeline", "--file", r.Write("list.txt", "demo_b")}, {"run", job},
		} {
			wantRefusal(r, "is empty", append(command, "--since", "30d", "--until", dateOf(35))...)
		}
		wantRefusal(r, "is empty", "pull", "search", "duckdb", "--since", "30d", "--until", dateOf(80))
	})
}

func longOR(word string) string {
	for i := range 12 {
		word += fmt.Sprintf(" OR %s%d", strings.Repeat("padding", 4), i)
	}
	return word
}

func TestALongORQueryStaysValidPastItsReach(t *testing.T) {
	inWorld(t, sandbox.Config{}, func(r *apptest.Rig) {
		since := dateOf(30)
		whole, paused := []string{"pull", "search", longOR("ducklake"), "--since", since}, []string{"pull", "search", longOR("duckdb"), "--since", since}
		r.Must(pipeline.Done, whole...)
		r.Must(pipeline.Paused, append(paused, "--max-requests", "3")...)
		time.Sleep(59 * oneDay)

		wantEqual(r, "notes on a covered range", strings.Contains(r.Must(pipeline.Done, append(whole, "--dry-run")...).Stdout, "90 days"), false)
		r.Must(pipeline.Done, whole...)
		wantText(r, r.Must(pipeline.Done, append(paused, "--dry-run")...).Stdout, "90 days")
		wantText(r, r.Collect(pipeline.Partial, paused...).Sources[0].Problems, "90 days")
		wantRefusal(r, "90 days", "pull", "search", longOR("novelty"), "--since", since)
	})
}

func TestSQLThatNamesNoSourceGetsAWarning(t *testing.T) {
	inWorld(t, sandbox.Config{}, func(r *apptest.Rig) {
		job := func(where string) string {
			return r.Write("job.yaml", `sources:
  - {name: topic, kind: search, targets: [ducklake], since: 1d}
  - {name: counts, kind: tweets, sql: "SELECT id FROM source_tweets t WHERE `+where+`"}`)
		}
		const warning = `no source "topik"; did you mean "topic"?`
		wantText(r, r.Must(pipeline.Done, "run", job("source = 'topik'"), "--dry-run").Stdout, warning)
		wantText(r, r.Collect(pipeline.Done, "run", job("source = 'topik'"), "--only", "counts").Warnings, warning)
		for _, where := range []string{"source = 'topik'", "'topik' = t.SOURCE", "source IN ('topic', 'topik')"} {
			wantText(r, r.Collect(pipeline.Done, "run", job(where)).Warnings, warning)
		}
		wantText(r, r.Collect(pipeline.Done, "pull", "tweets", "--sql", tweetsOfSource("topik")).Warnings, warning)

		for _, where := range []string{"source LIKE 'topik%'", "source ILIKE 'Topik%'", "source NOT LIKE 'topik%'", "source GLOB 'topik*'", "starts_with(source, 'topik')"} {
			wantText(r, r.Collect(pipeline.Done, "run", job(where)).Warnings, `did you mean "topic"?`)
		}

		for _, where := range []string{"source LIKE 'top%'", "source ILIKE 'TOP_C'", "source = 'topic' AND lang = 'topik'", "full_text = 'source = ''topik'''", "true -- source = 'topik'"} {
			wantEqual(r, "warnings of "+where, len(r.Collect(pipeline.Done, "run", job(where)).Warnings), 0)
		}
		own := "SELECT id FROM (VALUES (1, 'web')) own(id, source) WHERE source = 'app'"
		wantEqual(r, "warnings of another column", len(r.Collect(pipeline.Done, "pull", "tweets", "--sql", own).Warnings), 0)
	})
}
