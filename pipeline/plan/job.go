// Package plan says what a job asks for and what of it is due: the kinds, the
// sources, and what they would cost. It does no I/O, so a run and a dry run share it.
package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"sorsa-etl/extract/query"
	"sorsa-etl/load/state"
	"sorsa-etl/pipeline/budget"
)

// Job is what a run is asked to do.
type Job struct {
	Warehouse string
	// ViewsRoot is where the readers of views.duckdb see parquet/, if elsewhere.
	ViewsRoot string
	Publish   string
	LockWait  time.Duration
	// MaxDuration is 0 for no limit.
	MaxDuration time.Duration

	Rate    float64
	Limiter string
	Budget  budget.Limits
	// Price is dollars for each request.
	Price float64

	Sources []Source

	// File is what the job's file says to other runs, and Declared is all its sources.
	// No flag changes either. A pull has neither.
	File     state.Job
	Declared []Source
}

// Declare notes that the job is as the file at an absolute path has it.
func (job *Job) Declare(path string) {
	job.File = state.Job{File: path, DayBudget: budget.IfSet(job.Budget.Day), MonthBudget: budget.IfSet(job.Budget.Month)}
	job.Declared = slices.Clone(job.Sources)
}

// AllSources returns the job's sources, with those that this run leaves out.
func (job Job) AllSources() []Source {
	if job.Declared == nil {
		return job.Sources
	}
	return job.Declared
}

// FeedShare is the part of the job's sources that are feeds.
func (job Job) FeedShare() float64 {
	feeds := 0
	for _, source := range job.AllSources() {
		if source.Kind.IsFeed() {
			feeds++
		}
	}
	return float64(feeds) / float64(max(1, len(job.AllSources())))
}

// Keys returns what sources are stored under.
func Keys(sources []Source) []state.SourceKey {
	keys := make([]state.SourceKey, len(sources))
	for i := range sources {
		keys[i] = sources[i].SourceKey()
	}
	return keys
}

// NewJob returns a job with the defaults and no sources. Its price is that of
// the smallest plan, which is the highest.
func NewJob() Job {
	return Job{Warehouse: "warehouse", LockWait: time.Minute, Rate: 20, Budget: budget.Limits{Run: 1000}, Price: 0.0049}
}

// Source is one kind with its targets.
type Source struct {
	Name string
	Kind *Kind
	// Place is the file and line that define it, if a job file does.
	Place string
	// Shared means that other commands use the same name for other targets.
	Shared bool

	Targets         []string
	File, Column    string
	SQL             string
	AllowRoundedIDs bool
	// Subject or Query is the kind's second input.
	Subject, Query string

	Since, Until Moment
	// Settle and Refresh are nil for the default.
	Settle, Refresh *time.Duration
	Refetch         bool
	// Limit is 0 for none.
	Limit                int64
	SkipQuiet, NoReplies bool

	// Probe marks a source that only serves another, and is not recorded.
	Probe bool
	// Past is set once the warehouse is open, if NeedsPast says so.
	Past state.Past
}

// SourceKey is what the source's own state is stored under.
func (s *Source) SourceKey() state.SourceKey {
	return state.SourceKey{Source: s.Name, Kind: s.Kind.Name}
}

// RefetchKey names the refetch that the source starts with --refetch, or else continues.
func (s *Source) RefetchKey() state.Refetch {
	return state.Refetch{SourceKey: s.SourceKey(), Scope: strings.TrimSpace(fmt.Sprintf("%s..%s %s", s.Since, s.Until, s.Subject+s.Query))}
}

// The defaults of a feed.
const (
	DefaultSince  = week
	DefaultSettle = 10 * time.Minute
	// engagementSettle is for a query that a tweet matches only once others have liked, retweeted or answered it.
	engagementSettle = 2 * day
)

// SettleTime is how long the newest stretch of a feed is read again.
func (s *Source) SettleTime(t *Target) time.Duration {
	switch {
	case s.Settle != nil:
		return *s.Settle
	case query.NeedsEngagement(t.Text):
		return engagementSettle
	default:
		return DefaultSettle
	}
}

func (s *Source) refresh() time.Duration { return *cmp.Or(s.Refresh, &s.Kind.Refresh) }

// Moment is a time, or an age counted back from the start of the run. The zero
// Moment is one that was not given.
type Moment struct {
	At  time.Time
	Age time.Duration
}

// Given reports whether the moment was set.
func (m Moment) Given() bool { return m != Moment{} }

func (m Moment) String() string {
	switch {
	case m.Age > 0:
		return m.Age.String()
	case m.Given():
		return m.At.UTC().Format(time.RFC3339)
	default:
		return ""
	}
}

// From returns the time that the moment means at now.
func (m Moment) From(now time.Time) time.Time {
	if m.Age > 0 {
		return now.Add(-m.Age).Truncate(time.Second)
	}
	return m.At
}
