package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"sorsa-etl/extract"
	"sorsa-etl/load"
)

// Estimate is what a job would cost. Its JSON form is a contract with users.
type Estimate struct {
	Cost
	Sources []SourceEstimate `json:"sources"`
	Budget  Budget           `json:"budget"`
	// BudgetLeft is what the tightest budget would let this run spend.
	BudgetLeft int64 `json:"budget_left"`
	// RemainingRequests is the keys' quota, or null if there was no key or no answer.
	RemainingRequests *int64 `json:"remaining_requests"`
	ProbeRequests     int64  `json:"probe_requests"`
}

// Cost is a range of requests, with the money and time that they take. The
// upper figures are null if some size is unknown.
type Cost struct {
	MinRequests int64    `json:"min_requests"`
	MaxRequests *int64   `json:"max_requests"`
	MinDollars  float64  `json:"min_dollars"`
	MaxDollars  *float64 `json:"max_dollars"`
	MinSeconds  int64    `json:"min_seconds"`
	MaxSeconds  *int64   `json:"max_seconds"`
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
	Cost
	Notes    []string  `json:"notes"`
	Problems []Problem `json:"problems"`
}

// DryRun works out a job's cost from what its warehouse knows. It changes
// nothing, unless it is to probe.
func DryRun(ctx context.Context, job Job, env Environment, probe bool) (estimate Estimate, err error) {
	if err := job.check(); err != nil {
		return estimate, err
	}
	if probe {
		if estimate.ProbeRequests, err = runProbe(ctx, job, env); err != nil {
			return estimate, err
		}
	}
	store, err := openForEstimate(ctx, job)
	if err != nil {
		return estimate, err
	}
	defer func() { err = errors.Join(err, store.Close()) }()

	now, rate := time.Now(), job.Rate*float64(max(1, len(env.API.Keys)))
	var total size
	for i := range job.Sources {
		e := &estimator{policy: policy{&job.Sources[i], now}, store: store}
		if err := e.run(ctx, env, i > 0); err != nil {
			return estimate, err
		}
		e.result.Cost = e.size.cost(job, rate)
		estimate.Sources = append(estimate.Sources, e.result)
		total.add(e.size)
	}
	estimate.Cost, estimate.Budget = total.cost(job, rate), job.Budget
	spent, err := store.Spent(ctx, now)
	if err != nil {
		return estimate, err
	}
	feeds := &share{feed: true, purse: &purse{ledger: &ledger{spent: spent, minute: now.UTC().Truncate(time.Minute)}, limits: job.Budget}}
	estimate.BudgetLeft = max(0, feeds.tightest(now).left)
	estimate.RemainingRequests, err = remainingQuota(ctx, job, env)
	return estimate, err
}

func openForEstimate(ctx context.Context, job Job) (*load.Store, error) {
	folder, err := load.FolderAt(job.Warehouse)
	if err != nil {
		return nil, err
	}
	if !folder.Exists() {
		return load.OpenEmpty(ctx, folder)
	}
	return load.OpenReadOnly(ctx, folder)
}

// remainingQuota asks the free usage endpoint, if there is a key.
func remainingQuota(ctx context.Context, job Job, env Environment) (*int64, error) {
	if len(env.API.Keys) == 0 {
		return nil, nil
	}
	api, err := env.newClient(job)
	if err != nil {
		return nil, err
	}
	defer func() { _ = api.Close() }()
	usage, err := api.Usage(ctx)
	switch StatusOf(err) {
	case Done:
		return &usage.Remaining, nil
	case KeyRefused, Interrupted:
		return nil, err
	default:
		env.Log.Warn("the key's remaining quota is unknown", "error", err)
		return nil, nil
	}
}

// estimator sizes up one source.
type estimator struct {
	policy
	store  *load.Store
	result SourceEstimate
	size   size
	tally  tally
	// handles and ids count what would be looked up in batches.
	handles, ids int64
}

func (e *estimator) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(e.result.Notes, note) {
		e.result.Notes = append(e.result.Notes, note)
	}
}

func (e *estimator) run(ctx context.Context, env Environment, hasSourcesAbove bool) error {
	e.result = SourceEstimate{Name: e.Name, Kind: e.Kind.Name, Notes: []string{}}
	e.tally.summary.Problems = []Problem{}
	list, err := (&input{source: e.Source, store: e.store, stdin: env.Stdin(), now: e.now, report: &e.tally.summary}).read(ctx)
	if err != nil {
		return e.mistake(err)
	}
	suffix, err := knownSecond(ctx, e.store, e.policy)
	if err != nil {
		return err
	}
	if e.Kind.Second == SecondSubject && isHandle(suffix) {
		e.size.add(exactly(1))
	}
	if suffix != "" {
		suffix = " " + suffix
	}
	plan, err := list.Plan(ctx, e.freshness(suffix))
	if err != nil {
		return err
	}
	err = plan.Each(ctx, 10_000, func(chunk []load.Due) error { return e.addChunk(ctx, targetsOf(chunk)) })
	e.size.add(exactly(pages(e.handles, extract.BatchSize) + pages(e.ids, extract.BatchSize)).inParallel())
	if e.SQL != "" && hasSourcesAbove {
		e.size.unknown = true
		e.note("its query will also find what the sources above it load")
	}
	s := e.tally.summary
	e.result.Targets, e.result.InvalidLines, e.result.Problems, e.result.Since, e.result.Until = plan.Listed, s.InvalidLines, s.Problems, s.Since, s.Until
	return errors.Join(err, plan.Close())
}

func (e *estimator) addChunk(ctx context.Context, targets []*target) (err error) {
	var covered map[string]int64
	if e.Kind.Family != Lookup {
		if covered, err = e.readChunk(ctx, targets); err != nil {
			return err
		}
	}
	for _, t := range targets {
		if t.Resolve {
			e.handles++
		}
		if e.Kind.Family == Lookup || e.Refetch || e.outcomeOf(t) == due {
			e.addTarget(t, covered[t.Target])
		}
	}
	return nil
}

// readChunk reads the targets' state, and counts each feed's covered tweets.
func (e *estimator) readChunk(ctx context.Context, targets []*target) (map[string]int64, error) {
	if err := e.readState(ctx, e.store, targets); err != nil {
		return nil, err
	}
	names := make([]string, len(targets))
	for i, t := range targets {
		if names[i] = t.Target; e.Kind.Family == Feed {
			e.tally.want(e.windowOf(t), e.now, e.settle())
		}
	}
	if e.Kind.Family != Feed {
		return nil, nil
	}
	return e.store.CoveredTweets(ctx, e.Kind.Name, names)
}

func (e *estimator) addTarget(t *target, coveredTweets int64) {
	e.result.Due++
	if !t.Resolve && (e.Kind.Family == Lookup || e.needsProfile(t)) {
		e.ids++
	}
	var s size
	switch e.Kind.Family {
	case Lookup:
		return
	case Feed:
		s = e.feedSize(t, coveredTweets)
	default:
		s = e.walkSize(t)
	}
	if s.unknown {
		e.result.UnknownSize++
		e.note("the size of some targets is unknown until they are read")
	}
	e.size.add(s)
}
