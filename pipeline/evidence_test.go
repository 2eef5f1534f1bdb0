package pipeline_test

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"sorsa-etl/extract/client"
	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/load"
	"sorsa-etl/load/duck"
	"sorsa-etl/pipeline"
	"sorsa-etl/pipeline/plan"
)

// TestNothingIsCompleteWithoutEvidence collects each feed and list kind in random
// worlds, with lies, faults, small budgets, kills and changes between the runs.
// SORSA_TEST_SEEDS says which, as a number or as first-last.
func TestNothingIsCompleteWithoutEvidence(t *testing.T) {
	t.Parallel()
	from, to, isRange := strings.Cut(cmp.Or(os.Getenv("SORSA_TEST_SEEDS"), strconv.Itoa(len(subjects))), "-")
	if !isRange {
		from, to = "1", from
	}
	first, firstErr := strconv.ParseUint(from, 10, 64)
	last, lastErr := strconv.ParseUint(to, 10, 64)
	if err := cmp.Or(firstErr, lastErr); err != nil {
		t.Fatal(err)
	}
	for seed := first; seed <= last; seed++ {
		subject := subjects[seed%uint64(len(subjects))]
		t.Run(fmt.Sprint(seed, " ", subject.kind), func(t *testing.T) {
			dice := rand.New(rand.NewPCG(seed, 1))
			inWorld(t, lyingWorld(seed, dice, subject), func(r *apptest.Rig) { newTrial(r, dice, subject).play() })
		})
	}
}

// subject is a kind in a world: its target, its ground truth, and how that changes.
type subject struct {
	kind      string
	noReplies bool
	// grow sizes the world for it.
	grow   func(*sandbox.Config, *rand.Rand)
	target func(*trial) string
	// tweets is the truth of a feed, for a range that an endpoint or a half has covered, or of a list of tweets.
	tweets func(t *trial, coveredBy string) []sandbox.Tweet
	// users is the truth of a list of accounts, and stored the query for what is loaded of it.
	users  func(*trial) []sandbox.User
	stored string
	// draft makes a new tweet, and set has an account join or leave.
	draft func(*trial) sandbox.Draft
	set   func(t *trial, handle string, in bool) error
}

func fixed(target string) func(*trial) string { return func(*trial) string { return target } }

func popular(t *trial) string { return decimal(t.API.PopularTweetID()) }

func growAuthor(c *sandbox.Config, dice *rand.Rand) {
	c.Accounts = []sandbox.Account{{
		Handle: "author", Tweets: upTo(dice, 1000), Retweets: dice.IntN(30), Span: 20 * oneDay, TimelineEndsAfter: dice.IntN(2) * dice.IntN(100),
	}}
}

func growFollows(c *sandbox.Config, dice *rand.Rand) {
	c.Accounts = []sandbox.Account{{Handle: "author", Followers: upTo(dice, 900), Following: upTo(dice, 500)}}
}

func capReactions(c *sandbox.Config, dice *rand.Rand) {
	c.ReactionCap = dice.IntN(2) * (1 + dice.IntN(5))
}

// upTo is mostly small, since ends are where the faults are.
func upTo(dice *rand.Rand, most int) int { return int(float64(most) * math.Pow(dice.Float64(), 4)) }

func ownTweets(t *trial, coveredBy string) (tweets []sandbox.Tweet) {
	own := t.API.OwnTweets("author")
	for _, tweet := range own {
		toOthers := tweet.InReplyToID != 0 && !strings.EqualFold(tweet.InReplyToUsername, "author")
		wanted := map[string]bool{
			"/user-tweets": true, "/search-tweets": tweet.BySearch, "replies": toOthers,
			// Without replies, a search stands in below the endpoint's reach.
			"posts": !toOthers && (tweet.BySearch || tweet.ByTimeline || !t.noReplies),
			"":      (tweet.BySearch || tweet.ByTimeline) && (!toOthers || !t.noReplies),
		}
		if wanted[coveredBy] {
			tweets = append(tweets, tweet.Tweet)
		}
	}
	return tweets
}

func ownDraft(t *trial) sandbox.Draft {
	other := t.API.PopularTweetID()
	return []sandbox.Draft{{Author: "author"}, {Author: "author", ReplyTo: other}, {Author: "author", ReplyTo: t.lastPlain}, {Author: "author", RetweetOf: t.anotherTweet()}}[t.dice.IntN(4)]
}

