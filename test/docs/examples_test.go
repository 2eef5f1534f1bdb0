package docs_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
)

const day = 24 * time.Hour

// copyExample puts a file of examples/ in the rig's folder. The sandbox's tweet
// ids depend on its clock, so these take the place of the invented ones, in order.
func copyExample(r *apptest.Rig, name string, tweetIDs ...int64) string {
	text := read(filepath.Join("examples", name))
	for i, id := range tweetIDs {
		text = strings.ReplaceAll(text, fmt.Sprint(1900000000000000001+int64(i)), fmt.Sprint(id))
	}
	return r.Write(name, text)
}

// suggestedQueries returns the SQL of the commands in an example's comments.
func suggestedQueries(name string) (queries []string) {
	for _, line := range captures(regexp.MustCompile(`(?m)^# +(sorsa-etl sql .*)`), read(filepath.Join("examples", name))) {
		queries = append(queries, invocations(line)[0][1])
	}
	return queries
}

func idsOf(tweets []sandbox.Tweet) (ids []int64) {
	for _, tweet := range tweets {
		ids = append(ids, tweet.ID)
	}
	return ids
}

func wantSame[T int64 | string](r *apptest.Rig, what string, got, want []T) {
	r.T.Helper()
	slices.Sort(got)
	slices.Sort(want)
	if want = slices.Compact(want); len(want) == 0 || !slices.Equal(got, want) {
		r.T.Errorf("%s:\n got %v\nwant %v, which must not be empty", what, got, want)
	}
}

func tweetsOf(r *apptest.Rig, source string, since time.Time) []int64 {
	return r.Ints(fmt.Sprintf("SELECT id FROM source_tweets WHERE source = '%s' AND epoch(created_at) >= %d", source, since.Unix()))
}

func TestBrandExample(t *testing.T) {
	apptest.SimulateToday(t, sandbox.Config{}, func(r *apptest.Rig) {
		job, now := copyExample(r, "brand.yaml"), time.Now()
		first := r.Collect(pipeline.Done, "run", job)

		found := func(age time.Duration) (topic, mentions []sandbox.Tweet) {
			return r.API.Search("duckdb OR ducklake", now.Add(-age), time.Time{}), r.API.Mentions("duckdb", now.Add(-age), time.Time{})
		}
		topic, mentions := found(14 * day)
		wantSame(r, "topic", tweetsOf(r, "topic", now.Add(-14*day)), idsOf(topic))
		wantSame(r, "mentions", tweetsOf(r, "mentions", now.Add(-14*day)), idsOf(mentions))

		// DuckDB's now() is the real clock, so the edge of the three days is left alone.
		const recently = 3*day - time.Hour
		recent := slices.Concat(found(recently))
		wantSame(r, "engagement", tweetsOf(r, "engagement", now.Add(-recently)), idsOf(recent))
		var replies []int64
		for _, tweet := range recent {
			if tweet.Replies >= 10 {
				replies = append(replies, idsOf(r.API.Replies(tweet.ID))...)
			}
		}
		wantSame(r, "discussion", tweetsOf(r, "discussion", now.Add(-recently)), replies)
		if voices := first.Sources[4]; voices.Targets != 10 || voices.Fetched == 0 || r.Int("SELECT count(*) FROM scores") != voices.Fetched {
			r.T.Errorf("voices: %+v, want a score for each of 10 authors that has one", voices)
		}

		for _, source := range r.Collect(pipeline.Done, "run", job).Sources[2:] {
			if source.Requests != 0 {
				r.T.Errorf("a second run spent %d requests on %s", source.Requests, source.Name)
			}
		}
	})
}

