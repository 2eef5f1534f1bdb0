package sandbox

import "time"

// Config describes a world and how it is served. The zero value is the built-in
// world with every quirk, no latency, limits or faults, open to any non-empty key.
type Config struct {
	// Seed picks the world.
	Seed uint64
	// Now is the end of the generated history. The default is the current time.
	Now time.Time
	// Users is the least size of the anonymous crowd that follows, replies and
	// writes about topics. The crowd grows to fit Accounts and Topics.
	Users int
	// Accounts are added to the built-in ones, replacing any with the same handle.
	Accounts []Account
	// Topics are added to the built-in ones, replacing any with the same word.
	Topics []Topic
	// Watchlist adds this many accounts, named by [WatchlistHandle], each with a
	// few dozen tweets in the last 30 days.
	Watchlist int
	// CommunityMembers is the least size of the community, which otherwise has 70 members.
	CommunityMembers int
	// ListTweets adds this many tweets by the list's members in the last 30 days.
	ListTweets int

	// Without turns quirks off, for tests that count pages exactly.
	Without Quirk
	// IndexDelay is how old a tweet must be before search and /mentions find it.
	IndexDelay time.Duration

	// LieRate is the share of pages that tell a lie, from 0 to 1. See [Lie].
	LieRate float64
	// Lies are the lies that they tell. The default is all of them.
	Lies []Lie
	// DropRate is the share of its matches that a search or /mentions silently leaves out, from
	// 0 to 1, in clumps of DropClump tweets in a row. Which they are depends on the query and its bounds.
	DropRate  float64
	DropClump int
	// Breach names one of [Breaches], an assumption of the program that this API breaks.
	Breach string
	// CursorField takes the place of the name next_cursor in answers, but not in requests.
	CursorField string
	// ExclusiveSinceDate makes /mentions leave out the day that since_date names.
	ExclusiveSinceDate bool
	// EndlessChecks makes /check-retweet hand out cursors for ever, unless it finds the account.
	EndlessChecks bool
	// ClockBehind puts the world's now and the Date header behind the process's clock.
	ClockBehind time.Duration

	// A cap makes an endpoint give only that many of its newest items. Zero is no
	// cap. Counts and the ground truth stay whole.
	ListHorizon int // /list-tweets
	ReactionCap int // /comments and /quotes
	FollowerCap int // /followers and /follows
	MemberCap   int // /community-members

	// Latency is the median of the log-normal time that an accepted request takes.
	Latency time.Duration
	// PaidLatency, if set, takes its place for all but /key-usage-info.
	PaidLatency time.Duration
	// Jitter is the longest random delay before a request reaches the rate limit.
	Jitter time.Duration
	// Limit is the rate limit.
	Limit Limit
	// MaxInFlight is how many requests are served at once, over all keys. Any more
	// get a bare 429. Zero is no limit.
	MaxInFlight int
	// FaultRate is the share of billed requests that fail, from 0 to 1.
	FaultRate float64
	// Faults are the ways in which they fail. The default is all of them.
	Faults []Fault

	// Keys lists the valid keys; others get 401. If it is empty, all are valid.
	Keys []string
	// UnpaidKeys get 403 "api key not payed".
	UnpaidKeys []string
	// Quota is how many requests each key may buy before it gets 403 "request
	// limit exceeded". Zero means a billion. See also [Server.SetQuota].
	Quota int
	// EchoKey puts the caller's key in every error message.
	EchoKey bool
	// HideAvailable leaves out the X-Requests-Available header.
	HideAvailable bool

	// OnRequest is called as each request arrives, before any check and with no
	// lock held. Calls may be concurrent.
	OnRequest func(Request)
}

// clock is the server's own time.
func (c Config) clock() time.Time { return time.Now().Add(-c.ClockBehind) }

// Realistic returns a Config with the live service's pace: 20 requests a second
// for each key, a median of 2 s for each, and uneven arrival.
func Realistic() Config {
	return Config{Latency: 2 * time.Second, Jitter: 30 * time.Millisecond, Limit: Limit{Rate: 20}}
}

// Account describes a named account.
type Account struct {
	Handle string
	// Tweets counts what it wrote itself: plain tweets, threads, replies and
	// quotes. With ten or more, one of the oldest is pinned.
	Tweets int
	// Retweets come on top of Tweets.
	Retweets int
	// Ancient tweets also come on top. They date from before snowflake ids.
	Ancient int
	// Span is how far back its tweets go. The default allows six hours for each,
	// but at least 30 days and at most five years.
	Span time.Duration
	// Followers and Following are drawn from the crowd.
	Followers, Following int
	// Mentions counts tweets by the crowd that mention it within Span.
	Mentions int
	// TimelineEndsAfter makes /user-tweets end early, after this many tweets.
	TimelineEndsAfter int
	// HiddenFromSearch keeps its tweets out of every search and of /mentions.
	HiddenFromSearch bool

	Protected, Suspended bool
}

// Topic describes the tweets that a search for one word finds.
type Topic struct {
	Word string
	// Tweets is the exact number of matches.
	Tweets int
	// Span is how far back they go. The default is seven days.
	Span time.Duration
	// Authors is how many accounts wrote them. The default is one for five tweets.
	Authors int
	// BurstShare is the part of Tweets, from 0 to 1, that falls in sharp bursts.
	BurstShare float64
	// Bursts and BurstLength default to four bursts of three minutes.
	Bursts      int
	BurstLength time.Duration
	// SameSecond is how many of Tweets share the second in the middle of Span.
	SameSecond int
	// Discussed is how many of the newest matches get ten or more replies and a
	// few quotes and retweets. Those reactions do not contain Word.
	Discussed int
}

// Quirk is a set of the real API's awkward behaviours. All are on by default.
type Quirk uint

// The quirks that [Config.Without] can turn off.
const (
	// ShortPages makes about 2% of pages hold fewer items than they could.
	ShortPages Quirk = 1 << iota
	// EmptyPages makes about 1% of pages in mid-walk empty, at most three in a row.
	EmptyPages
	// JunkItems gives one place on about 2% of pages to an item with an empty id.
	JunkItems
	// TrailingPage ends nine searches in ten with an extra, empty page.
	TrailingPage
	// LossyChains skips a tenth of the tweets from the 26th page of a search or /mentions.
	LossyChains
	// EndlessCursors makes /retweeters and /quotes go on for ever with nothing new.
	EndlessCursors
	// EarlyEnds stops about one long timeline in five short of the cap.
	EarlyEnds

	// UnevenPages are the quirks that change how many pages a list takes.
	UnevenPages = ShortPages | EmptyPages | JunkItems
	// AllQuirks is every quirk that can be turned off.
	AllQuirks = UnevenPages | TrailingPage | LossyChains | EndlessCursors | EarlyEnds
)