func members(table string) string {
	return "SELECT user_id AS id, ended_at IS NOT NULL AS ended FROM " + table
}

var subjects = []subject{
	{kind: "search", target: fixed("topic"),
		grow: func(c *sandbox.Config, dice *rand.Rand) {
			tweets := upTo(dice, 1000)
			c.Topics = []sandbox.Topic{{Word: "topic", Tweets: tweets, BurstShare: dice.Float64() / 2, SameSecond: dice.IntN(1 + min(tweets/2, 90))}}
		},
		tweets: func(t *trial, _ string) []sandbox.Tweet { return t.API.Search("topic", time.Time{}, time.Time{}) },
		draft:  func(*trial) sandbox.Draft { return sandbox.Draft{Topic: "topic"} }},
	{kind: "mentions", target: fixed("author"),
		grow: func(c *sandbox.Config, dice *rand.Rand) {
			c.Accounts, c.ExclusiveSinceDate = []sandbox.Account{{Handle: "author", Tweets: 5, Span: 20 * oneDay, Mentions: upTo(dice, 600)}}, dice.IntN(2) == 0
		},
		tweets: func(t *trial, _ string) []sandbox.Tweet { return t.API.Mentions("author", time.Time{}, time.Time{}) },
		draft:  func(*trial) sandbox.Draft { return sandbox.Draft{Mention: "author"} }},
	{kind: "timeline", grow: growAuthor, target: fixed("author"), tweets: ownTweets, draft: ownDraft},
	{kind: "timeline", grow: growAuthor, target: func(t *trial) string { return accountID(t.Rig, "author") }, tweets: ownTweets, draft: ownDraft},
	{kind: "timeline", noReplies: true, grow: growAuthor, target: fixed("author"), tweets: ownTweets, draft: ownDraft},
	{kind: "list-tweets", target: fixed(decimal(sandbox.ListID)),
		grow: func(c *sandbox.Config, dice *rand.Rand) { c.ListHorizon = dice.IntN(2) * dice.IntN(120) },
		tweets: func(t *trial, coveredBy string) []sandbox.Tweet {
			if coveredBy == "/list-tweets" {
				return t.API.ListTweets()
			}
			return t.API.Search("list:"+decimal(sandbox.ListID), time.Time{}, time.Time{})
		},
		draft: func(t *trial) sandbox.Draft { return sandbox.Draft{Author: t.API.ListMembers()[0].Username} }},
	{kind: "community-tweets", target: fixed(decimal(sandbox.CommunityID)),
		tweets: func(t *trial, _ string) []sandbox.Tweet { return t.API.CommunityTweets("") },
		draft:  func(*trial) sandbox.Draft { return sandbox.Draft{Author: "demo_a", InCommunity: true} }},
	{kind: "community-search", target: fixed(decimal(sandbox.CommunityID)),
		tweets: func(t *trial, _ string) []sandbox.Tweet { return t.API.CommunityTweets("topic") },
		draft:  func(*trial) sandbox.Draft { return sandbox.Draft{Author: "demo_a", InCommunity: true, Topic: "topic"} }},

	{kind: "replies", grow: capReactions, target: popular,
		tweets: func(t *trial, _ string) []sandbox.Tweet { return t.API.Replies(t.API.PopularTweetID()) },
		draft:  func(t *trial) sandbox.Draft { return sandbox.Draft{ReplyTo: t.API.PopularTweetID()} }},
	{kind: "quotes", grow: capReactions, target: popular,
		tweets: func(t *trial, _ string) []sandbox.Tweet { return t.API.Quotes(t.API.PopularTweetID()) },
		draft:  func(t *trial) sandbox.Draft { return sandbox.Draft{QuoteOf: t.API.PopularTweetID()} }},
	{kind: "retweeters", target: popular, stored: members("retweeters"),
		users: func(t *trial) []sandbox.User { return t.API.Retweeters(t.API.PopularTweetID()) }},
	{kind: "followers", grow: growFollows, target: fixed("author"), stored: "SELECT follower_id AS id, ended_at IS NOT NULL AS ended FROM follows",
		users: func(t *trial) []sandbox.User { return t.API.Followers("author") },
		set: func(t *trial, handle string, in bool) error {
			return map[bool]func(string, string) error{true: t.API.Follow, false: t.API.Unfollow}[in](handle, "author")
		}},
	{kind: "following", grow: growFollows, target: fixed("author"), stored: "SELECT followed_id AS id, ended_at IS NOT NULL AS ended FROM follows",
		users: func(t *trial) []sandbox.User { return t.API.Following("author") },
		set: func(t *trial, handle string, in bool) error {
			return map[bool]func(string, string) error{true: t.API.Follow, false: t.API.Unfollow}[in]("author", handle)
		}},
	{kind: "verified-followers", target: fixed("duckdb"), stored: "SELECT follower_id AS id, ended_at IS NOT NULL AS ended FROM follows",
		users: func(t *trial) []sandbox.User { return t.API.VerifiedFollowers("duckdb") }},
	{kind: "list-members", target: fixed(decimal(sandbox.ListID)), stored: members("list_members"),
		users: func(t *trial) []sandbox.User { return t.API.ListMembers() },
		set:   func(t *trial, handle string, in bool) error { return t.API.SetListMember(handle, in) }},
	{kind: "list-followers", target: fixed(decimal(sandbox.ListID)), stored: members("list_followers"),
		users: func(t *trial) []sandbox.User { return t.API.ListFollowers() },
		set:   func(t *trial, handle string, in bool) error { return t.API.SetListFollower(handle, in) }},
	{kind: "community-members", target: fixed(decimal(sandbox.CommunityID)), stored: members("community_members"),
		users: func(t *trial) []sandbox.User { return t.API.CommunityMembers() },
		set:   func(t *trial, handle string, in bool) error { return t.API.SetCommunityMember(handle, in) }},
	{kind: "user-search", target: fixed("demo"), stored: "SELECT user_id AS id, false AS ended FROM user_sources",
		users: func(t *trial) []sandbox.User { return t.API.SearchUsers("demo") }},
}

