package pipeline_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"testing"
	"time"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
)

func audited(r *apptest.Rig, want pipeline.Status, args ...string) (summary pipeline.AuditSummary) {
	r.T.Helper()
	succeed(r, json.Unmarshal([]byte(r.Must(want, append([]string{"audit", "--json"}, args...)...).Stdout), &summary))
	return summary
}

const coverageRows = "SELECT concat(endpoint, since, until) FROM etl.coverage ORDER BY 1"

// SORSA_TEST_AUDITS says in how many worlds. pipeline/audit tries the interval in many more.
func TestAnAuditMeasuresLoadsAndRecordsWhatWasDropped(t *testing.T) {
	worlds, _ := strconv.Atoi(cmp.Or(os.Getenv("SORSA_TEST_AUDITS"), "2"))
	for seed := range worlds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			config := sandbox.Config{Seed: uint64(seed), Topics: topicOf(4000), DropRate: 0.1, DropClump: 1 + 9*(seed%2)}
			inWorld(t, config, func(r *apptest.Rig) {
				r.Must(pipeline.Done, pullTopic...)
				r.API.SetDropRate(0)
				time.Sleep(time.Hour)
				const inCovered = "SELECT count(*) FROM source_tweets WHERE created_at < (SELECT max(until) FROM etl.coverage)"
				before, coverage := r.Int(inCovered), joined(r.Column(coverageRows))
				all := len(r.API.Search("topic", time.Time{}, time.Unix(r.Int("SELECT epoch(max(until))::BIGINT FROM etl.coverage"), 0)))

				run := audited(r, pipeline.Done)
				got, truth := run.Sources[0], 1-float64(before)/float64(all)
				if truth < got.MissedLow || truth > got.MissedHigh || got.MissedHigh-got.MissedLow > 0.1 {
					r.T.Errorf("%.4f is missing, and it found %+v", truth, got.Measure)
				}
				wantEqual(r, "stored, and requests", joined(got.Stored, run.Requests), joined(before, 100))
				wantAtMost(r, "missed, beside the tweets loaded", got.Missed, r.Int(inCovered)-before)
				wantEqual(r, "coverage", joined(r.Column(coverageRows)), coverage)
				wantEqual(r, "the record", r.Int("SELECT missed FROM etl.audits"), got.Missed)
				wantText(r, r.Must(pipeline.Done, "status").Stdout, "audited ")

				refetch := r.SummaryOf(r.RunExactly(r.T.Context(), append(got.Refetch.Arguments, "--json")...))
				wantLoaded(r, "search", searchable(r, "topic", time.Time{}))
				wantAtMost(r, "error of the refetch's cost", 5*max(refetch.Requests-got.Refetch.Requests, got.Refetch.Requests-refetch.Requests), refetch.Requests)
				r.Must(pipeline.Done, "verify")
			})
		})
	}
}

