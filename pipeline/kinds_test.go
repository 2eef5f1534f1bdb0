package pipeline_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
	"sorsa-etl/pipeline/plan"
)

// kindCase is a source, and the truth that its table must then hold.
type kindCase struct {
	targets, settings string
	// query gives one text for each row, and want holds them in any order.
	query string
	want  []string
}

func texts[T any](items []T, text func(T) string) (all []string) {
	for _, item := range items {
		all = append(all, text(item))
	}
	return all
}

func joined(values ...any) string {
	return strings.Join(texts(values, func(v any) string { return fmt.Sprint(v) }), " ")
}

func tweetCase(kind, targets, settings string, want []sandbox.Tweet) kindCase {
	return kindCase{targets, settings, returnedBy(kind), texts(slices.Compact(slices.Sorted(slices.Values(apptest.TweetIDs(want)))), decimal)}
}

func userCase(targets, query string, want []sandbox.User) kindCase {
	return kindCase{targets, "", query, texts(apptest.UserIDs(want), decimal)}
}

func tweetCases(r *apptest.Rig) map[string]kindCase {
	const always = "since: 2020-01-01"
	var (
		never           time.Time
		popular         = r.API.PopularTweetID()
		list, community = decimal(sandbox.ListID), decimal(sandbox.CommunityID)
		word            = strings.Fields(r.API.CommunityTweets("")[0].Text)[1]
		some            = r.API.Search("ducklake", never, never)
		own             = r.API.Timeline("demo_b")
	)
	// The lists of the popular tweet look it up for its counts.
	liked, _ := r.API.Tweet(popular)
	some = append(some, liked)
	timeline := tweetCase("timeline", "demo_b", always, own)
	// Below the timeline's last in-order tweet, a search adds the replies to others.
	timeline.query += " AND endpoint = '/user-tweets'"
	return map[string]kindCase{
		"timeline":         timeline,
		"mentions":         tweetCase("mentions", "duckdb", always, r.API.Mentions("duckdb", never, never)),
		"search":           tweetCase("search", "duckdb OR ducklake", always, r.API.Search("duckdb OR ducklake", never, never)),
		"tweets":           tweetCase("tweets", strings.Join(texts(apptest.TweetIDs(some), decimal), `", "`), "", some),
		"replies":          tweetCase("replies", decimal(popular), "", r.API.Replies(popular)),
		"quotes":           tweetCase("quotes", decimal(popular), "", r.API.Quotes(popular)),
		"list-tweets":      tweetCase("list-tweets", list, "since: 2005-01-01", r.API.ListTweets()),
		"community-tweets": tweetCase("community-tweets", community, always, r.API.CommunityTweets("")),
		"community-search": tweetCase("community-search", community, fmt.Sprintf("%s, query: %q", always, word), r.API.CommunityTweets(word)),
	}
}

func accountCases(r *apptest.Rig) map[string]kindCase {
	popular, list := r.API.PopularTweetID(), decimal(sandbox.ListID)
	star, _ := r.API.User(sandbox.StarHandle)
	found := "SELECT user_id FROM user_sources WHERE kind = "
	return map[string]kindCase{
		"users":              userCase("DEMO_STAR", "SELECT id FROM users WHERE username = 'demo_star'", []sandbox.User{star}),
		"followers":          userCase("demo_a", "SELECT follower_id FROM follows WHERE followed_id = "+accountID(r, "demo_a"), r.API.Followers("demo_a")),
		"following":          userCase("demo_a", "SELECT followed_id FROM follows WHERE follower_id = "+accountID(r, "demo_a"), r.API.Following("demo_a")),
		"verified-followers": userCase("duckdb", found+"'verified-followers'", r.API.VerifiedFollowers("duckdb")),
		"user-search":        userCase("demo", found+"'user-search'", r.API.SearchUsers("demo")),
		"retweeters":         userCase(decimal(popular), "SELECT user_id FROM retweeters WHERE tweet_id = "+decimal(popular), r.API.Retweeters(popular)),
		"list-members":       userCase(list, "SELECT user_id FROM list_members WHERE list_id = "+list, r.API.ListMembers()),
		"list-followers":     userCase(list, "SELECT user_id FROM list_followers WHERE list_id = "+list, r.API.ListFollowers()),
		"community-members":  userCase(decimal(sandbox.CommunityID), "SELECT user_id FROM community_members", r.API.CommunityMembers()),
	}
}

