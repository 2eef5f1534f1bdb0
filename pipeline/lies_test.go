package pipeline_test

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/load"
	"sorsa-etl/load/archive"
	"sorsa-etl/pipeline"
)

func topicOf(tweets int) []sandbox.Topic {
	return []sandbox.Topic{{Word: "topic", Tweets: tweets, BurstShare: 0.3}}
}

var pullTopic = []string{"pull", "search", "topic", "--since", "8d"}

// endsEarly makes an endpoint's answers empty last pages, from one call to another.
func endsEarly(r *apptest.Rig, path string, from, to int64) {
	var calls atomic.Int64
	intercept(r, path, func(string) answer {
		if n := calls.Add(1); from <= n && n <= to {
			return ok200(`{"tweets":[],"users":[],"next_cursor":null}`)
		}
		return answer{}
	})
}

// posted returns the ids of what an account has posted since a time, with or without its replies to others.
func posted(r *apptest.Rig, handle string, since time.Time, replies bool) (ids []int64) {
	for _, t := range r.API.OwnTweets(handle) {
		toOthers := t.InReplyToID != 0 && t.InReplyToUsername != handle
		if !t.CreatedAt.Before(since) && (t.BySearch || t.ByTimeline) && (replies || !toOthers) {
			ids = append(ids, t.ID)
		}
	}
	return ids
}

func TestASearchSurvivesEachLie(t *testing.T) {
	for name, lie := range map[string]sandbox.Lie{"an empty end": sandbox.EmptyEnd, "a missing cursor": sandbox.MissingCursor, "an old tweet": sandbox.OldTweet} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, sandbox.Config{Topics: topicOf(450), Latency: time.Second, LieRate: 0.5, Lies: []sandbox.Lie{lie}}, func(r *apptest.Rig) {
				r.Must(pipeline.Done, pullTopic...)
				wantLoaded(r, "search", searchable(r, "topic", time.Time{}))
			})
		})
	}
}

func TestLiesCostLittle(t *testing.T) {
	const tweets = 4000
	inWorld(t, sandbox.Config{Topics: topicOf(tweets), Latency: 2 * time.Second, LieRate: 0.03}, func(r *apptest.Rig) {
		wantAtMost(r, "requests", r.Collect(pipeline.Done, pullTopic...).Requests, tweets/20*5/4)
		wantLoaded(r, "search", searchable(r, "topic", time.Time{}))
	})
}

func TestARenamedCursorLosesNothingSilently(t *testing.T) {
	inWorld(t, sandbox.Config{Topics: topicOf(450), CursorField: "cursor_next"}, func(r *apptest.Rig) {
		wantText(r, r.Collect(pipeline.Partial, pullTopic...).Warnings, "cursor_next")
		wantLoaded(r, "search", searchable(r, "topic", time.Time{}))
		wantText(r, r.Collect(pipeline.Partial, "pull", "followers", "duckdb").Sources[0].Problems, "cursor_next")
	})
}

func TestACursorUnderAnyNameIsNoEnd(t *testing.T) {
	inWorld(t, sandbox.Config{CursorField: "after", Without: sandbox.AllQuirks}, func(r *apptest.Rig) {
		wantText(r, r.Collect(pipeline.Partial, "pull", "timeline", "duckdb", "--since", "365d").Sources[0].Problems, `"after"`)
	})
}

func TestAFeedThatEndsEarlyOnceKeepsItsRetweets(t *testing.T) {
	config := sandbox.Config{Accounts: []sandbox.Account{{Handle: "author", Tweets: 100, Retweets: 40, Span: 20 * oneDay}}, ListTweets: 100}
	inWorld(t, config, func(r *apptest.Rig) {
		endsEarly(r, "/user-tweets", 2, 2)
		r.Must(pipeline.Done, "pull", "timeline", "author", "--since", "30d")
		wantLoaded(r, "timeline", posted(r, "author", time.Time{}, true))
		endsEarly(r, "/list-tweets", 2, 2)
		since := time.Now().Add(-20 * oneDay)
		r.Must(pipeline.Done, "pull", "list-tweets", decimal(sandbox.ListID), "--since", "20d")
		wantLoaded(r, "list-tweets", between(r.API.ListTweets(), since.Add(time.Minute), time.Now()))
	})
}