func TestAnAuditReadsEveryKindOfFeed(t *testing.T) {
	inWorld(t, sandbox.Config{ListTweets: 200}, func(r *apptest.Rig) {
		job := r.Write("job.yaml", fmt.Sprintf(`sources:
  - {name: topic, kind: search, targets: [duckdb, ducklake], since: 20d}
  - {name: all, kind: timeline, targets: [demo_a, demo_b], since: 20d}
  - {name: posts, kind: timeline, targets: [duckdb], since: 20d, no_replies: true}
  - {name: named, kind: mentions, targets: [duckdb], since: 20d}
  - {name: list, kind: list-tweets, targets: [%d], since: 5d}
  - {name: club, kind: community-tweets, targets: [%[2]d], since: 20d}
  - {name: found, kind: community-search, targets: [%[2]d], query: kiwi, since: 20d}
  - {name: people, kind: users, targets: [duckdb]}
`, sandbox.ListID, sandbox.CommunityID))
		r.Must(pipeline.Done, "run", job)
		time.Sleep(time.Hour)
		succeed(r, r.API.Delete(r.API.Search("ducklake", time.Time{}, time.Time{})[20].ID))
		// A tweet that is indexed late is missing from a range that is covered.
		late := time.Now().Add(-3 * oneDay)
		postTweet(r, sandbox.Draft{Author: "demo_c", Topic: "ducklake", At: late})
		postTweet(r, sandbox.Draft{Author: "demo_e", Topic: "kiwi", InCommunity: true, At: late.Add(-5 * oneDay)})
		postTweet(r, sandbox.Draft{Author: "demo_f", Mention: "duckdb", At: late.Add(-5 * oneDay)})
		postTweet(r, sandbox.Draft{Author: "demo_a", ReplyTo: r.API.Timeline("demo_c")[50].ID, At: late})
		postTweet(r, sandbox.Draft{Author: "duckdb", ReplyTo: r.API.Timeline("demo_c")[50].ID, At: late})

		got := make(map[string]string)
		for _, s := range audited(r, pipeline.Done, "--job", job, "--max-requests", "300").Sources {
			got[s.Name] = joined(s.Missed, s.Gone, s.Sampled == s.Stored && s.MissedLow == s.MissedHigh)
		}
		wantEqual(r, "missed, gone, and whether all was read", joined(got),
			"map[all:1 0 true club:0 0 false found:1 0 true list:1 0 true named:1 0 true posts:0 0 true topic:1 1 true]")
		again := r.Must(pipeline.Done, "audit", "--only", "topic").Stdout
		wantText(r, again, "topic (search): nothing was missing")
	})
}

func TestThePrintedRefetchReadsTheSameSourceAgain(t *testing.T) {
	for name, collect := range map[string]func(*apptest.Rig) []string{
		"a job": func(r *apptest.Rig) []string {
			return []string{"run", r.Write("job.yaml", "sources: [{name: it, kind: search, targets: [duckdb], since: 20d}]")}
		},
		"queries": func(*apptest.Rig) []string {
			return []string{"pull", "search", "duckdb", "ducklake", "--name", "it", "--since", "20d", "--until", "1d"}
		},
		"accounts": func(*apptest.Rig) []string {
			return []string{"pull", "mentions", "duckdb", "demo_a", sandbox.MissingHandle, "--name", "it", "--since", "25d"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, sandbox.Config{DropRate: 0.3}, func(r *apptest.Rig) {
				r.Run(collect(r)...)
				r.API.SetDropRate(0)
				time.Sleep(5 * oneDay)
				refetch := audited(r, pipeline.Done, "--max-requests", "4").Sources[0].Refetch
				if result := r.RunExactly(r.T.Context(), refetch.Arguments...); result.Status != pipeline.Done {
					r.T.Fatalf("%q: %+v", refetch.Arguments, result)
				}
				after := audited(r, pipeline.Done).Sources
				wantEqual(r, "sources, and what is missing", joined(len(after), after[0].MissedHigh), "1 0")
			})
		})
	}
}

func TestAnAuditKeepsToTheBudgetsAndGuessesNothing(t *testing.T) {
	inWorld(t, sandbox.Config{Topics: topicOf(600)}, func(r *apptest.Rig) {
		r.Must(pipeline.Invalid, "audit")
		r.Must(pipeline.Done, "pull", "users", "duckdb")
		r.Must(pipeline.Invalid, "audit")
		r.Must(pipeline.Done, "run", r.Write("job.yaml", "budget: {day: 50}\nsources: [{name: it, kind: search, targets: [topic]}]"))
		r.Must(pipeline.Invalid, "audit", "--only", "other")
		audited(r, pipeline.Done)
		wantEqual(r, "the day's requests", r.API.Stats().Billed, 50)
		wantEqual(r, "reason", audited(r, pipeline.Paused).Reason, pipeline.ReasonBudget)

		time.Sleep(oneDay)
		intercept(r, "/search-tweets", func(string) answer { return ok200(`{"tweets":[]}`) })
		wantText(r, r.Must(pipeline.Done, "audit").Stdout, "too little could be read")
	})
}
