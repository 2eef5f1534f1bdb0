// Package settings declares once what can be set both by a flag and in a job file.
package settings

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"sorsa-etl/pipeline/plan"
)

// Setting is one value of a T.
type Setting[T any] struct {
	// Flag and Key are its names. Either may be empty.
	Flag, Key string
	// Usage names its value in `backquotes`. A setting without one is a switch.
	Usage   string
	Default string
	// IsPath marks a value that a job file gives relative to itself.
	IsPath bool
	Set    func(*T, string) error
	// For says which kinds a flag of `run` applies to; nil if it is not one.
	For func(*plan.Kind) bool
}

// IsSwitch reports whether the flag takes no value.
func (s Setting[T]) IsSwitch() bool { return !strings.Contains(s.Usage, "`") }

// into makes a Set from a parser and the place that its value goes.
func into[T, V any](parse func(string) (V, error), place func(*T) *V) func(*T, string) error {
	return func(t *T, text string) (err error) {
		*place(t), err = parse(strings.TrimSpace(text))
		return err
	}
}

func optional(parse func(string) (time.Duration, error)) func(string) (*time.Duration, error) {
	return func(text string) (*time.Duration, error) {
		d, err := parse(text)
		return &d, err
	}
}

type (
	job    = plan.Job
	source = plan.Source
)

// Job lists the settings of a job as a whole.
var Job = []Setting[job]{
	{Flag: "warehouse", Key: "warehouse", Usage: "keep the warehouse in the folder `DIR`", Default: "warehouse", IsPath: true,
		Set: into(path, func(j *job) *string { return &j.Warehouse })},
	{Flag: "max-requests", Key: "budget.run", Usage: "pause after `N` requests in this run", Default: "1000",
		Set: into(Count, func(j *job) *int64 { return &j.Budget.Run })},
	{Flag: "budget-minute", Key: "budget.minute", Usage: "wait after `N` requests in a UTC minute",
		Set: into(Count, func(j *job) *int64 { return &j.Budget.Minute })},
	{Flag: "budget-day", Key: "budget.day", Usage: "pause after `N` requests in a UTC day, over all runs",
		Set: into(Count, func(j *job) *int64 { return &j.Budget.Day })},
	{Flag: "budget-month", Key: "budget.month", Usage: "pause after `N` requests in a UTC month, over all runs",
		Set: into(Count, func(j *job) *int64 { return &j.Budget.Month })},
	{Flag: "max-duration", Key: "max_duration", Usage: "stop asking after `D`, such as 50m, then commit and pause",
		Set: into(Duration, func(j *job) *time.Duration { return &j.MaxDuration })},
	{Flag: "lock-wait", Key: "lock_wait", Usage: "wait up to `D` for another holder of the warehouse", Default: "1m",
		Set: into(Duration, func(j *job) *time.Duration { return &j.LockWait })},
	{Flag: "rate", Key: "rate", Usage: "`N` requests a second for each key", Default: "20",
		Set: into(positive, func(j *job) *float64 { return &j.Rate })},
	{Flag: "price", Key: "price", Usage: "`DOLLARS` that your plan charges for one request", Default: "0.0049",
		Set: into(positive, func(j *job) *float64 { return &j.Price })},
	{Flag: "publish", Key: "publish", Usage: "mirror parquet/ to the `URL` s3://bucket/prefix, and restore from it",
		Set: into(bucketURL, func(j *job) *string { return &j.Publish })},
	{Flag: "limiter", Key: "limiter", Usage: "share each key's rate between machines through the `URL` redis://host",
		Set: into(Text, func(j *job) *string { return &j.Limiter })},
	{Flag: "views-root", Key: "views_root", Usage: "the `PATH` at which readers of views.duckdb see parquet/, if elsewhere",
		Set: into(Text, func(j *job) *string { return &j.ViewsRoot })},
}

