package pipeline_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
)

func TestRepliesAndQuotesPastTheirEndpointsCapAreSearchedFor(t *testing.T) {
	for _, kind := range []string{"replies", "quotes"} {
		t.Run(kind, func(t *testing.T) {
			inWorld(t, sandbox.Config{ReactionCap: 40}, func(r *apptest.Rig) {
				id := postTweet(r, sandbox.Draft{Author: "demo_a"}).ID
				draft := map[string]sandbox.Draft{"replies": {ReplyTo: id}, "quotes": {QuoteOf: id}}[kind]
				var want []int64
				for _, more := range []int{400, 50, 0} {
					for range more {
						time.Sleep(time.Second)
						want = append(want, postTweet(r, draft).ID)
					}
					time.Sleep(2 * oneDay)
					run := r.Collect(pipeline.Done, "pull", kind, decimal(id))
					wantLoaded(r, kind, want)
					wantEqual(r, "short", run.Sources[0].Short, 0)
					if more == 0 {
						wantEqual(r, "quiet, and requests", joined(run.Sources[0].Quiet, run.Requests), "1 1")
					}
				}
			})
		})
	}
}

func TestARefreshThatReachesNoStoredReplySearchesForTheRest(t *testing.T) {
	inWorld(t, sandbox.Config{ReactionCap: 40}, func(r *apptest.Rig) {
		id := postTweet(r, sandbox.Draft{Author: "demo_a"}).ID
		var want []int64
		for _, more := range []int{40, 50} {
			for range more {
				time.Sleep(time.Second)
				want = append(want, postTweet(r, sandbox.Draft{ReplyTo: id}).ID)
			}
			time.Sleep(oneDay)
			r.Must(pipeline.Done, "pull", "replies", decimal(id))
			wantLoaded(r, "replies", want)
		}
	})
}

func TestTheRepliesToAReplyDoNotCostItsWholeConversation(t *testing.T) {
	inWorld(t, sandbox.Config{ReactionCap: 20}, func(r *apptest.Rig) {
		root := postTweet(r, sandbox.Draft{Author: "demo_a"}).ID
		reply := postTweet(r, sandbox.Draft{Author: "demo_b", ReplyTo: root}).ID
		for i := range 600 {
			time.Sleep(time.Second)
			postTweet(r, sandbox.Draft{ReplyTo: map[bool]int64{true: reply, false: root}[i%10 == 0]})
		}
		time.Sleep(time.Hour)
		wantAtMost(r, "requests", r.Collect(pipeline.Done, "pull", "replies", decimal(reply)).Requests, 12)
		r.WantIDs(returnedBy("replies"), apptest.TweetIDs(r.API.Replies(reply)))
	})
}

func TestRepliesThatStayFarShortAreTriedAgainWhenDue(t *testing.T) {
	inWorld(t, sandbox.Config{ReactionCap: 20}, func(r *apptest.Rig) {
		id := r.API.PopularTweetID()
		intercept(r, "/search-tweets", func(string) answer { return ok200(`{"tweets":[]}`) })
		pull := []string{"pull", "replies", decimal(id)}
		for _, c := range []struct {
			wait time.Duration
			pays bool
		}{{0, true}, {time.Hour, false}, {2 * oneDay, true}} {
			time.Sleep(c.wait)
			run := r.Collect(pipeline.Done, pull...)
			wantEqual(r, fmt.Sprint("short, and whether it paid after ", c.wait), joined(run.Sources[0].Short, run.Requests > 0), joined(1, c.pays))
		}
		wantText(r, r.Must(pipeline.Done, pull...).Stdout, "1 short")
		wantEqual(r, "expected", r.Int("SELECT expected FROM etl.shortfalls"), int64(len(r.API.Replies(id))))
	})
}

func TestAShortWalkIsNoBaselineForGains(t *testing.T) {
	inWorld(t, sandbox.Config{FollowerCap: 200}, func(r *apptest.Rig) {
		walk := []string{"pull", "followers", "duckdb", "--refresh", "0"}
		wantEqual(r, "short", r.Collect(pipeline.Done, walk...).Sources[0].Short, 1)
		r.API.SetFollowerCap(0)
		time.Sleep(time.Hour)
		wantEqual(r, "fetched", r.Collect(pipeline.Done, walk...).Sources[0].Fetched, 1)
		wantEqual(r, "follows, changes and shortfalls", joined(r.Int("SELECT count(*) FROM follows"),
			r.Int("SELECT count(*) FROM follow_changes"), r.Int("SELECT count(*) FROM etl.shortfalls")), "1500 0 0")
	})
}

