// Package pipeline turns a job into work, and joins the stages that do it:
// extract goroutines feed transformers, which feed one loader.
package pipeline

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"time"

	"sorsa-etl/extract/client"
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
	Budget  Budget
	// Price is dollars for each request.
	Price float64

	Sources []Source
}

// Budget is the most requests in a run, and in each UTC calendar window.
type Budget struct {
	Run    int64 `json:"run"`
	Minute int64 `json:"minute,omitempty"`
	Day    int64 `json:"day,omitempty"`
	Month  int64 `json:"month,omitempty"`
}

// NewJob returns a job with the defaults and no sources. Its price is that of
// the smallest plan, which is the highest.
func NewJob() Job {
	return Job{Warehouse: "warehouse", LockWait: time.Minute, Rate: 20, Budget: Budget{Run: 1000}, Price: 0.0049}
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
	Limit     int64
	SkipQuiet bool

	// probe marks a source that only sizes up another, and is not recorded.
	probe bool
}

// The defaults of a feed.
const (
	DefaultSince  = week
	DefaultSettle = 10 * time.Minute
)

func (s *Source) settle() time.Duration  { return *cmp.Or(s.Settle, new(DefaultSettle)) }
func (s *Source) refresh() time.Duration { return *cmp.Or(s.Refresh, &s.Kind.Refresh) }

// Moment is a time, or an age counted back from the start of the run. The zero
// Moment is one that was not given.
type Moment struct {
	At  time.Time
	Age time.Duration
}

// Given reports whether the moment was set.
func (m Moment) Given() bool { return m != Moment{} }

// From returns the time that the moment means at now.
func (m Moment) From(now time.Time) time.Time {
	if m.Age > 0 {
		return now.Add(-m.Age).Truncate(time.Second)
	}
	return m.At
}

// Environment is what a run needs from the process around it.
type Environment struct {
	// Command and Version go into etl.runs.
	Command, Version string
	// API lacks the job's rate and limiter.
	API client.Options
	Log *slog.Logger
	// Stdin returns standard input. A probe reads it twice.
	Stdin func() io.Reader
	// Progress, if set, is called a few times a second.
	Progress func([]Progress)
}

func (env Environment) newClient(job Job) (*client.Client, error) {
	options := env.API
	options.Rate, options.Limiter, options.Log = job.Rate, job.Limiter, env.Log
	api, err := client.New(options)
	if err != nil {
		return nil, &UsageError{err}
	}
	return api, nil
}

// UsageError is a mistake in the flags, the job or the input, found before
// anything was spent.
type UsageError struct{ Err error }

func (e *UsageError) Error() string { return e.Err.Error() }
func (e *UsageError) Unwrap() error { return e.Err }

// Usagef formats a UsageError.
func Usagef(format string, args ...any) error { return &UsageError{fmt.Errorf(format, args...)} }
