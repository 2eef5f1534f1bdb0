package pipeline_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
)

func TestNewTweetsAreFoundHoweverPagesAreOrdered(t *testing.T) {
	t.Parallel()
	for name, pages := range map[string][][]int64{
		"an old pinned tweet":   {{100, 503, 502}, {501, 500}},
		"a recent pinned tweet": {{490, 505, 504}, {503, 499}},
		"a thread across pages": {{506, 497, 498}, {499, 505, 504}, {496}},
		"an empty page":         {{509, 508}, {}, {507}},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, evenPages, func(r *apptest.Rig) {
				s := newScript(r)
				s.shows([]int64{500, 499, 498, 497})
				s.pull(pipeline.Done)
				time.Sleep(3 * time.Hour)
				s.shows(pages...)
				s.pull(pipeline.Done)
				r.WantIDs("SELECT id FROM tweets", append(slices.Concat(pages...), idRange(497, 500)...))
			})
		})
	}
}

func TestATweetThatShowsLateIsLoaded(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		s := newScript(r)
		time.Sleep(20 * time.Minute)
		s.shows([]int64{502, 500, 499}, []int64{498})
		s.pull(pipeline.Done, "--settle", "20m")
		time.Sleep(time.Hour)
		s.shows([]int64{504, 503, 502}, []int64{501, 500, 499}, []int64{498})
		s.pull(pipeline.Done, "--settle", "20m")
		r.WantIDs("SELECT id FROM tweets", idRange(498, 504))
	})
}

func TestOnePageARunLeavesNoGapInATimeline(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) { catchUpByPages(r, "timeline", newScript(r).id) })
}

// catchUpByPages posts sixty tweets, and gives each run a budget of one page.
func catchUpByPages(r *apptest.Rig, kind, target string) {
	var posted []int64
	postOverAnHour := func() {
		for range 60 {
			time.Sleep(time.Minute)
			posted = append(posted, postTweet(r, sandbox.Draft{Author: "scripted"}).ID)
		}
		time.Sleep(time.Hour)
	}
	postOverAnHour()
	r.Must(pipeline.Done, "pull", kind, target)
	postOverAnHour()
	r.Must(pipeline.Paused, "pull", kind, target, "--max-requests", "1")
	r.WantIDs(returnedBy(kind), slices.Concat(posted[:60], posted[100:]))
	for range 3 {
		time.Sleep(time.Second)
		r.Run("pull", kind, target, "--max-requests", "1")
	}
	r.WantIDs(returnedBy(kind), posted)
}

func TestALoopingWalkStopsAndSaysWhy(t *testing.T) {
	t.Parallel()
	for why, next := range map[string]func(cursor string) string{
		"nothing new":      func(cursor string) string { return cursor + "c" },
		"had given before": func(cursor string) string { return map[string]string{"": "c", "c": "cc", "cc": "c"}[cursor] },
	} {
		t.Run(why, func(t *testing.T) {
			inWorld(t, evenPages, func(r *apptest.Rig) {
				s := newScript(r)
				intercept(r, "/user-tweets", func(cursor string) answer {
					top := 500 - 2*int64(min(len(cursor), 1))
					return s.page(next(cursor), top, top-1)
				})
				summary := s.pull(pipeline.Partial)
				wantAtMost(r, "requests", summary.Requests, 5)
				wantText(r, summary.Sources[0].Problems, why)
				wantText(r, r.Column("SELECT stopped FROM etl.cursors"), why)
				r.WantIDs("SELECT id FROM tweets", idRange(497, 500))
			})
		})
	}
}

func TestEndlessEmptyPagesEndEvenAtOnePageARun(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		intercept(r, "/retweeters", func(cursor string) answer { return ok200(`{"users":[],"next_cursor":"` + cursor + `c"}`) })
		pull := []string{"pull", "retweeters", decimal(r.API.PopularTweetID()), "--max-requests"}
		r.Must(pipeline.Done, "pull", "tweets", decimal(r.API.PopularTweetID()))
		r.Must(pipeline.Paused, append(pull, "4")...)
		r.Must(pipeline.Paused, append(pull, "1")...)
		r.Must(pipeline.Done, append(pull, "1")...)
	})
}

