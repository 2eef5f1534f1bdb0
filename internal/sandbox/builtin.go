package sandbox

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Fixed parts of every world. It also has the topics "duckdb" and "ducklake",
// and the accounts "duckdb" and "demo_a" to "demo_f".
const (
	// ListID names a list whose members include demo_a to demo_f.
	ListID int64 = 1700000000000000101
	// CommunityID names a community whose members include demo_a to demo_f.
	CommunityID int64 = 1700000000000000202
	// SpaceID names a Space that has ended.
	SpaceID = "1SandboxSpace"
	// WOEID is the only place that has trends.
	WOEID = 1

	// StarHandle wrote [World.PopularTweetID] and [World.ArticleID], and hosted the Space.
	StarHandle = "demo_star"
	// ProtectedHandle is a protected account.
	ProtectedHandle = "demo_protected"
	// SuspendedHandle is a suspended account.
	SuspendedHandle = "demo_suspended"
	// MissingHandle belongs to no account.
	MissingHandle = "demo_missing"
)

const (
	day  = 24 * time.Hour
	year = 365 * day
)

// WatchlistHandle names the nth account of [Config.Watchlist], from "demo_0001".
func WatchlistHandle(n int) string { return fmt.Sprintf("demo_%04d", n) }

var teamHandles = []string{"demo_a", "demo_b", "demo_c", "demo_d", "demo_e", "demo_f"}

var builtinAccounts = []Account{
	{Handle: "duckdb", Tweets: 120, Retweets: 15, Followers: 1500, Following: 60, Mentions: 90},
	{Handle: "demo_a", Tweets: 140, Retweets: 20, Followers: 450, Following: 230, Mentions: 50},
	{Handle: "demo_b", Tweets: 90, Retweets: 12, Followers: 210, Following: 80, Mentions: 25},
	{Handle: "demo_c", Tweets: 60, Retweets: 8, Followers: 120, Following: 45, Mentions: 10},
	{Handle: "demo_d", Tweets: 45, Retweets: 5, Followers: 75, Following: 30, Mentions: 5},
	{Handle: "demo_e", Tweets: 25, Retweets: 3, Followers: 30, Following: 20},
	{Handle: "demo_f", Tweets: 12, Retweets: 1, Ancient: 4, Followers: 8, Following: 5},
	{Handle: StarHandle, Tweets: 20, Followers: 300, Following: 25},
	{Handle: ProtectedHandle, Tweets: 15, Followers: 10, Following: 10, Protected: true},
	{Handle: SuspendedHandle, Tweets: 15, Suspended: true},
}

var builtinTopics = []Topic{
	{Word: "duckdb", Tweets: 450, Span: 29 * day, BurstShare: 0.1, Bursts: 1, BurstLength: time.Hour, Discussed: 4},
	{Word: "ducklake", Tweets: 150, Span: 29 * day, Discussed: 2},
}

func (c Config) allAccounts() []Account {
	var watchlist []Account
	for n := 1; n <= c.Watchlist; n++ {
		watchlist = append(watchlist, Account{
			Handle: WatchlistHandle(n), Tweets: 24 + n*7%25, Retweets: n % 4, Followers: n % 17, Following: n % 11,
		})
	}
	return override(slices.Concat(builtinAccounts, watchlist, c.Accounts), func(a Account) string { return a.Handle })
}

func (c Config) allTopics() []Topic {
	return override(slices.Concat(builtinTopics, c.Topics), func(t Topic) string { return t.Word })
}

// override lets a later item take the place of an earlier one with the same name.
func override[T any](items []T, name func(T) string) []T {
	var kept []T
	places := map[string]int{}
	for _, item := range items {
		key := strings.ToLower(name(item))
		if at, ok := places[key]; ok {
			kept[at] = item
			continue
		}
		places[key] = len(kept)
		kept = append(kept, item)
	}
	return kept
}
