package commands_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
)

// answer makes the API give one body on a path.
func answer(r *apptest.Rig, path, body string) {
	next := r.Handler
	r.Handler = http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if strings.HasSuffix(request.URL.Path, path) {
			_, _ = w.Write([]byte(body))
		} else {
			next.ServeHTTP(w, request)
		}
	})
}

func TestInteractionsPointAtWhoHeldTheHandle(t *testing.T) {
	on := func(day int) string { return fmt.Sprintf(`"created_at":"2026-06-%02d"`, day) }
	replyTo := func(id int) string {
		return fmt.Sprintf(`"in_reply_to_tweet_id":"%d","in_reply_to_username":"pond"`, id)
	}
	simulate(t, func(r *apptest.Rig) {
		importOn(r, 2, post(1, "first", on(1), `"user":`+profile(101, "pond", 1, "")), profile(303, "reed", 1, ""))
		importOn(r, 12, profile(101, "lake", 1, ""), profile(202, "Pond", 1, ""), profile(303, "rush", 1, ""))
		importOn(r, 14, profile(202, "Pond", 1, ""))
		importOn(r, 24, profile(101, "pond", 1, ""),
			post(2, "@pond late", on(13), replyTo(1)), post(3, "@pond early", on(3), replyTo(99)), post(4, "@pond late", on(13), replyTo(99)),
			post(5, "hi @POND @reed", on(1)), post(6, "hi @pond", on(11)), post(7, "hi @pond", on(18)), post(8, "hi @pond", on(22)),
			post(9, "no handle", on(13), `"in_reply_to_tweet_id":"1"`), post(10, "hi @pond, at no known time"))
		expectRows(r, "SELECT tweet_id, type, to_user_id FROM interactions",
			"2 reply 101", "3 reply 101", "4 reply 202", "5 mention 101", "5 mention 303", "6 mention 202", "7 mention 202", "8 mention 101",
			"9 reply 101", "10 mention 101")
	})
}

func TestTheWholeTextIsKeptWhicheverCameFirst(t *testing.T) {
	const text = "Frogs at the pond #spring with @ann and #harvest"
	whole := func(id int) string { return post(id, text, `"lang":"fi","entities":[{"type":"photo"}]`) }
	lesser := []string{
		"This Tweet from @bob has been withheld in Mockland based on local law(s). Learn more.",
		"@bob's account has been withheld in Mockland, Stubistan in response to a legal demand. Learn more.",
		"Frogs at the pond #spring with @ann and #harves…",
		"Frogs at the pond... ",
		"Frogs at the pond #spring… https://x.com/i/web/status/1234567890123456789",
		"Frogs at the pond",
	}
	simulate(t, func(r *apptest.Rig) {
		// Each pair of days is when the whole copy and the lesser one were seen.
		id := 0
		var first, second [3][]string
		for _, days := range [][2]int{{1, 2}, {2, 1}, {1, 1}, {undated, 1}, {1, undated}, {undated, undated}} {
			for _, other := range lesser {
				id += 2
				less := func(id int) string { return post(id, other, `"lang":"en","entities":[]`) }
				first[days[0]], second[days[1]] = append(first[days[0]], whole(id)), append(second[days[1]], less(id))
				first[days[1]], second[days[0]] = append(first[days[1]], less(id+1)), append(second[days[0]], whole(id+1))
			}
		}
		for _, files := range [][3][]string{first, second} {
			for day, lines := range files {
				importOn(r, day, lines...)
			}
		}
		expectRows(r, "SELECT count(*), full_text, lang, hashtags, mentions, len(media) FROM tweets GROUP BY ALL",
			fmt.Sprint(id, " ", text, " fi [spring, harvest] [ann] 1"))

		importOn(r, 3, post(2, "Something else altogether, and longer than what it was at first"), post(900, lesser[0], `"entities":[]`))
		expectRows(r, "SELECT left(full_text, 10), mentions, len(media) FROM tweets WHERE id IN (2, 900)", "Frogs at t [ann] 1", "This Tweet [] NULL")
	})
}