func TestATimelineThatEndsEarlyCoversOnlyWhatItShowed(t *testing.T) {
	config := evenPages
	config.Accounts = []sandbox.Account{{Handle: "short", Tweets: 200, Span: 180 * oneDay, TimelineEndsAfter: 60}}
	inWorld(t, config, func(r *apptest.Rig) {
		pull := []string{"pull", "timeline", accountID(r, "short"), "--since", "181d"}
		intercept(r, "/search-tweets", func(string) answer { return answer{http.StatusBadRequest, `{"message":"no"}`} })
		r.Must(pipeline.Partial, pull...)
		shown := r.API.Timeline("short")
		if since, last := r.Int("SELECT epoch(since)::BIGINT FROM etl.partial_coverage"), shown[len(shown)-1].CreatedAt; since < last.Unix() {
			r.T.Errorf("covered since %v, but the timeline ended at %v", time.Unix(since, 0), last)
		}
		wantEqual(r, "ranges covered without their replies", r.Int("SELECT count(*) FROM etl.coverage"), 0)
		r.Handler = r.API
		r.Must(pipeline.Done, pull...)
		wantLoaded(r, "timeline", apptest.TweetIDs(r.API.Search("from:short", time.Time{}, shown[len(shown)-1].CreatedAt)))
		wantEqual(r, "endpoints", fmt.Sprint(r.Column("SELECT endpoint FROM etl.coverage ORDER BY since")), "[/search-tweets /user-tweets]")
	})
}

func TestAnExpiredCursorRestartsTheWalk(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		r.Must(pipeline.Paused, "pull", "followers", "duckdb", "--max-requests", "4")
		r.API.ExpireCursors()
		r.Must(pipeline.Done, "pull", "followers", "duckdb")
		r.WantIDs("SELECT follower_id FROM follows", apptest.UserIDs(r.API.Followers("duckdb")))
	})
}

func TestACursorThatKeepsExpiringFailsLoudly(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		pull := []string{"pull", "followers", "duckdb", "--max-requests", "4"}
		for range 3 {
			r.Must(pipeline.Paused, pull...)
			r.API.ExpireCursors()
		}
		summary := r.Collect(pipeline.Partial, pull...)
		wantEqual(r, "requests", summary.Requests, 1)
		wantText(r, summary.Sources[0].Problems, "--refetch")
		r.Must(pipeline.Done, "pull", "followers", "duckdb", "--refetch")
	})
}

func TestAnUnrelated400BuysNoRestart(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		r.Must(pipeline.Paused, "pull", "followers", "duckdb", "--max-requests", "4")
		intercept(r, "/followers", func(string) answer {
			return answer{http.StatusBadRequest, `{"message":"user_link, username or user_id required"}`}
		})
		wantEqual(r, "requests", r.Collect(pipeline.Partial, "pull", "followers", "duckdb").Requests, 1)
		r.Handler = r.API
		r.Must(pipeline.Done, "pull", "followers", "duckdb")
		wantEqual(r, "pages bought twice", r.API.Stats().Repeated, 0)
	})
}

func TestAnOutageLeavesNoHoleBehindAnAge(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		since := time.Now().Add(-3 * oneDay)
		r.Must(pipeline.Done, "pull", "search", "duckdb", "--since", "3d")
		for range 120 {
			time.Sleep(time.Hour)
			postTweet(r, sandbox.Draft{Topic: "duckdb"})
		}
		r.Must(pipeline.Paused, "pull", "search", "duckdb", "--since", "3d", "--max-requests", "4")
		time.Sleep(time.Hour)
		r.Must(pipeline.Done, "pull", "search", "duckdb", "--since", "3d", "--max-requests", "6")
		r.WantIDs(returnedBy("search"), searchable(r, "duckdb", since))
		wantEqual(r, "covered ranges", r.Int("SELECT count(*) FROM etl.coverage"), 1)
	})
}

