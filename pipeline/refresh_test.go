package pipeline_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
)

const endedFollows = "SELECT follower_id FROM follows WHERE ended_at IS NOT NULL"

func TestFollowsEndAndReturn(t *testing.T) {
	inWorld(t, sandbox.Config{}, func(r *apptest.Rig) {
		weekly := func(want pipeline.Status, flags ...string) {
			time.Sleep(7 * oneDay)
			r.Must(want, append([]string{"pull", "followers", "demo_a"}, flags...)...)
		}
		weekly(pipeline.Done)
		leaver := r.API.Followers("demo_a")[3]
		newcomer, err := r.API.AddAccount("newcomer")
		succeed(r, err, r.API.Unfollow(leaver.Username, "demo_a"), r.API.Follow("newcomer", "demo_a"))
		weekly(pipeline.Paused, "--max-requests", "2")
		r.WantIDs(endedFollows, nil)
		r.Must(pipeline.Done, "pull", "followers", "demo_a")
		r.WantIDs(endedFollows, []int64{leaver.ID})

		succeed(r, r.API.Follow(leaver.Username, "demo_a"))
		weekly(pipeline.Done)
		wantEqual(r, "spells of the one who returned", r.Int(fmt.Sprint("SELECT count(*) FROM follows WHERE follower_id = ", leaver.ID)), 2)
		wantEqual(r, "changes", joined(r.Column("SELECT change || ' ' || other_id FROM follow_changes ORDER BY observed_at, change")),
			fmt.Sprintf("[gain %d loss %d gain %[2]d]", newcomer.ID, leaver.ID))
		wantEqual(r, "changes by day", joined(r.Column("SELECT concat(sum(gains), ' ', sum(losses)) FROM follow_changes_daily")), "[2 1]")
	})
}

func TestADroppedFollowerIsNoUnfollow(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		// The profile's count stays at eight, whatever the list shows.
		walkShows := func(ids ...int64) {
			users := texts(ids, func(id int64) string { return fmt.Sprintf(`{"id":"%d","username":"u%[1]d"}`, id) })
			intercept(r, "/followers", func(string) answer { return ok200(`{"users":[` + strings.Join(users, ",") + `]}`) })
			time.Sleep(time.Hour)
			r.Must(pipeline.Done, "pull", "followers", "demo_f", "--refresh", "0")
		}
		walkShows(idRange(1, 8)...)
		walkShows(idRange(3, 8)...)
		r.WantIDs(endedFollows, nil)
		walkShows(idRange(2, 7)...)
		r.WantIDs(endedFollows, []int64{1})
	})
}

func TestRepliesAreRefreshedOnlyAsFarAsTheyMoved(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		tweet := r.API.PopularTweetID()
		job := r.Write("job.yaml", fmt.Sprintf(`sources:
  - {name: counts, kind: tweets, targets: ["%d"], refresh: 0}
  - {name: talk, kind: replies, sql: "SELECT id FROM source_tweets WHERE source = 'counts'"}`, tweet))
		after := func(wait time.Duration) string {
			time.Sleep(wait)
			s := r.Collect(pipeline.Done, "run", job).Sources[1]
			return fmt.Sprintf("%d requests, %d fresh, %d quiet", s.Requests, s.Fresh, s.Quiet)
		}
		after(0)
		wantEqual(r, "with the same count", after(13*time.Hour), "0 requests, 0 fresh, 1 quiet")
		for range 25 {
			time.Sleep(time.Second)
			postTweet(r, sandbox.Draft{ReplyTo: tweet})
		}
		wantEqual(r, "with 25 more", after(time.Hour), "2 requests, 0 fresh, 0 quiet")
		r.WantIDs(returnedBy("replies"), apptest.TweetIDs(r.API.Replies(tweet)))
		postTweet(r, sandbox.Draft{ReplyTo: tweet})
		wantEqual(r, "too soon", after(time.Hour), "0 requests, 1 fresh, 0 quiet")
	})
}