func TestAStubChangesNothing(t *testing.T) {
	const id = 2061379204918231047
	stub := func(id int) string {
		return post(id, "", `"created_at":"","lang":"","likes_count":0,"retweet_count":0,"quote_count":0,"bookmark_count":0,"is_reply":false,"entities":[]`,
			`"user":{"id":"1","username":"","description":"","followers_count":0,"favourites_count":0,"verified":false}`)
	}
	liked := post(id, "whole", `"created_at":"2026-05-01","likes_count":40,"retweet_count":2,"is_reply":true,"entities":[],"user":`+profile(1, "ann", 5, "bio"))
	quote := func(of int) string { return post(of+1, "look", `"quoted_status":`+stub(of)) }
	const tweet = "SELECT likes_count, retweet_count, is_reply, day(t.created_at), followers_count, description FROM tweets t JOIN users u ON u.id = user_id WHERE full_text = 'whole'"
	simulate(t, func(r *apptest.Rig) {
		importOn(r, 1, liked)
		importOn(r, 2, quote(id), stub(id), quote(7))
		expectRows(r, tweet, "40 2 true 1 5 bio")
		expectRows(r, "SELECT likes_count, is_reply, day(last_seen_at) FROM tweets WHERE user_id = 1", "40 true 1", "NULL NULL NULL")
		expectRows(r, fmt.Sprint("SELECT likes_count FROM tweet_history WHERE tweet_id = ", id), "40")
		r.Must(pipeline.Done, "verify")

		r.Warehouse = r.T.TempDir()
		importOn(r, undated, liked, quote(id))
		expectRows(r, tweet, "40 2 true 1 5 bio")
	})
}

func TestARetweetHasNoCutEntity(t *testing.T) {
	retweet := func(id int, cut, original string) string {
		return post(id, "RT @ann: #a "+cut, `"retweeted_status":`+post(100+id, "#a "+original))
	}
	simulate(t, func(r *apptest.Rig) {
		importOn(r, 1, retweet(1, "#harv…", "#harvest"), retweet(2, "@dem…", "@demo_b"), retweet(3, "$AB...", "$ABC"),
			retweet(4, "https://example.com/ab…", "https://example.com/abc"), retweet(5, "https://example.co.u…", "https://example.co.uk"),
			retweet(6, "https://example.com/a_(b…", "https://example.com/a_(bc)"), retweet(7, "#b、#池…", "#b、#池沼"),
			retweet(8, "#whole…", "#whole and more"), retweet(9, "#wait…", "#wait…"), post(10, "so #slow…"))
		expectRows(r, "SELECT id, hashtags || cashtags || mentions || urls FROM tweets WHERE id < 100",
			"1 [a, ann]", "2 [a, ann]", "3 [a, ann]", "4 [a, ann]", "5 [a, ann]", "6 [a, ann]", "7 [a, b, ann]",
			"8 [a, whole, ann]", "9 [a, wait, ann]", "10 [slow]")
	})
}

func TestNullInAFullProfileErases(t *testing.T) {
	account := func(id int, value, more string) string {
		return fmt.Sprintf(`{"id":"%d","username":"a","description":%[2]s,"location":%[2]s,"profile_background_image_url":%[2]s%s}`, id, value, more)
	}
	const full = `,"created_at":"2020-01-02","favourites_count":0`
	simulate(t, func(r *apptest.Rig) {
		importOn(r, 1, account(1, `"x"`, full), account(2, `"x"`, full), account(3, `"x"`, full), account(4, `"x"`, full))
		importOn(r, 2, account(1, "null", full), account(2, "null", ""), `{"id":"3","username":"a"`+full+`}`,
			profile(4, "a", 0, "@a's account has been withheld in Mockland in response to a legal demand."))
		expectRows(r, "SELECT id, description, location, profile_background_image_url FROM users", "1 NULL NULL NULL", "2 x x x", "3 x x x", "4 x x x")
		expectRows(r, "SELECT day(observed_at), location FROM user_history WHERE user_id = 1", "1 x", "2 NULL")
	})
}

