package pipeline_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
)

func TestAListThatEndsFarShortIsReportedAndEndsNoSpells(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		walk := []string{"pull", "followers", "duckdb", "--refresh", "0"}
		r.Must(pipeline.Done, walk...)
		intercept(r, "/followers", func(cursor string) answer {
			if cursor != "" {
				return ok200(`{"users":[],"next_cursor":null}`)
			}
			return answer{}
		})
		for range 2 {
			time.Sleep(time.Hour)
			wantText(r, r.Collect(pipeline.Done, walk...).Sources[0].Problems, "short @duckdb the API gave 200 of the 1500")
		}
		wantEqual(r, "ended spells", r.Int("SELECT count(ended_at) FROM follows"), 0)
	})
}

func TestARefusedBatchMarksNothingUnavailable(t *testing.T) {
	for name, refusal := range map[string]answer{
		"a gateway's 404": {http.StatusNotFound, "<html>Not Found</html>"},
		"a gateway's 403": {http.StatusForbidden, "<html>Blocked</html>"},
		"the API's 403":   {http.StatusForbidden, `{"message":"not on your plan"}`},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, evenPages, func(r *apptest.Rig) {
				pull := []string{"pull", "tweets", decimal(r.API.PopularTweetID())}
				intercept(r, "/tweet-info-bulk", func(string) answer { return refusal })
				wantEqual(r, "failed targets", r.Collect(pipeline.Partial, pull...).Sources[0].Failed, 1)
				r.Handler = r.API
				wantEqual(r, "fetched targets", r.Collect(pipeline.Done, pull...).Sources[0].Fetched, 1)
			})
		})
	}
}

func TestTargetsThatTheBudgetReachesLateKeepTheFirstRunsSince(t *testing.T) {
	inWorld(t, sandbox.Config{Watchlist: 150, Without: sandbox.AllQuirks}, func(r *apptest.Rig) {
		var handles strings.Builder
		for n := 1; n <= 150; n++ {
			handles.WriteString(sandbox.WatchlistHandle(n) + "\n")
		}
		pull := []string{"pull", "timeline", "--since", "3d", "--file", r.Write("accounts.txt", handles.String())}
		first := r.Collect(pipeline.Paused, append(pull, "--max-requests", "5")...)
		time.Sleep(5 * oneDay)
		r.Must(pipeline.Done, pull...)
		wantEqual(r, "feeds that start where the first run did",
			r.Int("SELECT count(*) FROM etl.targets WHERE since = '"+timestamp(*first.Sources[0].Since)+"'"), 150)
	})
}

func TestAStretchThatAlwaysFailsDoesNotHoldUpNewTweets(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		first := r.Collect(pipeline.Done, "pull", "search", "duckdb", "--since", "1d")
		failsUntil := "until:" + first.Sources[0].Since.Format("2006-01-02_15:04:05")
		r.Handler = http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if strings.Contains(string(peekBody(request)), failsUntil) {
				http.Error(w, `{"message":"bad range"}`, http.StatusBadRequest)
				return
			}
			r.API.ServeHTTP(w, request)
		})
		time.Sleep(time.Hour)
		newest := postTweet(r, sandbox.Draft{Topic: "duckdb"})
		r.Must(pipeline.Partial, "pull", "search", "duckdb", "--since", "9d", "--max-requests", "3")
		wantLoaded(r, "search", []int64{newest.ID})
	})
}