func TestAWalkThatDiesEarlyIsMadeAgainForItsRetweets(t *testing.T) {
	// Both answers that end the walk agree, and only a new walk gets further.
	for name, c := range map[string]struct {
		from, to int64
		ends     pipeline.Status
	}{"at its second page": {2, 3, pipeline.Done}, "for a whole run": {1, 4, pipeline.Partial}} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, sandbox.Config{Accounts: []sandbox.Account{{Handle: "author", Tweets: 100, Retweets: 40, Span: 20 * oneDay}}}, func(r *apptest.Rig) {
				endsEarly(r, "/user-tweets", c.from, c.to)
				pull := []string{"pull", "timeline", "author", "--since", "30d"}
				r.Must(c.ends, pull...)
				if c.ends != pipeline.Done {
					r.Must(pipeline.Done, pull...)
				}
				wantLoaded(r, "timeline", posted(r, "author", time.Time{}, true))
			})
		})
	}
}

func TestASearchThatShowsLittleOfAnAccountIsNotBelieved(t *testing.T) {
	for name, c := range map[string]struct{ author, flag string }{"an advert": {"77", "--no-replies"}, "its newest tweet": {"", "--no-replies=false"}} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, sandbox.Config{Accounts: []sandbox.Account{{Handle: "author", Tweets: 1500, Span: 300 * oneDay}}}, func(r *apptest.Rig) {
				newest := postTweet(r, sandbox.Draft{Author: "author"})
				time.Sleep(time.Hour)
				intercept(r, "/search-tweets", func(string) answer {
					return ok200(fmt.Sprintf(`{"tweets":[{"id":"%d","full_text":"hello","user":{"id":%q}}]}`, newest.ID, cmp.Or(c.author, accountID(r, "author"))))
				})
				wantEqual(r, "short", r.Collect(pipeline.Done, "pull", "timeline", "author", "--since", "365d", c.flag).Sources[0].Short, 1)
			})
		})
	}
}

func TestATimelineHoldsRepliesInEveryRun(t *testing.T) {
	for _, replies := range []bool{true, false} {
		t.Run(fmt.Sprint("replies ", replies), func(t *testing.T) {
			config := sandbox.Config{Accounts: []sandbox.Account{{Handle: "author", Tweets: 1200, Retweets: 20, Span: 20 * oneDay}}}
			inWorld(t, config, func(r *apptest.Rig) {
				pull := []string{"pull", "timeline", "author", "--since", "30d", fmt.Sprint("--no-replies=", !replies)}
				for range 3 {
					r.Must(pipeline.Done, pull...)
					r.WantIDs("SELECT tweet_id FROM tweet_sources JOIN tweets ON id = tweet_id WHERE user_id = "+accountID(r, "author"), posted(r, "author", time.Time{}, replies))
					time.Sleep(30 * time.Minute)
					postTweet(r, sandbox.Draft{Author: "author", ReplyTo: r.API.PopularTweetID()})
					time.Sleep(30 * time.Minute)
				}
				wantEqual(r, "gaps in status, of which the settling stretch is one", strings.Count(r.Must(pipeline.Done, "status").Stdout, "not covered"), 1)
			})
		})
	}
}

func TestAnIdleFeedCostsOneRequestAnHour(t *testing.T) {
	for name, pull := range map[string][]string{
		"a search": {"search", "ducklake"}, "a search that never matches": {"search", "nosuchword"}, "a timeline": {"timeline", "demo_a"},
		"mentions": {"mentions", "duckdb"}, "a list": {"list-tweets", decimal(sandbox.ListID)}, "a community": {"community-tweets", decimal(sandbox.CommunityID)},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, sandbox.Config{}, func(r *apptest.Rig) {
				for hour := range 4 {
					if requests := r.Collect(pipeline.Done, append([]string{"pull"}, pull...)...).Requests; hour > 0 {
						wantEqual(r, fmt.Sprint("requests in hour ", hour), requests, 1)
					}
					time.Sleep(time.Hour)
				}
			})
		})
	}
}