func TestTheVendorsIndexOnlyFillsBlanks(t *testing.T) {
	simulate(t, func(r *apptest.Rig) {
		importOn(r, 1, profile(1, "now", 9, ""), `{"id":"2","username":"member"}`)
		stale := `{"users":[` + profile(1, "then", 5, "old") + "," + profile(2, "before", 6, "bio") + "," + profile(3, "new", 7, "") + "]}"
		for kind, path := range map[string]string{
			"top-followers": "/top-followers", "top-following": "/top-following", "new-followers": "/new-followers-7d", "new-following": "/new-following-7d",
		} {
			answer(r, path, stale)
			r.Must(pipeline.Done, "pull", kind, "77")
			expectRows(r, "SELECT id, username, followers_count, description FROM users", "1 now 9 NULL", "2 member 6 bio", "3 new 7 NULL")
			expectRows(r, "FROM handle_changes")
		}
		r.Must(pipeline.Done, "verify")
	})
}

func TestNewerFieldsAreLoaded(t *testing.T) {
	simulate(t, func(r *apptest.Rig) {
		answer(r, "/about", `{"country":"Mockland","is_blue_verified":true,"premium_start_at":"2024-04-27 06:43:09","source":"Web","affiliate_username":"pond"}`)
		answer(r, "/new-followers-7d", `{"users":[{"id":"1","username":"a","follower_date":"2026-06-01","followerDate":null},{"id":"2","username":"b","followerDate":"2026-06-02"}]}`)
		for _, kind := range []string{"about", "new-followers"} {
			if warnings := r.Collect(pipeline.Done, "pull", kind, "77").Warnings; len(warnings) > 0 {
				r.T.Errorf("%s warned: %q", kind, warnings)
			}
		}
		expectRows(r, "SELECT follower_id, day(follower_date) FROM new_follows", "1 1", "2 2")
		expectRows(r, "SELECT is_blue_verified, day(premium_start_at), source, affiliate_username FROM user_about", "true 27 Web pond")
	})
}

func TestTheSandboxsAwkwardValues(t *testing.T) {
	simulate(t, func(r *apptest.Rig) {
		ranked := r.API.TopFollowers("duckdb")[0]
		sad, err := r.API.Post(sandbox.Draft{Author: "demo_a", Text: "not happy :( at all"})
		if err := errors.Join(err, r.API.Rename(ranked.Username, "seventeen_letters")); err != nil {
			r.T.Fatal(err)
		}
		if _, err := r.API.Post(sandbox.Draft{Author: "demo_a", Text: "happy :)"}); err != nil {
			r.T.Fatal(err)
		}
		r.Must(pipeline.Done, "pull", "users", "seventeen_letters")
		r.Must(pipeline.Done, "pull", "top-followers", "duckdb")
		expectRows(r, fmt.Sprint("SELECT username FROM user_history WHERE user_id = ", ranked.ID), "seventeen_letters")
		expectRows(r, fmt.Sprintf("SELECT contains(decode(body), '%s') FROM responses WHERE kind = 'top-followers'", ranked.Username), "true")

		r.Must(pipeline.Done, "pull", "search", "happy :(")
		r.WantIDs("SELECT id FROM source_tweets WHERE source = 'search'", []int64{sad.ID})

		r.Must(pipeline.Done, "pull", "about", "duckdb")
		expectRows(r, "SELECT count(is_blue_verified), count(source) FROM user_about", "1 1")

		r.Must(pipeline.Done, "pull", "users", "--name", "named", "--sql", "SELECT 'demo_a' AS screen_name UNION SELECT '1008'")
		expectRows(r, "SELECT target FROM etl.targets WHERE source = 'named' AND target LIKE '%1008'", "@1008")
	})
}