func rowCase(targets, columns, from string, want ...string) kindCase {
	return kindCase{targets, "", "SELECT concat_ws(' ', " + columns + ") FROM " + from, want}
}

func scoreCases(r *apptest.Rig) map[string]kindCase {
	id := accountID(r, "duckdb")
	score, _ := r.API.Score("duckdb")
	fixed := func(x float64) string { return fmt.Sprintf("%.2f", x) }
	ranked := func(users []sandbox.ScoredUser) (rows []string) {
		for i, u := range users {
			rows = append(rows, joined(id, i+1, u.ID))
		}
		return rows
	}
	dated := func(u sandbox.ScoredUser) string { return joined(u.ID, u.FollowedAt.Unix()) }
	return map[string]kindCase{
		"score":         rowCase("duckdb", "user_id, printf('%.2f', score)", "scores", joined(id, fixed(score.Score))),
		"score-changes": rowCase("duckdb", "user_id, printf('%.2f %.2f', week_delta, month_delta)", "score_changes", joined(id, fixed(score.WeekDelta), fixed(score.MonthDelta))),
		"follower-stats": rowCase("duckdb", "user_id, followers_count, influencers_count, projects_count, venture_capitals_count", "follower_stats",
			joined(id, score.Followers, score.Influencers, score.Projects, score.VentureCapitals)),
		"top-followers": rowCase("duckdb", "user_id, rank, follower_id", "top_followers", ranked(r.API.TopFollowers("duckdb"))...),
		"top-following": rowCase("duckdb", "user_id, rank, followed_id", "top_following", ranked(r.API.TopFollowing("duckdb"))...),
		"new-followers": rowCase("duckdb", "follower_id, epoch(follower_date)::BIGINT", "new_follows WHERE followed_id = "+id, texts(r.API.NewFollowers("duckdb"), dated)...),
		"new-following": rowCase("demo_a", "followed_id, epoch(follower_date)::BIGINT", "new_follows WHERE follower_id = "+accountID(r, "demo_a"), texts(r.API.NewFollowing("demo_a"), dated)...),
	}
}

func observationCases(r *apptest.Rig) map[string]kindCase {
	about, article, space := r.API.About("duckdb"), r.API.Article(), r.API.Space()
	var trends []string
	for i, trend := range r.API.Trends() {
		trends = append(trends, joined(sandbox.WOEID, i+1, trend.Name, trend.Query, trend.URL))
	}
	return map[string]kindCase{
		"about": rowCase("duckdb", "user_id, country, username_change_count", "user_about", joined(accountID(r, "duckdb"), about.Country, about.UsernameChanges)),
		"article": rowCase(decimal(article.Tweet.ID), "tweet_id, user_id, likes_count, cover_image_url, preview_text, full_text", "articles",
			joined(article.Tweet.ID, article.Tweet.UserID, article.Tweet.Likes, article.CoverImageURL, article.Preview, article.Text)),
		"trends": rowCase("1", "woeid, rank, name, query, url", "trends", trends...),
		"space": rowCase(space.ID, "id, creator_id, title, state, epoch_ms(created_at), len(participants.speakers), stats.total_live_listeners", "spaces",
			joined(space.ID, space.Creator.ID, space.Title, space.State, space.CreatedAt.UnixMilli(), len(space.Speakers), space.LiveListeners)),
	}
}