// Source lists the settings of one source.
var Source = []Setting[source]{
	{Flag: "name", Key: "name", Usage: "the source's `NAME` in source_tweets and status", Default: "the kind",
		Set: into(Text, func(s *source) *string { return &s.Name })},
	{Flag: "file", Key: "file", Usage: "read targets from `FILE`: a list, CSV or .xlsx; - is standard input", IsPath: true,
		Set: into(path, func(s *source) *string { return &s.File })},
	{Flag: "column", Key: "column", Usage: "the `COLUMN` of the file or query that holds the targets",
		Set: into(Text, func(s *source) *string { return &s.Column })},
	{Flag: "sql", Key: "sql", Usage: "read targets from a `QUERY` on the warehouse",
		Set: into(Text, func(s *source) *string { return &s.SQL })},
	{Flag: "allow-rounded-ids", Key: "allow_rounded_ids", Usage: "go ahead with ids that look rounded by a float or a spreadsheet",
		Set: into(truth, func(s *source) *bool { return &s.AllowRoundedIDs }), For: func(*plan.Kind) bool { return true }},
	{Flag: "subject", Key: "subject", Usage: "checks: ask about the account, tweet or community `SUBJECT`",
		Set: into(Text, func(s *source) *string { return &s.Subject })},
	{Flag: "query", Key: "query", Usage: "community-search: search each community for `QUERY`",
		Set: into(Text, func(s *source) *string { return &s.Query })},
	{Flag: "since", Key: "since", Usage: "feeds: start at `T`, a date, a timestamp or an age", Default: "7d",
		Set: into(Moment, func(s *source) *plan.Moment { return &s.Since }), For: (*plan.Kind).IsFeed},
	{Flag: "until", Key: "until", Usage: "feeds: stop before `T`", Default: "now",
		Set: into(until, func(s *source) *plan.Moment { return &s.Until }), For: (*plan.Kind).IsFeed},
	{Flag: "settle", Key: "settle", Usage: "feeds: read the newest `D` again in every run", Default: "10m, or 48h with min_faves: and the like",
		Set: into(optional(Duration), func(s *source) **time.Duration { return &s.Settle }), For: (*plan.Kind).IsFeed},
	{Flag: "refresh", Key: "refresh", Usage: "other kinds: fetch again what is `D` old; 0 always, never once only", Default: "by kind",
		Set: into(optional(refresh), func(s *source) **time.Duration { return &s.Refresh }), For: func(k *plan.Kind) bool { return !k.IsFeed() }},
	// It has no key, since a job file that had it would pay again at every run.
	{Flag: "refetch", Usage: "forget what is covered or fresh, and fetch it again",
		Set: into(truth, func(s *source) *bool { return &s.Refetch }), For: func(*plan.Kind) bool { return true }},
	{Flag: "limit", Key: "limit", Usage: "stop each target at the page that reaches `N` items",
		Set: into(Count, func(s *source) *int64 { return &s.Limit }), For: func(k *plan.Kind) bool { return k.IsFeed() || k.PerPage > 0 }},
	{Flag: "skip-quiet", Key: "skip_quiet", Usage: "timelines: pass over accounts whose tweet count has not moved",
		Set: into(truth, func(s *source) *bool { return &s.SkipQuiet }), For: (*plan.Kind).CanSkipQuiet},
	{Flag: "no-replies", Key: "no_replies", Usage: "timelines: leave out replies to other accounts",
		Set: into(truth, func(s *source) *bool { return &s.NoReplies }), For: func(k *plan.Kind) bool { return k.HasReplies }},
}

func until(text string) (plan.Moment, error) {
	if strings.EqualFold(text, "now") {
		return plan.Moment{}, nil
	}
	return Moment(text)
}

// Kind returns the kind of a name, or an error that offers the nearest.
func Kind(name string) (*plan.Kind, error) {
	if kind := plan.KindNamed(strings.ToLower(name)); kind != nil {
		return kind, nil
	}
	names := make([]string, len(plan.Kinds))
	for i, kind := range plan.Kinds {
		names[i] = kind.Name
	}
	return nil, fmt.Errorf("unknown kind %.40q; did you mean %s? `sorsa-etl pull --help` lists them", name, Nearest(name, names))
}

// Nearest returns the name that is most like a mistyped one.
func Nearest(typed string, names []string) string {
	typed = strings.ToLower(typed[:min(len(typed), 64)])
	distance := func(name string) int {
		d := 2 * levenshtein.ComputeDistance(typed, name)
		if strings.Contains(name, typed) || strings.Contains(typed, name) {
			return d / 4
		}
		return d
	}
	return slices.MinFunc(names, func(a, b string) int { return distance(a) - distance(b) })
}
