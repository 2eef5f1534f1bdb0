package plan

import (
	"fmt"
	"math"
	"time"

	"sorsa-etl/extract"
	"sorsa-etl/internal/targets"
	"sorsa-etl/load/state"
	"sorsa-etl/schemas"
	"sorsa-etl/transform"
)

// Family is how a kind's targets are read.
type Family int

const (
	// List reads all that an endpoint has for each target, be that one answer or many pages.
	List Family = iota
	// Lookup reads a hundred targets in a request.
	Lookup
	// Feed reads the time ranges that are not yet covered.
	Feed
)

// Never is the refresh of what is fetched only once.
const Never = time.Duration(math.MaxInt64)

const (
	day     = 24 * time.Hour
	week    = 7 * day
	halfDay = 12 * time.Hour
)

// Kind is one thing that can be collected. Adding an endpoint is one of these.
type Kind struct {
	Name, About string
	Takes       targets.Type
	Family      Family
	Endpoint    extract.Endpoint
	Shape       transform.Shape
	// Table is where its rows go, apart from the users and tweets that they name.
	Table   *schemas.Table
	Refresh time.Duration

	// Owner is the column of Table that holds the target of a full list, whose
	// end can end spells.
	Owner string
	// Count is the column of users or tweets that tells the target's size.
	Count string
	// ProfileCount reads that size from a profile, for a kind that takes accounts.
	ProfileCount func(extract.Account) int64
	// PerPage is how many items a page holds; 0 if there is only ever one page.
	PerPage int64
	// Cap is about where the API is known to cut the list, or 0.
	Cap int64
	// Search is the query that finds the items which the endpoint leaves out of a stored tweet's list.
	Search func(state.Tweet) string
	// HasReplies marks the feed that reads replies to others apart, and can leave them out.
	HasReplies bool
	// ScansRetweets marks the check that looks through a tweet's retweets page by page.
	ScansRetweets bool
	// NewestFirst lists can stop at what an earlier walk has read.
	NewestFirst bool
	// Public kinds have nothing to give for a protected account.
	Public bool
	// NeedsHandle kinds ask by the account's present handle, and not by its id.
	NeedsHandle bool
	// Second is what the kind needs besides its targets, and SecondIs its type.
	Second   Second
	SecondIs targets.Type
}

// Second names the setting that gives a kind its second input.
type Second string

// The settings that can be a second input.
const (
	SecondSubject Second = "subject"
	SecondQuery   Second = "query"
)

// IsFeed reports whether the kind goes by ranges of time, and not by a refresh.
func (k *Kind) IsFeed() bool { return k.Family == Feed }

// CanSkipQuiet reports whether a profile's count tells if the feed has anything new.
func (k *Kind) CanSkipQuiet() bool { return k.IsFeed() && k.ProfileCount != nil }

// isSearch reports whether the kind's targets are queries that may hold bounds of time.
func (k *Kind) isSearch() bool { return k.IsFeed() && k.Takes == targets.Query }

// TargetOf returns the target that a stored key stands for.
func (k *Kind) TargetOf(key string) targets.Target { return targets.FromKey(key, k.Takes, k.SecondIs) }

// Lookup is the kind that looks up this kind's targets, and whose table has its Count.
func (k *Kind) Lookup() *Kind {
	if k.Takes == targets.Account {
		return Users
	}
	return Tweets
}

// CountIn reads the kind's count from a profile. It is nil if that is unknown.
func (k *Kind) CountIn(a extract.Account) *int64 {
	if k.ProfileCount == nil || a.ID == 0 || k.ProfileCount(a) < 0 {
		return nil
	}
	return new(k.ProfileCount(a))
}

// Cadence says in a few words when the kind is fetched again.
func (k *Kind) Cadence() string {
	switch {
	case k.IsFeed():
		return "feed"
	case k.Refresh == Never:
		return "refresh never"
	case k.Refresh == 0:
		return "refresh 0"
	case k.Refresh%day == 0:
		return fmt.Sprintf("refresh %dd", k.Refresh/day)
	default:
		return fmt.Sprintf("refresh %dh", k.Refresh/time.Hour)
	}
}