func TestThosePushedPastACapDoNotLeave(t *testing.T) {
	for name, c := range map[string]struct {
		config      sandbox.Config
		pull, table string
		target      string
		join        func(*sandbox.Server, string) error
	}{
		"followers":                   {sandbox.Config{FollowerCap: 1000}, "followers", "follows", "duckdb", func(api *sandbox.Server, h string) error { return api.Follow(h, "duckdb") }},
		"followers just past the cap": {sandbox.Config{FollowerCap: 1400}, "followers", "follows", "duckdb", func(api *sandbox.Server, h string) error { return api.Follow(h, "duckdb") }},
		"members": {
			sandbox.Config{CommunityMembers: 9400, MemberCap: 9300}, "community-members", "community_members", decimal(sandbox.CommunityID),
			func(api *sandbox.Server, h string) error { return api.SetCommunityMember(h, true) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, c.config, func(r *apptest.Rig) {
				for run := range 3 {
					r.Must(pipeline.Done, "pull", c.pull, c.target, "--refresh", "0")
					for i := range 5 {
						user, err := r.API.AddAccount(fmt.Sprint("newcomer", run, "x", i))
						succeed(r, err, c.join(r.API, user.Username))
					}
					time.Sleep(time.Hour)
				}
				wantEqual(r, "ended spells", r.Int("SELECT count(ended_at) FROM "+c.table), 0)
			})
		})
	}
}

func TestWalksThatEachDropAnotherAccountEndNoFollow(t *testing.T) {
	inWorld(t, sandbox.Config{}, func(r *apptest.Rig) {
		followers := r.API.Followers("demo_a")
		for run, dropped := range followers[:3] {
			r.API.SetDropped(dropped.Username, true)
			r.Must(pipeline.Done, "pull", "followers", "demo_a", "--refresh", "0")
			r.API.SetDropped(dropped.Username, false)
			user, err := r.API.AddAccount(fmt.Sprint("newcomer", run))
			succeed(r, err, r.API.Follow(user.Username, "demo_a"))
			time.Sleep(time.Hour)
		}
		wantEqual(r, "ended spells", r.Int("SELECT count(ended_at) FROM follows"), 0)
	})
}

func TestAnAccountThatTheFirstWalkLeftOutIsNoGain(t *testing.T) {
	for _, place := range []int{0, 1, 198, 700, 1499} {
		t.Run(fmt.Sprint(place), func(t *testing.T) {
			inWorld(t, evenPages, func(r *apptest.Rig) {
				walk := []string{"pull", "followers", "duckdb", "--refresh", "0"}
				followers := r.API.Followers("duckdb")
				r.API.SetDropped(followers[place].Username, true)
				r.Must(pipeline.Done, walk...)
				r.API.SetDropped(followers[place].Username, false)
				time.Sleep(time.Hour)
				var gained []int64
				for i := range 2 {
					user, err := r.API.AddAccount(fmt.Sprint("newcomer", i))
					succeed(r, err, r.API.Follow(user.Username, "duckdb"))
					gained = append(gained, user.ID)
				}
				// One who left and came back stands above the gains.
				succeed(r, r.API.Unfollow(followers[50].Username, "duckdb"), r.API.Follow(followers[50].Username, "duckdb"))
				if place == 700 {
					r.Must(pipeline.Paused, append(walk, "--max-requests", "4")...)
				}
				r.Must(pipeline.Done, walk...)
				r.WantIDs("SELECT other_id FROM follow_changes", gained)
			})
		})
	}
}

func TestAnArrivalAfterTheCountHidesNoDroppedFollower(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		walk := []string{"pull", "followers", "demo_a", "--refresh", "0"}
		r.Must(pipeline.Done, walk...)
		time.Sleep(time.Hour)
		r.API.SetDropped(r.API.Followers("demo_a")[3].Username, true)
		arrive := sync.OnceFunc(func() {
			_, err := r.API.AddAccount("newcomer")
			succeed(r, err, r.API.Follow("newcomer", "demo_a"))
		})
		intercept(r, "/followers", func(string) answer { arrive(); return answer{} })
		r.Must(pipeline.Done, walk...)
		r.WantIDs(endedFollows, nil)
	})
}

func TestRetweetChecksAreBoundedAndShareOneWalk(t *testing.T) {
	inWorld(t, sandbox.Config{EndlessChecks: true}, func(r *apptest.Rig) {
		tweet := r.API.PopularTweetID()
		check := []string{"pull", "check-retweet", "--subject", decimal(tweet)}
		wantAtMost(r, "requests for one account", r.Collect(pipeline.Done, append(check, "demo_e")...).Requests, 10)

		crowd := r.API.Crowd(200)
		wantAtMost(r, "requests for 200", r.Collect(pipeline.Done, append(check, "--file", r.Write("crowd.txt", handleList(crowd)))...).Requests, 20)
		others := apptest.Without(apptest.UserIDs(crowd), apptest.UserIDs(r.API.Retweeters(tweet)))
		r.WantIDs("SELECT user_id FROM checks WHERE result", apptest.Without(apptest.UserIDs(crowd), others))
		wantEqual(r, "checks", r.Int("SELECT count(*) FROM checks"), 201)
	})
}