func TestDailyIntervalsLeaveNoHoleAtMidnight(t *testing.T) {
	inWorld(t, sandbox.Config{IndexDelay: 8 * time.Minute}, func(r *apptest.Rig) {
		var posted []int64
		sleepUntilMidnight(time.Minute)
		for range 2 {
			midnight := time.Now().Add(time.Minute)
			pull := []string{"pull", "search", "nightly", "--since", timestamp(midnight.Add(-oneDay)), "--until", timestamp(midnight)}
			posted = append(posted, postTweet(r, sandbox.Draft{Topic: "nightly"}).ID)
			time.Sleep(7 * time.Minute)
			summary := r.Collect(pipeline.Paused, pull...)
			wantEqual(r, "reason", summary.Reason, pipeline.ReasonUnsettled)
			wantEqual(r, "retry at", timestamp(*summary.RetryAt), timestamp(midnight.Add(10*time.Minute)))
			time.Sleep(time.Until(*summary.RetryAt))
			r.Must(pipeline.Done, pull...)
			time.Sleep(time.Until(midnight.Add(oneDay - time.Minute)))
		}
		r.WantIDs(returnedBy("search"), posted)
		wantEqual(r, "covered seconds", r.Int("SELECT (epoch(until) - epoch(since))::BIGINT FROM etl.coverage"), 2*86400)
	})
}

func TestAnEmptyBatchIsAskedForOnceMore(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		crowd := r.API.Crowd(300)
		answers := []answer{ok200(`{"users":[]}`), {}, {http.StatusNotFound, `{"message":"User not found."}`}, {}, ok200(`[]`), ok200(`null`)}
		intercept(r, "/info-batch", func(string) (a answer) {
			a, answers = answers[0], answers[1:]
			return a
		})
		for i, want := range []pipeline.Status{pipeline.Done, pipeline.Done, pipeline.Partial} {
			summary := r.Collect(want, "pull", "users", "--file", r.Write("handles.txt", handleList(crowd[100*i:][:100])))
			wantEqual(r, "requests", summary.Requests, 2)
		}
		r.WantIDs("SELECT id FROM users", apptest.UserIDs(crowd[:200]))
		wantEqual(r, "unavailable", r.Int("SELECT count(*) FROM etl.unavailable"), 100)
	})
}

func TestABrokenBodyIsNeverTheLastPage(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		broken, calls := []string{`{"users":[{"id":"1"`, `<html>Bad gateway</html>`, `{}`, ``, `{"message":"busy"}`}, 0
		intercept(r, "/followers", func(string) answer {
			if calls++; calls%2 == 0 && calls/2 <= len(broken) {
				return ok200(broken[calls/2-1])
			}
			return answer{}
		})
		r.Must(pipeline.Done, "pull", "followers", "duckdb")
		r.WantIDs("SELECT follower_id FROM follows", apptest.UserIDs(r.API.Followers("duckdb")))
		wantEqual(r, "archived broken bodies", r.Int("SELECT count(*) FROM responses WHERE NOT accepted"), int64(len(broken)))
	})
}

func TestAnUnreadablePageFailsItsTarget(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		intercept(r, "/search-tweets", func(string) answer { return ok200(`{"tweets":[{"tweet_id":"1"},{"tweet_id":"2"}]}`) })
		wantText(r, r.Collect(pipeline.Partial, "pull", "search", "duckdb").Sources[0].Problems, "etl.rejects")
		wantEqual(r, "covered ranges", r.Int("SELECT count(*) FROM etl.coverage"), 0)
	})
}

func TestOneFailingTargetLeavesTheOthers(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		r.API.SetFailing("demo_b", true)
		source := r.Collect(pipeline.Partial, "pull", "followers", "demo_a", "demo_b", "demo_c").Sources[0]
		wantEqual(r, "fetched and failed", joined(source.Fetched, source.Failed), "2 1")
		wantEqual(r, "follows", r.Int("SELECT count(*) FROM follows"), int64(len(r.API.Followers("demo_a"))+len(r.API.Followers("demo_c"))))
		// Alone, it must still be that target's failure and no outage.
		r.Must(pipeline.Partial, "pull", "followers", "demo_a", "demo_b", "demo_c")
	})
}