// checkCases ask each question of one account that did it, and one that did not.
func checkCases(r *apptest.Rig) map[string]kindCase {
	popular, retweeters := r.API.PopularTweetID(), r.API.Retweeters(r.API.PopularTweetID())
	bystander, err := r.API.AddAccount("bystander")
	succeed(r, err)
	asked := func(kind, subject string, doer int64) kindCase {
		c := rowCase(decimal(doer)+`", "bystander`, "user_id, result", "checks WHERE kind = '"+kind+"'", joined(doer, true), joined(bystander.ID, false))
		c.settings = fmt.Sprintf("subject: %q", subject)
		return c
	}
	return map[string]kindCase{
		"check-follow":  asked("check-follow", "@demo_f", r.API.Followers("demo_f")[0].ID),
		"check-reply":   asked("check-reply", decimal(popular), r.API.Replies(popular)[0].UserID),
		"check-retweet": asked("check-retweet", decimal(popular), retweeters[len(retweeters)-1].ID),
		"check-quote":   asked("check-quote", decimal(popular), r.API.Quotes(popular)[0].UserID),
		"check-member":  asked("check-member", decimal(sandbox.CommunityID), r.API.CommunityMembers()[0].ID),
	}
}

// everyKind writes a job with one source for each kind, named after it.
func everyKind(r *apptest.Rig) (path string, cases map[string]kindCase) {
	cases = make(map[string]kindCase)
	for _, group := range []func(*apptest.Rig) map[string]kindCase{checkCases, tweetCases, accountCases, scoreCases, observationCases} {
		maps.Copy(cases, group(r))
	}
	job := "sources:\n"
	for _, kind := range plan.Kinds {
		c := cases[kind.Name]
		if len(c.want) == 0 {
			r.T.Fatalf("the kind %s has no case with rows to expect", kind.Name)
		}
		job += strings.Replace(fmt.Sprintf("  - {name: %s, kind: %[1]s, targets: [\"%s\"], %s}\n", kind.Name, c.targets, c.settings), ", }", "}", 1)
	}
	return r.Write("job.yaml", job), cases
}

func wantCases(r *apptest.Rig, cases map[string]kindCase) {
	var queries []string
	for kind, c := range cases {
		queries = append(queries, fmt.Sprintf("SELECT '%s' AS kind, #1::VARCHAR AS text FROM (%s)", kind, c.query))
	}
	rows := make(map[string][]string)
	for _, row := range apptest.Structs[struct{ Kind, Text string }](r, strings.Join(queries, " UNION ALL ")) {
		rows[row.Kind] = append(rows[row.Kind], row.Text)
	}
	for kind, c := range cases {
		if got, want := slices.Sorted(slices.Values(rows[kind])), slices.Sorted(slices.Values(c.want)); !slices.Equal(got, want) {
			r.T.Errorf("%s: got %d rows, want %d:\n%.300s\n%.300s", kind, len(got), len(want), fmt.Sprint(got), fmt.Sprint(want))
		}
	}
}

func TestEveryKindEqualsTheTruthAndIsBoughtOnce(t *testing.T) {
	inWorld(t, sandbox.Config{Latency: time.Second}, func(r *apptest.Rig) {
		job, cases := everyKind(r)
		wantEqual(r, "requests", r.Collect(pipeline.Done, "run", job).Requests, int64(r.API.Stats().Billed))
		wantCases(r, cases)
		r.WantTrueTweets()
		r.WantTrueUsers("id IN (SELECT user_id FROM tweets UNION SELECT follower_id FROM follows)")
		r.Must(pipeline.Done, "verify")

		for _, source := range r.Collect(pipeline.Done, "run", job).Sources {
			what := "requests of a second " + source.Kind
			switch kind := plan.KindNamed(source.Kind); {
			case kind.Family == plan.Feed || kind.Refresh == 0:
				wantEqual(r, what, source.Requests, 1)
			default:
				wantEqual(r, what, source.Requests, 0)
			}
		}
		delete(cases, "trends")
		wantCases(r, cases)
		r.Must(pipeline.Done, "verify")
	})
}

func TestProfilesAreBoughtAHundredAtATime(t *testing.T) {
	inWorld(t, sandbox.Config{}, func(r *apptest.Rig) {
		crowd := r.API.Crowd(250)
		r.Collect(pipeline.Done, "pull", "users", "--file", r.Write("handles.txt", handleList(crowd)))
		wantEqual(r, "requests for 250 profiles", r.API.Stats().Billed, 3)
		r.WantIDs("SELECT id FROM users", apptest.UserIDs(crowd))
		r.WantTrueUsers("true")
	})
}