func TestAnAccountThatSearchHidesIsShortAndNotCovered(t *testing.T) {
	config := sandbox.Config{Accounts: []sandbox.Account{{Handle: "hidden", Tweets: 5000, Span: 360 * oneDay, HiddenFromSearch: true}}}
	inWorld(t, config, func(r *apptest.Rig) {
		pull := []string{"pull", "timeline", "hidden", "--since", "365d"}
		source := r.Collect(pipeline.Done, pull...).Sources[0]
		wantText(r, source.Problems, "of the 5000")
		wantEqual(r, "short, and covered ranges", joined(source.Short, r.Int("SELECT count(*) FROM etl.coverage")), "1 0")
		wantText(r, r.Must(pipeline.Done, "status").Stdout, "Short targets (1;")

		time.Sleep(time.Hour)
		latest := postTweet(r, sandbox.Draft{Author: "hidden"})
		again := r.Collect(pipeline.Done, pull...)
		wantEqual(r, "short and requests an hour later", joined(again.Sources[0].Short, again.Requests), "1 1")
		wantLoaded(r, "timeline", []int64{latest.ID})
	})
}

func TestAnAccountThatOnlyRetweetsIsNotTakenForHidden(t *testing.T) {
	for _, budget := range []string{"3", "4", "100"} {
		t.Run(budget, func(t *testing.T) {
			inWorld(t, sandbox.Config{Accounts: []sandbox.Account{{Handle: "echo", Retweets: 150, Span: 30 * oneDay}}}, func(r *apptest.Rig) {
				pull := []string{"pull", "timeline", "echo", "--since", "2d", "--max-requests", budget}
				for runs := 0; r.Run(pull...).Status == pipeline.Paused && runs < 20; runs++ {
					time.Sleep(time.Hour)
				}
				time.Sleep(time.Hour)
				run := r.Collect(pipeline.Done, pull...)
				wantEqual(r, "short, and requests once it is read", joined(run.Sources[0].Short, run.Requests), "0 1")
			})
		})
	}
}

func TestASearchThatFoundNothingDaysAgoIsMadeAgain(t *testing.T) {
	inWorld(t, sandbox.Config{Accounts: []sandbox.Account{{Handle: "echo", Retweets: 150, Span: 30 * oneDay}}}, func(r *apptest.Rig) {
		pull := []string{"pull", "timeline", "echo", "--since", "2d"}
		r.Must(pipeline.Paused, append(pull, "--max-requests", "6")...)
		reply := postTweet(r, sandbox.Draft{Author: "echo", ReplyTo: r.API.PopularTweetID()})
		postTweet(r, sandbox.Draft{Author: "echo", ReplyTo: r.API.PopularTweetID(), At: time.Now().Add(-time.Hour)})
		time.Sleep(2 * oneDay)
		r.Must(pipeline.Done, pull...)
		time.Sleep(time.Minute)
		wantEqual(r, "short", r.Collect(pipeline.Done, pull...).Sources[0].Short, 0)
		wantLoaded(r, "timeline", []int64{reply.ID})
	})
}

func TestAHiddenAccountThatRetweetsAndRepliesStaysShort(t *testing.T) {
	config := sandbox.Config{Accounts: []sandbox.Account{{Handle: "echo", Retweets: 150, Span: 30 * oneDay, HiddenFromSearch: true}}}
	inWorld(t, config, func(r *apptest.Rig) {
		postTweet(r, sandbox.Draft{Author: "echo", ReplyTo: r.API.PopularTweetID()})
		pull := []string{"pull", "timeline", "echo", "--since", "2d", "--max-requests", "3"}
		for runs := 0; r.Run(pull...).Status == pipeline.Paused && runs < 20; runs++ {
			time.Sleep(time.Hour)
		}
		wantEqual(r, "short", r.Collect(pipeline.Done, pull...).Sources[0].Short, 1)
		wantText(r, r.Must(pipeline.Done, "status").Stdout, "1 target; 1 short; ran")
	})
}