func TestResearchExample(t *testing.T) {
	apptest.Simulate(t, sandbox.Config{}, func(r *apptest.Rig) {
		parent, reply, deleted := r.API.PopularTweetID(), r.API.Replies(r.API.PopularTweetID())[0].ID, r.API.Timeline("demo_b")[3].ID
		public := []int64{reply, r.API.Search("duckdb", time.Time{}, time.Time{})[0].ID, r.API.ArticleID()}
		if err := r.API.Delete(deleted); err != nil {
			r.T.Fatal(err)
		}
		copyExample(r, "tweet-ids.txt", append(public, deleted)...)
		job, queries := copyExample(r, "research.yaml"), suggestedQueries("research.yaml")

		if first := r.Collect(pipeline.Done, "run", job); first.Requests != 2 {
			r.T.Errorf("spent %d requests, want one for each source", first.Requests)
		}
		wantSame(r, "the export", r.Ints(queries[0]), public)
		wantSame(r, "no longer public", r.Ints(queries[1]), []int64{deleted})
		if parents := tweetsOf(r, "parents", time.Time{}); !slices.Contains(parents, parent) {
			r.T.Errorf("parents: got %v, want %d among them", parents, parent)
		}
		if again := r.Collect(pipeline.Done, "run", job); again.Requests != 0 {
			r.T.Errorf("a second run spent %d requests", again.Requests)
		}
	})
}

func TestWatchlistExample(t *testing.T) {
	apptest.Simulate(t, sandbox.Config{}, func(r *apptest.Rig) {
		copyExample(r, "watchlist.csv")
		job := copyExample(r, "watchlist.yaml")
		r.Must(pipeline.Done, "run", job)
		var follows []string
		for _, handle := range []string{"demo_a", "demo_b", "demo_c", "demo_d"} {
			for _, follower := range r.API.Followers(handle) {
				follows = append(follows, fmt.Sprint(follower.ID, " ", handle))
			}
		}
		wantSame(r, "audience", r.Column("SELECT follower_id || ' ' || username FROM follows JOIN users ON id = followed_id"), follows)

		time.Sleep(time.Hour)
		posted := must(r.API.Post(sandbox.Draft{Author: "demo_b", At: time.Now().Add(-time.Minute)}))
		hourly := r.Collect(pipeline.Done, "run", job)
		if posts, audience := hourly.Sources[0], hourly.Sources[1]; posts.Fetched != 1 || posts.Quiet != 3 || audience.Fresh != 4 || hourly.Requests > 3 {
			r.T.Errorf("an hour later: %+v, want only demo_b's newest page to be read", hourly)
		}
		wantSame(r, "new posts", tweetsOf(r, "posts", posted.CreatedAt), []int64{posted.ID})

		time.Sleep(7 * day)
		leaver := r.API.Followers("demo_c")[0].Username
		if err := errors.Join(r.API.Unfollow(leaver, "demo_c"), r.API.Follow("demo_e", "demo_d")); err != nil {
			r.T.Fatal(err)
		}
		r.Must(pipeline.Done, "run", job)
		wantSame(r, "a week later", r.Column("SELECT concat_ws(' ', username, change, other_username) FROM follow_changes"),
			[]string{"demo_c loss " + leaver, "demo_d gain demo_e"})
	})
}

func TestGiveawayExample(t *testing.T) {
	apptest.Simulate(t, sandbox.Config{}, func(r *apptest.Rig) {
		prize := must(r.API.Post(sandbox.Draft{Author: sandbox.StarHandle, At: time.Now().Add(-time.Hour)})).ID
		for handle, did := range map[string]struct{ reply, follow, retweet bool }{
			"demo_a": {true, true, true},
			"demo_b": {false, true, true},
			"demo_c": {true, false, true},
			"demo_d": {true, true, false},
			"demo_e": {true, true, true},
		} {
			if did.reply {
				must(r.API.Post(sandbox.Draft{Author: handle, ReplyTo: prize}))
			}
			if did.retweet {
				must(r.API.Post(sandbox.Draft{Author: handle, RetweetOf: prize}))
			}
			if did.follow {
				if err := r.API.Follow(handle, sandbox.StarHandle); err != nil {
					r.T.Fatal(err)
				}
			}
		}
		summary := r.Collect(pipeline.Done, "run", copyExample(r, "giveaway.yaml", prize))
		wantSame(r, "those who met every rule", r.Column(suggestedQueries("giveaway.yaml")[0]), []string{"demo_a", "demo_e"})
		if following, retweeted := summary.Sources[1].Targets, summary.Sources[2].Targets; following != 4 || retweeted != 3 {
			r.T.Errorf("checked %d entrants and then %d followers, want 4 and 3", following, retweeted)
		}
	})
}
