package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"sorsa-etl/load"
	"sorsa-etl/load/state"
	"sorsa-etl/pipeline/budget"
	"sorsa-etl/pipeline/input"
	"sorsa-etl/pipeline/origin"
	"sorsa-etl/pipeline/plan"
)

// Estimate is what a job would cost. Its JSON form is a contract with users.
type Estimate struct {
	plan.Cost
	Sources []SourceEstimate `json:"sources"`
	Budget  budget.Limits    `json:"budget"`
	// BudgetLeft is what the tightest budget would let this run spend.
	BudgetLeft int64 `json:"budget_left"`
	// RemainingRequests is the keys' quota, or null if there was no key or no answer.
	RemainingRequests *int64 `json:"remaining_requests"`
	ProbeRequests     int64  `json:"probe_requests"`
}

// SourceEstimate is what one source would cost.
type SourceEstimate struct {
	Name    string     `json:"name"`
	Kind    string     `json:"kind"`
	Since   *time.Time `json:"since,omitempty"`
	Until   *time.Time `json:"until,omitempty"`
	Targets int64      `json:"targets"`
	// Due targets need requests, and UnknownSize of them an unknown number.
	Due          int64 `json:"due"`
	UnknownSize  int64 `json:"unknown_size"`
	InvalidLines int64 `json:"invalid_lines"`
	plan.Cost
	Notes    []string  `json:"notes"`
	Problems []Problem `json:"problems"`
}

// DryRun works out a job's cost from what its warehouse knows. It changes
// nothing, unless it is to probe.
func DryRun(ctx context.Context, job plan.Job, env Environment, probe bool) (estimate Estimate, err error) {
	err = check(job)
	if err == nil && probe {
		estimate.ProbeRequests, err = runProbe(ctx, job.Probe(), env)
	}
	if err != nil {
		return estimate, err
	}
	open, folder := load.OpenReadOnly, load.Folder(job.Warehouse)
	if !folder.Exists() {
		open = load.OpenEmpty
	}
	store, err := open(ctx, folder)
	if err != nil {
		return estimate, err
	}
	defer func() { err = errors.Join(err, store.Close()) }()

	if _, err := readRoster(ctx, store, &job); err != nil {
		return estimate, err
	}
	now, rate := time.Now(), job.Rate*float64(max(1, len(env.API.Keys)))
	var total plan.Size
	for i, source := range job.Sources {
		e := &estimator{queue: queue{Policy: plan.Policy{Source: &source, Now: now}, store: store}, tally: newTally("", "")}
		in := &input.Reader{Policy: e.Policy, Store: store, Stdin: env.Stdin(), Skipped: e.tally}
		if err := e.run(ctx, in, i > 0); err != nil {
			return estimate, err
		}
		warnings, err := in.UnknownSources(ctx, job)
		if err != nil {
			return estimate, err
		}
		e.result.Notes = append(e.result.Notes, warnings...)
		e.result.Cost = e.size.Cost(job, rate)
		estimate.Sources = append(estimate.Sources, e.result)
		total.Add(e.size)
	}
	spent, err := state.ReadSpent(ctx, store, now)
	if err != nil {
		return estimate, err
	}
	estimate.Cost, estimate.Budget = total.Cost(job, rate), job.Budget
	estimate.BudgetLeft = budget.New(budget.Options{Limits: job.Budget, Spent: spent}, now).Left(now)
	estimate.RemainingRequests, err = remainingQuota(ctx, job, env, store)
	return estimate, err
}

// runProbe runs the job that sizes up another. The warehouse keeps what it buys.
func runProbe(ctx context.Context, probe plan.Job, env Environment) (requests int64, err error) {
	if len(probe.Sources) == 0 {
		return 0, nil
	}
	env.Log.Info("probing", "at_most_requests", probe.Budget.Run)
	env.Command += " --probe"
	summary, err := Run(ctx, probe, env)
	if summary.Status == Partial || summary.Reason == ReasonBudget || summary.Reason == ReasonUnsettled {
		// What it did not find out is reported as unknown.
		err = nil
	}
	return summary.Requests, err
}