func lyingWorld(seed uint64, dice *rand.Rand, s subject) sandbox.Config {
	config := sandbox.Config{
		Seed: seed, LieRate: min(0.1, dice.Float64()/5), Latency: time.Duration(dice.IntN(3)) * time.Second,
		IndexDelay: time.Duration(dice.IntN(9)) * time.Minute,
	}
	if s.grow != nil {
		s.grow(&config, dice)
	}
	return config
}

// trial is a few days in the life of one source.
type trial struct {
	*apptest.Rig
	subject
	dice      *rand.Rand
	warehouse *load.Warehouse
	source    plan.Source
	history   []string
	lastPlain int64
	// joined and left hold the accounts that truly did, and dropped those that the API has left out once.
	joined, left, dropped []int64
	originals             []sandbox.Tweet
}

func newTrial(r *apptest.Rig, dice *rand.Rand, s subject) *trial {
	t := &trial{Rig: r, subject: s, dice: dice}
	t.source = plan.Source{Name: "trial", Kind: plan.KindNamed(s.kind), Targets: []string{s.target(t)}, NoReplies: s.noReplies}
	switch {
	case t.source.Kind.IsFeed():
		t.source.Since.At = time.Now().Add(-time.Duration(1+dice.IntN(25*24)) * time.Hour)
	default:
		t.source.Refresh = new(time.Duration)
	}
	if t.source.Kind.Second == plan.SecondQuery {
		t.source.Query = "topic"
	}
	var err error
	t.warehouse, err = load.Open(r.T.Context(), load.Options{Folder: load.Folder(r.Warehouse), Log: slog.New(slog.DiscardHandler)})
	succeed(r, err)
	r.T.Cleanup(func() { succeed(r, t.warehouse.Close()) })
	return t
}

func (t *trial) fatalf(format string, args ...any) {
	t.T.Helper()
	t.T.Fatalf("%s\nafter %s", fmt.Sprintf(format, args...), strings.Join(t.history, "\nthen "))
}