func TestRefreshTakesTheNeverFetchedAndThenTheOldest(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		a, b, c := accountID(r, "demo_a"), accountID(r, "demo_b"), accountID(r, "demo_c")
		about := func(want pipeline.Status, args ...string) int64 {
			return r.Collect(want, append([]string{"pull", "about"}, args...)...).Requests
		}
		about(pipeline.Done, b)
		time.Sleep(time.Hour)
		about(pipeline.Done, a)
		time.Sleep(6 * oneDay)
		wantEqual(r, "requests after six days", about(pipeline.Done, a, b), 0)
		time.Sleep(20 * time.Hour)
		wantEqual(r, "requests with refresh never", about(pipeline.Done, a, b, "--refresh", "never"), 0)
		about(pipeline.Paused, a, b, c, "--max-requests", "2")
		latest := r.Column("SELECT user_id FROM user_about ORDER BY observed_at DESC LIMIT 2")
		wantEqual(r, "fetched", joined(slices.Sorted(slices.Values(latest))), joined(slices.Sorted(slices.Values([]string{b, c}))))
		wantEqual(r, "requests of a refetch", about(pipeline.Done, b, c, "--refetch"), 2)
	})
}

const launchJob = `warehouse: ./warehouse
budget: {run: 2000, month: 90000}
sources:
  - {name: launch, kind: search, targets: ["duckdb OR ducklake"], since: 30d}
  - {name: team, kind: timeline, file: accounts.csv, column: handle}
  - {name: audience, kind: followers, targets: ["@duckdb"], refresh: 7d}
  - name: engagement
    kind: tweets
    refresh: 6h
    sql: SELECT id FROM source_tweets WHERE source = 'launch' AND created_at > now() - INTERVAL 3 DAY
  - name: discussion
    kind: replies
    sql: |
      SELECT id FROM source_tweets
      WHERE source = 'launch' AND reply_count >= 10 AND created_at > now() - INTERVAL 3 DAY
`

func TestAJobFeedsItsLaterSourcesAndIsCheapToRepeat(t *testing.T) {
	t.Parallel()
	config := sandbox.Realistic()
	config.Without = sandbox.UnevenPages // the second run's requests are counted exactly
	apptest.SimulateToday(t, config, func(r *apptest.Rig) {
		r.Write("accounts.csv", "name,handle\nAda,@demo_a\nBo,demo_b\nCy,https://x.com/demo_c\n")
		job := r.Write("job.yaml", launchJob)
		first := r.SummaryOf(r.RunExactly(r.T.Context(), "run", job, "--json"))
		wantEqual(r, "status", first.Status, pipeline.Done)

		var replies []int64
		for _, tweet := range r.API.Search("duckdb OR ducklake", r.API.Now().Add(-3*oneDay), time.Time{}) {
			if tweet.Replies >= 10 {
				replies = append(replies, apptest.TweetIDs(r.API.Replies(tweet.ID))...)
			}
		}
		wantLoaded(r, "replies", replies)
		wantLoaded(r, "tweets", searchable(r, "duckdb OR ducklake", r.API.Now().Add(-71*time.Hour)))
		r.WantIDs("SELECT id FROM source_tweets WHERE source = 'launch'", searchable(r, "duckdb OR ducklake", time.Time{}))

		second := r.Collect(pipeline.Done, "run", job).Sources
		wantAtMost(r, "the search's newest page", second[0].Requests, 1)
		wantEqual(r, "requests of the other sources", joined(texts(second[1:], func(s pipeline.SourceSummary) string { return decimal(s.Requests) })), "[3 0 0 0]")
	})
}

func TestAQueryIsCheckedFirstAndRunLast(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		job := func(query string) string {
			return r.Write("job.yaml", "sources:\n  - {name: a, kind: followers, targets: [demo_a]}\n  - {name: b, kind: users, sql: "+query+"}")
		}
		r.Must(pipeline.Invalid, "run", job("SELECT nothing FROM follows"))
		wantEqual(r, "requests", r.API.Stats().Requests, 0)
		waiting := r.Collect(pipeline.Paused, "run", job("SELECT follower_id FROM follows"), "--max-requests", "2").Sources[1]
		wantEqual(r, "behind a paused source", joined(waiting.Status, waiting.Targets), "paused 0")
		wantEqual(r, "targets", r.Collect(pipeline.Done, "run", job("SELECT follower_id FROM follows")).Sources[1].Fetched, 450)
	})
}
