package commands_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
	"sorsa-etl/schemas"
)

func TestViewsOfTweetsAndAccounts(t *testing.T) {
	ann, bob := `"user":`+profile(1, "Ann", 10, ""), `"user":`+profile(2, "Bob", 20, "")
	original := func(likes int) string {
		return post(11, "#One #two $CASH @bob @BOB https://example.com", ann, fmt.Sprintf(`"created_at":"2026-05-31 18:00:00","likes_count":%d`, likes))
	}
	answers := map[string][]string{
		"SELECT source, id FROM source_tweets": {"import 11", "import 12", "import 13", "import 14", "import 15"},
		"SELECT type, link, left(full_text, 4) FROM tweet_details": {
			"tweet https://x.com/Ann/status/11 #One", "retweet https://x.com/Rob/status/12 #One", "reply https://x.com/Rob/status/13 @ann",
			"quote https://x.com/Rob/status/14 look", "tweet https://x.com/i/web/status/15 lone",
		},
		"SELECT tweet_id, type, hashtag FROM tweet_hashtags":    {"11 tweet One", "11 tweet two", "12 retweet One", "12 retweet two"},
		"SELECT tweet_id, user_id, cashtag FROM tweet_cashtags": {"11 1 CASH", "12 2 CASH"},
		"SELECT tweet_id, username FROM tweet_mentions":         {"11 bob", "11 BOB", "12 bob", "12 BOB", "13 ann", "13 stranger"},
		"SELECT tweet_id, url FROM tweet_urls":                  {"11 https://example.com", "12 https://example.com"},
		"SELECT type, tweet_id, from_username, to_user_id, lower(to_username) FROM interactions": {
			"mention 11 Ann 2 rob", "retweet 12 Rob 1 ann", "reply 13 Rob 1 ann", "mention 13 Rob NULL stranger", "quote 14 Rob 1 ann",
		},
		"SELECT username, day(observed_at), followers_count, followers_gained FROM follower_counts": {"Ann 1 10 NULL", "Rob 1 20 NULL", "Rob 2 23 3", "Rob 3 21 -2"},
		"SELECT username, age_hours, likes_count FROM tweet_engagement WHERE tweet_id = 11":         {"Ann 6.0 1", "Ann 30.0 4"},
		"SELECT user_id, day(observed_at), old_username, new_username FROM handle_changes":          {"2 3 BOB Rob"},
	}
	simulate(t, func(r *apptest.Rig) {
		importOn(r, 1, original(1), post(12, "RT @Ann: #On…", bob, `"retweeted_status":`+original(1)),
			post(13, "@ann and @stranger", bob, `"is_reply":true,"in_reply_to_username":"Ann"`),
			post(14, "look", bob, `"is_quote_status":true,"quoted_status":`+original(1)), post(15, "lonely"))
		importOn(r, 2, original(4), profile(2, "BOB", 23, ""))
		importOn(r, 3, original(4), profile(2, "Rob", 21, ""))
		for query, want := range answers {
			expectRows(r, query, want...)
		}
		expectRows(r, "SELECT table_name, column_name FROM duckdb_columns() JOIN (SELECT table_oid FROM duckdb_tables()) USING (table_oid)"+
			" WHERE database_name = 'sorsa' AND coalesce(comment, '') = ''")
		expectRows(r, "SELECT table_name FROM duckdb_tables() WHERE database_name = 'sorsa' AND coalesce(comment, '') = ''")
		expectRows(r, "SELECT count(*), count(nullif(comment, '')) FROM duckdb_views() WHERE database_name = 'sorsa' AND NOT internal",
			fmt.Sprint(len(schemas.Views), len(schemas.Views)))

		if err := os.Remove(filepath.Join(r.Warehouse, "sorsa.duckdb")); err != nil {
			r.T.Fatal(err)
		}
		const overParquet = "SELECT tweet_id, type, hashtag FROM tweet_hashtags"
		expectRows(r, overParquet, answers[overParquet]...)
	})
}

func TestViewsOfFollowerChanges(t *testing.T) {
	t.Parallel()
	apptest.Simulate(t, sandbox.Config{Accounts: []sandbox.Account{{Handle: "watched", Followers: 30}}}, func(r *apptest.Rig) {
		must := func(err error) {
			if err != nil {
				r.T.Fatal(err)
			}
		}
		must(r.API.Follow("demo_a", "watched"))
		r.Must(pipeline.Done, "pull", "followers", "watched")
		expectRows(r, "FROM follow_changes")

		time.Sleep(8 * 24 * time.Hour)
		must(r.API.Unfollow("demo_a", "watched"))
		must(r.API.Follow("demo_b", "watched"))
		must(r.API.Follow("demo_c", "watched"))
		r.Must(pipeline.Done, "pull", "followers", "watched")
		expectRows(r, "SELECT lower(username), list, change, lower(other_username) FROM follow_changes",
			"watched followers loss demo_a", "watched followers gain demo_b", "watched followers gain demo_c")
		expectRows(r, "SELECT day, gains, losses, net FROM follow_changes_daily", time.Now().UTC().Format(time.DateOnly)+" 2 1 1")
	})
}
