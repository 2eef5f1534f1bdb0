package audit

import (
	"fmt"
	"strings"
	"time"

	"sorsa-etl/extract"
	"sorsa-etl/internal/targets"
	"sorsa-etl/load/state"
	"sorsa-etl/pipeline/plan"
	"sorsa-etl/schemas"
)

// Result is the audit of one source. Its JSON form is a contract with users.
type Result struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
	// Skipped says why nothing was read, if so.
	Skipped  string `json:"skipped,omitempty"`
	Requests int64  `json:"requests"`
	Measure
	// Refetch is set for a source that is worth reading again.
	Refetch *Refetch `json:"refetch"`
}

// Refetch is the command that reads a source again, and about what that costs.
type Refetch struct {
	Arguments []string `json:"arguments"`
	Requests  int64    `json:"requests"`
	Dollars   float64  `json:"dollars"`
}

// NewResult returns the result for a source of which nothing is known yet.
func NewResult(source state.FeedSource) Result {
	return Result{Name: source.Source, Kind: source.Kind, Measure: Measure{MissedHigh: 1}}
}

// worthReading is the share from which missing tweets are worth paying for all the others again.
const worthReading = 0.005

// Conclude takes what the sample found.
func (r *Result) Conclude(m Measure, requests int64, source state.FeedSource, job plan.Job) {
	r.Measure, r.Requests = m, requests
	if m.Inconclusive() || m.StillMissing() < worthReading {
		return
	}
	// Searches read about a tenth of their pages twice, and a timeline has two halves.
	pages := 1.1*float64(m.Stored)/(1-m.MissedShare)/extract.TweetsPerPage + 2*float64(source.Targets)
	if plan.KindNamed(source.Kind).HasReplies && !source.NoReplies {
		pages *= 2
	}
	r.Refetch = &Refetch{Arguments: refetchArguments(source, job), Requests: int64(pages), Dollars: job.Dollars(int64(pages))}
	if r.Refetch.Requests > plan.NewJob().Budget.Run {
		r.Refetch.Arguments = append(r.Refetch.Arguments, "--max-requests", fmt.Sprint(r.Refetch.Requests*5/4))
	}
}

// refetchArguments always gives since, since a refetch counts an age from now.
func refetchArguments(s state.FeedSource, job plan.Job) []string {
	args := []string{"run", s.Job, "--only", s.Source}
	if s.Job == "" || s.Job == schemas.UnknownJob {
		args = pullArguments(s)
		if job.Publish != "" {
			args = append(args, "--publish", job.Publish)
		}
	}
	return append(args, "--refetch", "--since", s.Since.UTC().Format(time.RFC3339), "--warehouse", job.Warehouse)
}

func pullArguments(s state.FeedSource) []string {
	kind := plan.KindNamed(s.Kind)
	args, selected, target := []string{"pull", s.Kind}, "SELECT target FROM etl.targets WHERE", s.Target
	if kind.Takes != targets.Query {
		selected = "SELECT split_part(target, ' ', 1)::BIGINT AS id FROM etl.targets WHERE target NOT LIKE '@%' AND"
		target, _, _ = strings.Cut(target, " ")
	}
	if s.Targets == 1 && !strings.HasPrefix(target, "-") {
		args = append(args, target)
	} else {
		args = append(args, "--sql", fmt.Sprintf("%s source = %s AND kind = %s AND listed", selected, schemas.Literal(s.Source), schemas.Literal(s.Kind)))
	}
	if kind.Second == plan.SecondQuery {
		args = append(args, "--query="+kind.TargetOf(s.Target).Text)
	}
	if s.Source != s.Kind {
		args = append(args, "--name", s.Source)
	}
	if s.NoReplies {
		args = append(args, "--no-replies")
	}
	if !s.Until.IsZero() {
		args = append(args, "--until", s.Until.UTC().Format(time.RFC3339))
	}
	return args
}

// Record returns the row of etl.audits.
func (r Result) Record(runID int64, at time.Time) state.Audit {
	return state.Audit{
		SourceKey: state.SourceKey{Source: r.Name, Kind: r.Kind}, AuditedAt: at, RunID: runID, Requests: r.Requests,
		Stored: r.Stored, Sampled: r.Sampled, Missed: r.Missed, Gone: r.Gone, MissedShare: r.MissedShare, MissedLow: r.MissedLow, MissedHigh: r.MissedHigh,
	}
}
