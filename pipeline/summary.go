package pipeline

import (
	"errors"
	"os"
	"slices"
	"time"

	"sorsa-etl/extract/client"
	"sorsa-etl/load"
	"sorsa-etl/load/merge"
)

// Status is how a run or a source ended.
type Status string

// The ways that a run can end.
const (
	Done        Status = "done"
	Partial     Status = "partial"
	Paused      Status = "paused"
	Interrupted Status = "interrupted"
	Invalid     Status = "invalid"
	KeyRefused  Status = "key_refused"
	Failed      Status = "failed"
)

// The reasons for a pause, besides the client's.
const (
	ReasonBudget    = "budget"
	ReasonTimeLimit = "time_limit"
	ReasonLocked    = "locked"
	ReasonUnsettled = "unsettled"
)

// ErrPartial means that a run finished, but some targets or lines failed.
var ErrPartial = errors.New("some targets or input lines failed; the rest is loaded")

// Interrupt is the cause with which a signal cancels a run's context.
type Interrupt struct{ Signal os.Signal }

func (i *Interrupt) Error() string { return "stopped by a signal: " + i.Signal.String() }

// Summary is what a run did. Its JSON form is a contract with users.
type Summary struct {
	Status Status `json:"status"`
	// Reason and RetryAt are set for a pause. RetryAt is null if it is unknown,
	// or if the run can continue at once.
	Reason  string     `json:"reason,omitempty"`
	RetryAt *time.Time `json:"retry_at"`
	Message string     `json:"message,omitempty"`

	RunID     int64     `json:"run_id,string"`
	Warehouse string    `json:"warehouse"`
	StartedAt time.Time `json:"started_at"`
	Seconds   float64   `json:"seconds"`

	Requests int64   `json:"requests"`
	Dollars  float64 `json:"dollars"`
	// RemainingRequests is the keys' quota, or null if the API did not say.
	RemainingRequests *int64 `json:"remaining_requests"`

	NewRows     int64           `json:"new_rows"`
	UpdatedRows int64           `json:"updated_rows"`
	Rejects     int64           `json:"rejects"`
	Tables      merge.Counts    `json:"tables"`
	Sources     []SourceSummary `json:"sources"`
	Warnings    []string        `json:"warnings"`
}

// SourceSummary is what a run did for one source, or one imported file.
type SourceSummary struct {
	Name   string `json:"name"`
	Kind   string `json:"kind"`
	Status Status `json:"status"`
	// Since and Until are a feed's range.
	Since *time.Time `json:"since,omitempty"`
	Until *time.Time `json:"until,omitempty"`

	Requests int64 `json:"requests"`
	Items    int64 `json:"items"`

	// Targets is the sum of the seven counts after it.
	Targets     int64 `json:"targets"`
	Fetched     int64 `json:"fetched"`
	Fresh       int64 `json:"fresh"`
	Quiet       int64 `json:"quiet"`
	Cut         int64 `json:"cut"`
	Unavailable int64 `json:"unavailable"`
	Failed      int64 `json:"failed"`
	Left        int64 `json:"left"`

	InvalidLines int64 `json:"invalid_lines"`
	EmptyCells   int64 `json:"empty_cells"`
	// Problems holds the first few unavailable targets, failures and invalid lines.
	Problems []Problem `json:"problems"`
}

// Problem is one target or line that gave no data.
type Problem struct {
	// Type is unavailable, failed or invalid.
	Type   string `json:"type"`
	Target string `json:"target"`
	Reason string `json:"reason"`
}

// maxProblems is how many problems of each type a summary lists for a source.
const maxProblems = 20

func (s *SourceSummary) addProblem(kind, target, reason string) {
	listed := 0
	for _, p := range s.Problems {
		if p.Type == kind {
			listed++
		}
	}
	if listed < maxProblems {
		s.Problems = append(s.Problems, Problem{kind, target, reason})
	}
}

// NewSummary returns the summary of a run that has done nothing yet.
func NewSummary() Summary {
	return Summary{StartedAt: time.Now().UTC(), Tables: merge.Counts{}, Sources: []SourceSummary{}, Warnings: []string{}}
}

// refused sums up a run that never began.
func refused(err error) (Summary, error) {
	summary := NewSummary()
	summary.Conclude(err)
	return summary, err
}

// Conclude sets how the run ended from the error that it ended with.
func (s *Summary) Conclude(err error) {
	s.Status, s.Seconds = StatusOf(err), time.Since(s.StartedAt).Round(time.Millisecond).Seconds()
	s.Reason, s.RetryAt, s.Message = "", nil, ""
	if err != nil {
		s.Message = err.Error()
	}
	if pause := pauseOf(err); s.Status == Paused {
		s.Reason = pause.Reason
		if !pause.RetryAt.IsZero() {
			s.RetryAt = new(pause.RetryAt.UTC().Add(time.Second - 1).Truncate(time.Second))
		}
	}
}

// StatusOf classifies the error that a command ended with.
func StatusOf(err error) Status {
	switch {
	case err == nil:
		return Done
	case is[*Interrupt](err):
		return Interrupted
	case errors.Is(err, client.ErrKeyRefused):
		return KeyRefused
	case pauseOf(err) != nil:
		return Paused
	case errors.Is(err, ErrPartial):
		return Partial
	case is[*UsageError](err), load.IsMistake(err):
		return Invalid
	default:
		return Failed
	}
}

// severity orders the ways that a run can end. A pause outranks failed targets,
// since running again is what both call for.
var severity = []Status{Done, Partial, Paused, Invalid, KeyRefused, Interrupted, Failed}

// worst returns the more severe error, or the first of two that are alike.
func worst(a, b error) error {
	if slices.Index(severity, StatusOf(b)) > slices.Index(severity, StatusOf(a)) {
		return b
	}
	return a
}

func pauseOf(err error) *client.Pause {
	if load.IsHeld(err) {
		return &client.Pause{Reason: ReasonLocked, Detail: err.Error()}
	}
	pause, _ := errors.AsType[*client.Pause](err)
	return pause
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// Progress is where a source stands.
type Progress struct {
	Name            string
	Requests, Items int64
	// Fraction is the part of the work that is done, as far as can be told.
	Fraction       float64
	Started, Ended bool
}