func TestAListsFeedGoesOnPastItsHorizon(t *testing.T) {
	inWorld(t, sandbox.Config{ListTweets: 300, ListHorizon: 100}, func(r *apptest.Rig) {
		since := time.Now().Add(-25 * oneDay)
		r.Must(pipeline.Done, "pull", "list-tweets", decimal(sandbox.ListID), "--since", timestamp(since))
		wantLoaded(r, "list-tweets", searchable(r, "list:"+decimal(sandbox.ListID), since))
		wantEqual(r, "start of coverage", r.Int("SELECT epoch(min(since))::BIGINT FROM etl.coverage") <= since.Unix(), true)
	})
}

func TestCoverageNeverPassesTheServersClock(t *testing.T) {
	const behind = 3 * time.Hour
	inWorld(t, sandbox.Config{ClockBehind: behind, Topics: topicOf(50)}, func(r *apptest.Rig) {
		for range 3 {
			wantText(r, r.Collect(pipeline.Done, pullTopic...).Warnings, "clock")
			wantAtMost(r, "end of coverage", r.Int("SELECT epoch(max(until))::BIGINT FROM etl.coverage"), time.Now().Add(-behind).Unix())
			wantLoaded(r, "search", searchable(r, "topic", time.Time{}))
			for range 30 {
				time.Sleep(2 * time.Minute)
				postTweet(r, sandbox.Draft{Topic: "topic"})
			}
			time.Sleep(time.Minute)
		}
	})
}

func TestMentionsLoseNoDayAndLeaveOutTheAccountsOwn(t *testing.T) {
	config := sandbox.Config{ExclusiveSinceDate: true, Accounts: []sandbox.Account{{Handle: "author", Tweets: 100, Mentions: 900, Span: 20 * oneDay}}}
	inWorld(t, config, func(r *apptest.Rig) {
		own := postTweet(r, sandbox.Draft{Author: "author", Mention: "author"})
		time.Sleep(time.Hour)
		for _, days := range []time.Duration{3, 18} {
			since := time.Now().Truncate(oneDay).Add(-days * oneDay)
			r.Must(pipeline.Done, "pull", "mentions", "author", "--since", timestamp(since))
			wantLoaded(r, "mentions", apptest.Without(apptest.TweetIDs(r.API.Mentions("author", since, time.Time{})), []int64{own.ID}))
		}
		wantEqual(r, "its own tweets from search", r.Int("SELECT count(*) FROM tweet_sources JOIN tweets ON id = tweet_id WHERE endpoint = '/search-tweets' AND user_id = "+accountID(r, "author")), 0)
	})
}

func TestACursorThatIsNotTextIsNoEnd(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		intercept(r, "/list-members", func(string) answer {
			return ok200(`{"users":[{"id":"77","username":"paid_for"}],"next_cursor":{"after":"77"}}`)
		})
		r.Must(pipeline.Partial, "pull", "list-members", decimal(sandbox.ListID))
		r.WantIDs("SELECT user_id FROM list_members", []int64{77})
	})
}

func TestReplayReadsAPaidAnswerThatWasRefusedWhenItCame(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		w, err := load.Open(r.T.Context(), load.Options{Folder: load.Folder(r.Warehouse), Log: slog.New(slog.DiscardHandler)})
		succeed(r, err)
		for _, body := range []string{`{"users":[{"id":"77","username":"paid_for"}]}`, `{"users":[{"id":"78","username":"cut_off"},{"id`} {
			succeed(r, pipeline.Keep(w, archive.Response{Kind: "followers", Target: "1", Endpoint: "/followers", Status: http.StatusOK, Body: []byte(body)}))
		}
		succeed(r, w.Close())
		r.Must(pipeline.Done, "rebuild", "--replay")
		r.WantIDs("SELECT id FROM users", []int64{77})
	})
}
