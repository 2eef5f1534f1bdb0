package pipeline

import (
	"time"

	"sorsa-etl/load/merge"
	"sorsa-etl/pipeline/plan"
)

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

	// Targets is the sum of the eight counts after it.
	Targets     int64 `json:"targets"`
	Fetched     int64 `json:"fetched"`
	Fresh       int64 `json:"fresh"`
	Quiet       int64 `json:"quiet"`
	Cut         int64 `json:"cut"`
	Short       int64 `json:"short"`
	Unavailable int64 `json:"unavailable"`
	Failed      int64 `json:"failed"`
	Left        int64 `json:"left"`

	InvalidLines int64 `json:"invalid_lines"`
	EmptyCells   int64 `json:"empty_cells"`
	// Problems holds the first few short and unavailable targets, failures and invalid lines.
	Problems []Problem `json:"problems"`
}

func (s *SourceSummary) counters() []*int64 {
	return []*int64{plan.Fetched: &s.Fetched, plan.Fresh: &s.Fresh, plan.Quiet: &s.Quiet, plan.Cut: &s.Cut, plan.Short: &s.Short, plan.Unavailable: &s.Unavailable, plan.Failed: &s.Failed}
}

func (s *SourceSummary) left() int64 {
	return s.Targets - s.Fetched - s.Fresh - s.Quiet - s.Cut - s.Short - s.Unavailable - s.Failed
}

// Problem is one target or line that gave no data, or too little.
type Problem struct {
	// Type is short, unavailable, failed or invalid.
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
