package pipeline_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
)

var manyKiwis = sandbox.Config{Without: sandbox.AllQuirks, Topics: []sandbox.Topic{{Word: "kiwi", Tweets: 800}}}

// longList has ids of which every tenth is missing, a repeat, a bad line, and enough
// remarks to be long.
func longList(r *apptest.Rig, ids int) (text string, existing []int64) {
	tweets := apptest.TweetIDs(r.API.Search("kiwi", time.Time{}, time.Time{}))
	var lines []string
	for i := range ids {
		id := int64(1000 + i)
		if i%10 != 0 {
			id = tweets[i]
			existing = append(existing, id)
		}
		lines = append(lines, decimal(id))
	}
	lines = slices.Insert(lines, 150, lines[1], "kiwi")
	return strings.Join(lines, "\n") + strings.Repeat("\n# "+strings.Repeat("-", 1000), 1100), existing
}

func TestALongListGoesOnAsIfItWereReadEachTime(t *testing.T) {
	inWorld(t, manyKiwis, func(r *apptest.Rig) {
		text, existing := longList(r, 700)
		list := []string{"pull", "tweets", "--name", "mine", "--file", r.Write("ids.txt", text)}
		const triedAndListed = `SELECT count(*) FROM etl.targets WHERE source = 'mine' AND listed
			AND target IN (SELECT target FROM etl.fetches UNION SELECT target FROM etl.unavailable)`
		// A dry run reads the file, and uses nothing that runs have kept.
		step := func(name string, flags ...string) pipeline.SourceSummary {
			r.T.Helper()
			time.Sleep(time.Hour)
			command := slices.Concat(list, flags, []string{"--json"})
			var estimate struct{ Sources []pipeline.SourceEstimate }
			succeed(r, json.Unmarshal([]byte(r.Run(append(command, "--dry-run")...).Stdout), &estimate))
			got := r.SummaryOf(r.Run(command...))
			source := got.Sources[0]
			wantEqual(r, name+": targets and due", joined(source.Targets, (source.Left+99)/100+got.Requests), joined(700, (estimate.Sources[0].Due+99)/100))
			if !slices.Contains(flags, "--refresh") {
				wantEqual(r, name+": stored targets", r.Int(triedAndListed), source.Fetched+source.Fresh+source.Unavailable)
			}
			return source
		}
		one := []string{"--max-requests", "1"}
		step("the first run", one...)
		r.Must(pipeline.Done, "pull", "tweets", decimal(existing[len(existing)-1]))
		step("after another source", one...)
		done := r.Column("SELECT target FROM etl.fetches ORDER BY fetched_at LIMIT 1")[0]
		r.Must(pipeline.Done, "pull", "tweets", done, "--refetch")
		step("after a refetch of what was done", one...)
		succeed(r, r.API.Delete(r.Int("SELECT "+done)))
		r.Run("pull", "tweets", done, "--refresh", "0")
		step("after what was done has gone", one...)
		r.Handler = http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if strings.HasSuffix(request.URL.Path, "/tweet-info-bulk") {
				http.Error(w, `{"message":"no"}`, http.StatusBadRequest)
			} else {
				r.API.ServeHTTP(w, request)
			}
		})
		wantEqual(r, "some failed", step("a run that fails", one...).Failed > 0, true)
		r.Handler = r.API
		step("the run after it", one...)
		r.Run("pull", "tweets", done, "--name", "mine")
		step("after another list of its name")
		all := step("nothing to do")
		wantEqual(r, "fresh and unavailable", joined(all.Fresh, all.Unavailable), "629 71")
		r.WantIDs("SELECT id FROM source_tweets WHERE source = 'mine'", existing)
		wantEqual(r, "the oldest are fetched", step("with a refresh", "--refresh", "7h", "--max-requests", "1").Fetched > 0, true)
		step("a refetch", "--refetch", "--max-requests", "2")
		wantEqual(r, "left", step("its end", "--refetch").Left, 0)
	})
}

func TestALongListIsReadAgainOnlyIfItHasChanged(t *testing.T) {
	inWorld(t, manyKiwis, func(r *apptest.Rig) {
		text, existing := longList(r, 250)
		file := r.Write("ids.txt", text)
		pull := func() (pipeline.SourceSummary, os.FileInfo) {
			summary := r.Collect(pipeline.Partial, "pull", "tweets", "--file", file, "--name", "mine")
			wantText(r, summary.Sources[0].Problems, "line 152")
			copies, _ := filepath.Glob(filepath.Join(r.Warehouse, ".lists", "*", "*.parquet"))
			wantEqual(r, "copies", len(copies), 1)
			info, err := os.Stat(strings.Join(copies, ""))
			succeed(r, err)
			return summary.Sources[0], info
		}
		_, first := pull()
		again, second := pull()
		wantEqual(r, "targets, fresh and the same copy", joined(again.Targets, again.Fresh, first.ModTime().Equal(second.ModTime())), "250 225 true")

		// Neither its size nor its time shows this change.
		before, err := os.Stat(file)
		other := r.API.PopularTweetID()
		r.Write("ids.txt", strings.Replace(text, decimal(existing[7]), decimal(other), 1))
		succeed(r, err, os.Chtimes(file, before.ModTime(), before.ModTime()))
		changed, _ := pull()
		wantEqual(r, "fetched and fresh", joined(changed.Fetched, changed.Fresh), "1 224")
		r.WantIDs("SELECT target FROM etl.targets WHERE NOT listed", existing[7:8])

		r.Write("ids.txt", "demo_a\n"+text[strings.Index(text, "\n#"):])
		wantEqual(r, "handles", r.Collect(pipeline.Done, "pull", "users", "--file", file).Sources[0].Fetched, 1)
	})
}

func TestEachIDOfALongListIsAskedForOnce(t *testing.T) {
	const ids, first = 120_000, 1_000_000_000
	inWorld(t, sandbox.Config{}, func(r *apptest.Rig) {
		var text strings.Builder
		// Each id comes once or twice, and none in order.
		for i := range int64(ids + 500) {
			text.WriteString(decimal(first+i*7919%ids) + "\n")
		}
		intercept(r, "/tweet-info-bulk", func(string) answer { return ok200(`{"tweets":[{"id":"7","full_text":"a"}]}`) })
		r.Run("pull", "tweets", decimal(first+7919*5), decimal(first+7919*30_000%ids))
		pull := []string{"pull", "tweets", "--file", r.Write("ids.txt", text.String()), "--rate", "1000", "--max-requests"}
		r.Must(pipeline.Paused, append(pull, "250")...)
		r.Must(pipeline.Paused, append(pull, "1")...)
		last := r.Collect(pipeline.Partial, append(pull, "2000")...)
		wantEqual(r, "targets and requests", joined(last.Sources[0].Targets, last.Requests), joined(ids, ids/100-251))
		wantEqual(r, "tried", r.Int("SELECT count(*) FROM etl.unavailable"), ids)
	})
}