func (t *trial) play() {
	if t.set != nil && len(t.users(t)) > 0 && t.dice.IntN(2) == 0 {
		t.drop(t.users(t)[t.dice.IntN(len(t.users(t)))])
	}
	for range 3 {
		t.API.SetFaultRate(float64(t.dice.IntN(3)) / 8)
		survive := -1
		if t.dice.IntN(3) == 0 {
			survive = 2 + t.dice.IntN(12)
		}
		t.run(3+upTo(t.dice, 60), survive)
		if t.dice.IntN(6) == 0 {
			t.API.ExpireCursors()
		}
		t.worldChanges()
	}
	t.API.SetFaultRate(0)
	time.Sleep(oneDay)
	// The first finishes what is paused. A spell may end only when two new walks have missed it.
	budget := 3 + upTo(t.dice, 200)
	for range map[bool]int{false: 2, true: 3}[t.set != nil] {
		t.finish(budget)
		budget = 1000
	}
	t.checkEnd()
}

func (t *trial) finish(budget int) {
	for range 100 {
		time.Sleep(time.Minute)
		if t.run(budget, -1).Status == pipeline.Done {
			return
		}
	}
	t.fatalf("it never finishes")
}

func (t *trial) run(budget, survive int) pipeline.Summary {
	job := plan.NewJob()
	job.Budget.Run, job.Sources = int64(budget), []plan.Source{t.source}
	keys, err := client.ParseKeys(apptest.Key)
	succeed(t.Rig, err)
	summary, err := pipeline.RunIn(t.T.Context(), t.warehouse, job, pipeline.Environment{
		API: client.Options{BaseURL: t.Env["SORSA_BASE_URL"], Keys: keys, Transport: t.Rig, Isolated: true},
		Log: slog.New(slog.DiscardHandler), Stdin: func() io.Reader { return nil },
	}, survive)
	t.history = append(t.history, fmt.Sprintf("%s: %d of %d requests, %v %+v", timestamp(time.Now()), summary.Requests, budget, err, summary.Sources))
	if !errors.Is(err, pipeline.ErrKilled) && !slices.Contains([]pipeline.Status{pipeline.Done, pipeline.Paused, pipeline.Partial}, summary.Status) {
		t.fatalf("it failed")
	}
	if t.source.Kind.IsFeed() {
		t.checkCoverage()
	} else if t.users != nil {
		t.checkSpells()
	}
	return summary
}

func stored[T any](t *trial, query string) (rows []T) {
	succeed(t.Rig, t.warehouse.With(t.T.Context(), func(s *duck.Session) (err error) {
		rows, err = duck.All[T](s, query)
		return err
	}))
	return rows
}

// anotherTweet returns a tweet that the author has not retweeted yet.
func (t *trial) anotherTweet() int64 {
	if t.originals == nil {
		t.originals = t.API.Search("duckdb", time.Time{}, time.Time{})
	}
	t.originals = t.originals[1:]
	return t.originals[0].ID
}

func (t *trial) worldChanges() {
	step := []time.Duration{time.Second, 2 * time.Minute, time.Hour}[t.dice.IntN(3)]
	for n := upTo(t.dice, 60); n > 0 && t.draft != nil; n-- {
		time.Sleep(time.Duration(t.dice.IntN(3)) * step)
		draft := t.draft(t)
		// The world refuses a second retweet of one tweet.
		if tweet, err := t.API.Post(draft); err == nil && draft.ReplyTo == 0 && draft.RetweetOf == 0 {
			t.lastPlain = tweet.ID
		}
	}
	if t.set != nil {
		t.membersChange()
	}
	time.Sleep(step)
}

func (t *trial) membersChange() {
	for _, id := range t.dropped {
		user, _ := t.API.UserByID(id)
		t.API.SetDropped(user.Username, false)
	}
	for range t.dice.IntN(3) {
		user, err := t.API.AddAccount(fmt.Sprint("newcomer", len(t.joined)))
		succeed(t.Rig, err, t.set(t, user.Username, true))
		t.joined = append(t.joined, user.ID)
	}
	all := t.users(t)
	if len(all) < 2 {
		return
	}
	switch user := all[t.dice.IntN(len(all))]; {
	case t.dice.IntN(2) == 0:
		succeed(t.Rig, t.set(t, user.Username, false))
		t.left = append(t.left, user.ID)
	case len(t.history) < 3 && !slices.Contains(t.dropped, user.ID) && !t.leavesDroppedOnTop(user):
		t.drop(user)
	}
}

