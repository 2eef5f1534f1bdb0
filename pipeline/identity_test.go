package pipeline_test

import (
	"fmt"
	"testing"
	"time"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
)

func TestAHandleKeepsTheSpellingOfTheAPI(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		succeed(r, r.API.Rename("demo_a", "other"), r.API.Rename("other", "Demo_A"))
		r.Must(pipeline.Done, "pull", "users", "demo_a", "@DEMO_A")
		wantEqual(r, "accounts", fmt.Sprint(r.Column("SELECT username FROM users")), "[Demo_A]")
		wantEqual(r, "requests of a second run", r.Collect(pipeline.Done, "pull", "users", "demo_a").Requests, 0)
	})
}

func TestATakenHandleInheritsNothing(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		before, after := accountID(r, "demo_a"), accountID(r, "demo_b")
		r.Must(pipeline.Done, "pull", "timeline", "demo_a", "--since", "2020-01-01")
		succeed(r, r.API.Rename("demo_a", "moved"), r.API.Rename("demo_b", "demo_a"))
		time.Sleep(25 * time.Hour)
		summary := r.Collect(pipeline.Done, "pull", "timeline", "demo_a", "--since", "2020-01-01")
		wantText(r, summary.Warnings, "@demo_a now means account "+after+", and no longer "+before)
		r.WantIDs(returnedBy("timeline")+" AND endpoint = '/user-tweets' AND target = '"+after+"'", apptest.TweetIDs(r.API.Timeline("demo_a")))
	})
}

func TestMentionsOfATakenHandleAreNotTheOldAccounts(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		r.Must(pipeline.Done, "pull", "mentions", accountID(r, "demo_a"))
		succeed(r, r.API.Rename("demo_a", "moved"), r.API.Rename("demo_b", "demo_a"))
		time.Sleep(time.Hour)
		mine, other := postTweet(r, sandbox.Draft{Mention: "moved"}), postTweet(r, sandbox.Draft{Mention: "demo_a"})
		r.Must(pipeline.Done, "pull", "mentions", accountID(r, "moved"))
		r.WantIDs(fmt.Sprintf("%s AND tweet_id IN (%d, %d)", returnedBy("mentions"), mine.ID, other.ID), []int64{mine.ID})
	})
}

func TestTheLaterCopyInABatchWins(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		intercept(r, "/info-batch", func(string) answer {
			return ok200(`{"users":[{"id":"101","username":"a","followers_count":5},{"id":"101","username":"a","followers_count":6}]}`)
		})
		r.Must(pipeline.Done, "pull", "users", "101")
		wantEqual(r, "followers", r.Int("SELECT followers_count FROM users"), 6)
	})
}

func TestUnavailableTargetsAreListedUntilTheyAreSeen(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		pull := []string{"pull", "followers", "demo_f", sandbox.ProtectedHandle, sandbox.SuspendedHandle, sandbox.MissingHandle}
		wantEqual(r, "unavailable", r.Collect(pipeline.Done, pull...).Sources[0].Unavailable, 3)
		again := r.Collect(pipeline.Done, pull...)
		wantEqual(r, "requests and unavailable", joined(again.Requests, again.Sources[0].Unavailable), "0 3")
		r.Must(pipeline.Partial, "pull", "followers", sandbox.MissingHandle)

		_, err := r.API.AddAccount(sandbox.MissingHandle)
		succeed(r, err, r.API.SetProtected(sandbox.ProtectedHandle, false))
		time.Sleep(7 * oneDay)
		wantEqual(r, "fetched", r.Collect(pipeline.Done, pull...).Sources[0].Fetched, 3)
		wantEqual(r, "listed", fmt.Sprint(r.Column("SELECT '[' || target || ']' FROM etl.unavailable")), "[[@demo_suspended]]")
	})
}

func TestAHiddenTweetIsUnavailableUntilAnyKindSeesIt(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		hidden := postTweet(r, sandbox.Draft{Author: "demo_f"})
		succeed(r, r.API.SetProtected("demo_f", true))
		r.Must(pipeline.Done, "pull", "tweets", decimal(hidden.ID), decimal(r.API.PopularTweetID()))
		r.WantIDs("SELECT target FROM etl.unavailable", []int64{hidden.ID})
		succeed(r, r.API.SetProtected("demo_f", false))
		time.Sleep(time.Minute)
		r.Must(pipeline.Done, "pull", "timeline", "demo_f")
		r.WantIDs("SELECT target FROM etl.unavailable", nil)
	})
}

func TestMentionsFollowAnAccountThroughARename(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		first, second := accountID(r, "demo_a"), accountID(r, "demo_b")
		r.Must(pipeline.Done, "pull", "users", first, second)
		time.Sleep(time.Hour)
		postTweet(r, sandbox.Draft{Mention: "demo_a"})
		time.Sleep(time.Hour)
		succeed(r, r.API.Rename("demo_a", "moved"), r.API.Rename("demo_b", "demo_a"))
		time.Sleep(time.Hour)
		postTweet(r, sandbox.Draft{Mention: "moved"})
		postTweet(r, sandbox.Draft{Mention: "demo_a"})
		time.Sleep(time.Hour)
		for _, account := range []struct{ id, handle string }{{first, "moved"}, {second, "demo_a"}} {
			r.Must(pipeline.Done, "pull", "mentions", account.id, "--since", "2020-01-01")
			r.WantIDs(returnedBy("mentions")+" AND target = '"+account.id+"'", apptest.TweetIDs(r.API.Mentions(account.handle, time.Time{}, time.Time{})))
		}
		wantEqual(r, "requests of the next run", r.Collect(pipeline.Done, "pull", "mentions", first).Requests <= 3, true)
	})
}

func TestMentionsFromBeforeAHandleWasTakenAreNotCovered(t *testing.T) {
	inWorld(t, evenPages, func(r *apptest.Rig) {
		r.Must(pipeline.Done, "pull", "users", "demo_a")
		succeed(r, r.API.Rename("demo_a", "moved"), r.API.Rename("demo_b", "demo_a"))
		time.Sleep(2 * oneDay)
		mine := postTweet(r, sandbox.Draft{Mention: "demo_a"})
		time.Sleep(time.Hour)
		wantText(r, r.Collect(pipeline.Done, "pull", "mentions", "demo_a").Warnings, "is not covered")
		r.WantIDs(returnedBy("mentions"), []int64{mine.ID})
	})
}