// remainingQuota asks the free usage endpoint, if there is a key. It refuses the
// server that a run would refuse.
func remainingQuota(ctx context.Context, job plan.Job, env Environment, store state.Store) (*int64, error) {
	if len(env.API.Keys) == 0 {
		return nil, nil
	}
	api, err := env.NewClient(job)
	if err != nil {
		return nil, err
	}
	defer func() { _ = api.Close() }()
	stored, err := state.ReadOrigin(ctx, store)
	if err != nil {
		return nil, err
	}
	usage, err := api.Usage(ctx)
	switch StatusOf(err) {
	case Done:
		return &usage.Remaining, origin.Check(stored, api)
	case KeyRefused, Interrupted:
		return nil, err
	default:
		env.Log.Warn("the key's remaining quota is unknown", "error", err)
		return nil, nil
	}
}

// estimator sizes up one source.
type estimator struct {
	queue
	result SourceEstimate
	size   plan.Size
	tally  *tally
	// handles and ids count what would be looked up in batches.
	handles, ids int64
}

func (e *estimator) note(note string) {
	if !slices.Contains(e.result.Notes, note) {
		e.result.Notes = append(e.result.Notes, note)
	}
}

func (e *estimator) run(ctx context.Context, in *input.Reader, hasSourcesAbove bool) (err error) {
	e.result = SourceEstimate{Name: e.Name, Kind: e.Kind.Name, Notes: []string{}}
	e.list, err = in.Read(ctx)
	if err != nil {
		return mistake(e.Source, err)
	}
	subject, err := e.readSecond(ctx)
	if subject != "" {
		e.size.Add(plan.Batches(1))
		// No check is stored for this id, so all count as due.
		e.second.Subject = -1
	}
	if err != nil {
		return err
	}
	if e.Refetch {
		err = e.addRefetch(ctx)
	} else {
		err = e.addList(ctx)
	}
	e.size.Add(plan.Batches(e.handles))
	e.size.Add(plan.Batches(e.ids))
	if e.SQL != "" && hasSourcesAbove {
		e.size.Unknown = true
		e.note("its query will also find what the sources above it load")
	}
	s := e.tally.summary
	e.result.Targets, e.result.InvalidLines, e.result.Problems, e.result.Since, e.result.Until = e.listed, s.InvalidLines, s.Problems, s.Since, s.Until
	return err
}

// addRefetch counts the targets whose refetch has begun as a plain run would.
func (e *estimator) addRefetch(ctx context.Context) error {
	parts, err := e.RefetchKey().Split(ctx, e.list)
	if err := errors.Join(err, e.list.Close()); err != nil {
		return err
	}
	e.list = parts.NotBegun
	err = e.addList(ctx)
	e.list, e.Refetch = parts.Begun, false
	if parts.Continues {
		e.note("it continues an unfinished refetch")
	}
	return cmp.Or(err, e.addList(ctx))
}

func (e *estimator) addList(ctx context.Context) error {
	if err := e.sort(ctx); err != nil {
		return err
	}
	err := e.eachDue(ctx, largeChunk, func(chunk []*plan.Target) error { return e.addChunk(ctx, chunk) })
	return errors.Join(err, e.list.Close())
}

func (e *estimator) addChunk(ctx context.Context, chunk []*plan.Target) (err error) {
	walked := e.Kind.Family != plan.Lookup
	var coveredTweets map[string]int64
	if walked {
		coveredTweets, err = state.CoveredTweets(ctx, e.store, e.Kind.Name, keysOf(chunk))
		err = cmp.Or(err, e.readState(ctx, chunk))
	}
	for _, t := range chunk {
		pace := plan.Pace{Tweets: coveredTweets[t.Key()], Seconds: t.Covered().Seconds()}
		if e.Kind.IsFeed() {
			e.tally.want(e.Policy, e.Window(t))
		}
		if e.Refetch {
			e.Forget(t)
		}
		resolve := t.Resolve
		if resolve {
			e.handles++
		}
		// The account is judged as it is stored, since its handle has seldom moved.
		t.Resolve = false
		if walked && e.Decide(t) != plan.Due {
			continue
		}
		e.result.Due++
		if unreachable := e.CheckGaps(t); unreachable != nil {
			e.note(fmt.Sprintf("the query %.60q will fail on a range that it has not covered: %s", t.Name(), unreachable))
		}
		if !resolve && (!walked || e.NeedsLookup(t)) {
			e.ids++
		}
		if walked {
			e.addWalk(e.WalkSize(t, pace), pace)
		}
	}
	return err
}

func (e *estimator) addWalk(size plan.Size, pace plan.Pace) {
	e.size.Add(size)
	if pace.Seconds > 0 {
		e.note("extrapolated from the pace of the tweets already loaded; a burst can exceed it")
	}
	if size.Unknown {
		e.result.UnknownSize++
		e.note("the size of some targets is unknown until they are read")
	}
}