// leavesDroppedOnTop reports whether, without an account, one that was dropped before
// is the newest of those from the start. With the count as far off as before, the API
// then answers exactly as it would for a gain on a list that has a suspended member.
func (t *trial) leavesDroppedOnTop(without sandbox.User) bool {
	rest := apptest.Without(apptest.UserIDs(t.users(t)), append(slices.Clone(t.joined), without.ID))
	return len(rest) > 0 && slices.Contains(t.dropped, rest[0])
}

// drop has the API leave an account out of its lists until the world next changes.
func (t *trial) drop(user sandbox.User) {
	t.API.SetDropped(user.Username, true)
	t.dropped = append(t.dropped, user.ID)
}

func (t *trial) returned() []int64 { return stored[int64](t, returnedBy(t.kind)) }

func between(tweets []sandbox.Tweet, since, until time.Time) []int64 {
	return apptest.TweetIDs(slices.DeleteFunc(tweets, func(t sandbox.Tweet) bool {
		return t.CreatedAt.Unix() < since.Unix() || t.CreatedAt.Unix() >= until.Unix()
	}))
}

type storedRange struct {
	CoveredBy    string
	Since, Until time.Time
}

func (t *trial) checkCoverage() []storedRange {
	ranges := stored[storedRange](t, "SELECT endpoint AS covered_by, since, until FROM etl.coverage UNION ALL SELECT half, since, until FROM etl.partial_coverage ORDER BY since")
	loaded := t.returned()
	for _, c := range ranges {
		if missing := apptest.Without(between(t.tweets(t, c.CoveredBy), c.Since, c.Until), loaded); len(missing) > 0 {
			tweet, _ := t.API.Tweet(missing[0])
			t.fatalf("%s covered %s to %s, but %d tweets are missing, such as %+v", c.CoveredBy, c.Since, c.Until, len(missing), tweet)
		}
	}
	return ranges
}

func (t *trial) checkSpells() (open []int64) {
	for _, spell := range stored[struct {
		ID    int64
		Ended bool
	}](t, t.stored) {
		if !spell.Ended {
			open = append(open, spell.ID)
		} else if !slices.Contains(t.left, spell.ID) {
			t.fatalf("the spell of %d ended, though it never left", spell.ID)
		}
	}
	if !strings.HasPrefix(t.kind, "follow") {
		return open
	}
	if gained := apptest.Without(stored[int64](t, "SELECT other_id FROM follow_changes WHERE change = 'gain'"), t.joined); len(gained) > 0 {
		t.fatalf("%d accounts count as gained, though they were there from the start", len(gained))
	}
	return open
}

func (t *trial) checkEnd() {
	if t.users != nil {
		open, truth := t.checkSpells(), apptest.UserIDs(t.users(t))
		if missing, extra := apptest.Without(truth, open), apptest.Without(open, truth); len(missing)+len(extra) > 0 {
			t.fatalf("the list lacks %v, and has %v too many", missing, extra)
		}
		return
	}
	loaded, since := t.returned(), t.source.Since.At
	if missing := apptest.Without(between(t.tweets(t, ""), since, time.Now()), loaded); len(missing) > 0 {
		t.fatalf("%d tweets are missing: %v", len(missing), missing)
	}
	all := map[bool]string{true: "/user-tweets", false: "/list-tweets"}[t.kind == "timeline"]
	for _, id := range apptest.Without(loaded, apptest.TweetIDs(slices.Concat(t.tweets(t, all), t.API.ExtraTweets()))) {
		// A timeline shows some tweets by others.
		if tweet, _ := t.API.Tweet(id); t.kind != "timeline" || decimal(tweet.UserID) == accountID(t.Rig, "author") {
			t.fatalf("%d is not one of its tweets", id)
		}
	}
	if !t.source.Kind.IsFeed() {
		return
	}
	reached := since.Truncate(time.Second)
	for _, c := range t.checkCoverage() {
		if whole := strings.HasPrefix(c.CoveredBy, "/") || t.noReplies && c.CoveredBy == "posts"; whole && !c.Since.After(reached) && c.Until.After(reached) {
			reached = c.Until
		}
	}
	if time.Since(reached) > time.Hour {
		t.fatalf("it is covered only up to %s", reached)
	}
}
