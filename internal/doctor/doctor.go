// Package doctor tests what the program assumes of the API, and the set-up around
// it. It stores nothing.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sorsa-etl/extract/client"
	"sorsa-etl/pipeline"
	"sorsa-etl/pipeline/plan"
)

// MaxRequests is the most that an examination spends.
const MaxRequests = 60

// Result is how a check came out.
type Result string

// The results. Too little data is Untested, and never Held.
const (
	Held     Result = "held"
	Broken   Result = "broken"
	Untested Result = "untested"
)

// NotReached is the detail of the checks after an examination has had to stop.
const NotReached = "the examination stopped before it"

// Check is one finding.
type Check struct {
	Name   string `json:"name"`
	Result Result `json:"result"`
	// Detail is what was seen. Consequence is what it means for the data if the check is broken, or untested and wrong.
	Detail      string `json:"detail"`
	Consequence string `json:"consequence,omitempty"`
}

func verdict(result Result, format string, args ...any) Check {
	return Check{Result: result, Detail: fmt.Sprintf(format, args...)}
}

func held(format string, args ...any) Check     { return verdict(Held, format, args...) }
func broken(format string, args ...any) Check   { return verdict(Broken, format, args...) }
func untested(format string, args ...any) Check { return verdict(Untested, format, args...) }

// Report is what an examination found. Its JSON form is a contract with users.
type Report struct {
	Status   pipeline.Status `json:"status"`
	Version  string          `json:"version"`
	Host     string          `json:"host"`
	Sandbox  bool            `json:"sandbox"`
	Account  string          `json:"account"`
	Query    string          `json:"query"`
	Requests int64           `json:"requests"`
	Dollars  float64         `json:"dollars"`
	Checks   []Check         `json:"checks"`
	// Exchanges holds every paid request with its answer.
	Exchanges []Exchange `json:"-"`
}

// Named returns the names of the checks with a result.
func (r Report) Named(result Result) (names []string) {
	for _, check := range r.Checks {
		if check.Result == result {
			names = append(names, check.Name)
		}
	}
	return names
}

// Subjects is what the API is asked about. Either may be empty for the default.
type Subjects struct{ Account, Query string }

var (
	busySubjects    = Subjects{Account: "NASA", Query: "nasa"}
	sandboxSubjects = Subjects{Account: "duckdb", Query: "duckdb"}
)

// Examine checks the set-up of a job, and then the API. Its error says that a check
// is broken, or why the examination stopped.
func Examine(ctx context.Context, job plan.Job, env pipeline.Environment, about Subjects) (Report, error) {
	api, err := env.NewClient(job)
	if err != nil {
		return Report{}, err
	}
	defer func() { _ = api.Close() }()
	e := newExam(ctx, api)
	report := Report{Version: env.Version, Host: api.Host(), Checks: e.checkSetUp(job, env)}
	e.liveKeys = int64(len(env.API.Keys) - len(api.Dropped()))
	e.readCounter()
	defaults := busySubjects
	report.Sandbox = api.Server() == client.SandboxServer
	if report.Sandbox {
		defaults = sandboxSubjects
	}
	e.Subjects = Subjects{cmp.Or(about.Account, defaults.Account), cmp.Or(about.Query, defaults.Query)}
	report.Checks = append(report.Checks, e.checkAssumptions(env.Progress)...)
	report.Account, report.Query, report.Exchanges = e.Account, e.Query, e.exchanges
	report.Requests, report.Dollars = e.meter.sent, job.Dollars(e.meter.sent)

	err = e.stopped
	if names := report.Named(Broken); len(names) > 0 && ctx.Err() == nil && !errors.Is(err, client.ErrKeyRefused) {
		err = fmt.Errorf("broken: %s", strings.Join(names, ", "))
	}
	report.Status = pipeline.StatusOf(err)
	return report, err
}

func (e *exam) checkAssumptions(show func([]pipeline.Progress)) (checks []Check) {
	testable := slices.DeleteFunc(slices.Clone(Assumptions), func(a Assumption) bool { return !a.Testable() })
	e.onAnswer = func() {
		if show != nil {
			show([]pipeline.Progress{{
				Name: "doctor", Started: true, Requests: e.meter.sent, Items: int64(len(e.tweets)), Fraction: float64(len(checks)) / float64(len(testable)),
			}})
		}
	}
	e.onAnswer()
	for _, a := range testable {
		check := untested(NotReached)
		if e.stopped == nil {
			check = a.test(e)
		}
		check.Name, e.results[a.Name] = a.Name, check.Result
		if check.Result != Held {
			check.Consequence = a.IfWrong
		}
		checks = append(checks, check)
	}
	return checks
}

// clock formats a second as a person reads it.
func clock(second int64) string { return time.Unix(second, 0).UTC().Format(time.DateTime) }
