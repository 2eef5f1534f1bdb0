package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"sorsa-etl/extract/client"
	"sorsa-etl/load"
	"sorsa-etl/load/state"
	"sorsa-etl/pipeline/budget"
	"sorsa-etl/pipeline/origin"
	"sorsa-etl/pipeline/plan"
	"sorsa-etl/pipeline/workers"
)

// How long the requests in flight get to finish once a run must stop.
const (
	interruptGrace = 5 * time.Second
	stopGrace      = 15 * time.Second
)

// run is a session that collects from the API.
type run struct {
	*session
	api     *client.Client
	budget  *budget.Budget
	workers *workers.Pool
	// now is the one time that every range and age of the run counts from.
	now     time.Time
	sources []*source
	origin  *origin.Guard
	claims  workers.Claims
	// movedOn says that some request has brought a target nearer to its end.
	movedOn atomic.Bool
}

// Run collects a job's sources into its warehouse.
func Run(ctx context.Context, job plan.Job, env Environment) (Summary, error) {
	if err := check(job); err != nil {
		return refused(err)
	}
	return inRun(ctx, job, env, func(r *run) error {
		if err := r.prepare(); err != nil {
			return err
		}
		return r.recorded(load.CommitInterval, r.collect)
	})
}

// inRun runs work with a client, and with the warehouse locked and open.
func inRun(ctx context.Context, job plan.Job, env Environment, work func(*run) error) (Summary, error) {
	api, err := env.NewClient(job)
	if err != nil {
		return refused(err)
	}
	defer func() { _ = api.Close() }()
	return inSession(ctx, job, env, func(s *session) error { return work(newRun(s, api)) })
}

func newRun(s *session, api *client.Client) *run {
	return &run{session: s, api: api, now: time.Now(), workers: workers.NewPool(api.Capacity)}
}

// check finds the mistakes in a job that need neither its lists nor the warehouse to be read.
func check(job plan.Job) error {
	firstRun := job.Publish == "" && !load.Folder(job.Warehouse).Exists()
	for _, source := range job.Sources {
		if err := source.Check(time.Now(), firstRun); err != nil {
			return mistake(&source, err)
		}
		if source.File == "" || source.File == "-" {
			continue
		}
		if _, err := os.Stat(source.File); err != nil {
			return mistake(&source, fmt.Errorf("read the list: %w", err))
		}
	}
	return nil
}

// mistake makes err a UsageError that names the source, if a job file has it.
func mistake(s *plan.Source, err error) error {
	if s.Place == "" {
		return &UsageError{err}
	}
	return Usagef("%s: source %s: %w", s.Place, s.Name, err)
}

// prepare finds every mistake, so that none costs anything, and then stores the job.
func (r *run) prepare() error {
	roster, err := r.openAccounts()
	if err != nil {
		return err
	}
	for i := 0; i < len(r.job.Sources) && err == nil; i++ {
		err = r.addSource(r.job.Sources[i])
	}
	if err := cmp.Or(context.Cause(r.ctx), err); err != nil {
		return err
	}
	if err := r.origin.AtStart(r.ctx); err != nil || r.job.Sources[0].Probe {
		return err
	}
	running := make(map[state.SourceKey]time.Duration)
	for _, s := range r.sources {
		running[s.SourceKey()] = s.SinceAge()
	}
	for _, job := range roster.Dropped {
		r.notes.warn("the job %s no longer exists, so its budgets are dropped and its sources retired", job.File)
	}
	return r.warehouse.Write(roster.Update(running, r.now))
}

// openAccounts sets up what watches the requests: the budget, and the guard of the warehouse's origin.
func (r *run) openAccounts() (*state.Roster, error) {
	roster, err := readRoster(r.ctx, r.warehouse, &r.job)
	if err != nil {
		return nil, err
	}
	stored, err := state.ReadOrigin(r.ctx, r.warehouse)
	r.origin = origin.NewGuard(r.ctx, r.api, stored, func(o state.Origin) error { return r.warehouse.Commit(state.Put(o)) })
	return roster, cmp.Or(err, r.openBudget())
}

// readRoster also puts the job under the budgets of the warehouse's jobs, its own file's included.
func readRoster(ctx context.Context, store state.Store, job *plan.Job) (*state.Roster, error) {
	roster, err := state.ReadRoster(ctx, store, job.File, plan.Keys(job.Declared))
	job.Budget = job.Budget.Within(roster.Others...).Within(job.File)
	return roster, err
}

// addSource reads and checks a source's input. SQL that must wait for other sources is only checked.
func (r *run) addSource(declared plan.Source) (err error) {
	s := newSource(r, &declared)
	if s.SQL != "" && len(r.sources) > 0 {
		s.after = slices.Clone(r.sources)
		err = s.input().Check(r.ctx)
	} else {
		s.list, err = s.input().Read(r.ctx)
	}
	if err != nil {
		return mistake(s.Source, err)
	}
	r.sources = append(r.sources, s)
	warnings, err := s.input().UnknownSources(r.ctx, r.job)
	for _, warning := range warnings {
		r.notes.warn("%s: %s", s.Name, warning)
	}
	return err
}

func (r *run) openBudget() error {
	backup, err := r.openBackup()
	if err != nil {
		return err
	}
	spent, err := state.ReadSpent(r.ctx, r.warehouse, r.now)
	r.budget = budget.New(budget.Options{
		Limits: r.job.Budget, Spent: spent, Record: r.recordSpend, Backup: backup,
		Rate: r.job.Rate * float64(len(r.env.API.Keys)), Quota: r.api.Remaining, HeldForFeeds: r.job.FeedShare(),
		// A run with nothing to do should not wait for even a free answer.
		Admit: func(ctx context.Context) error { return fatal(r.origin.BeforeRequest(ctx)) },
	}, r.now)
	return err
}

// openBackup counts what killed workers have recorded only in the bucket, and
// returns the function that records there. That is nil without a bucket.
func (r *run) openBackup() (func(state.Spend) error, error) {
	if r.bucket == nil {
		return nil, nil
	}
	inBucket, err := r.bucket.OpenSpend(r.ctx)
	if err != nil {
		return nil, err
	}
	changes, err := state.RaiseSpend(r.ctx, r.warehouse, inBucket.Days)
	if err != nil {
		return nil, fmt.Errorf("count the spend in %s: %w", r.bucket, err)
	}
	return func(spend state.Spend) error { return fatal(inBucket.Record(spend.Day, spend.Requests)) }, r.warehouse.Commit(changes...)
}

// fatal makes an error, if there is one, stop the whole run.
func fatal(err error) error {
	if err == nil {
		return nil
	}
	return &fatalError{err}
}

// recordSpend is the one write that is no page: a request waits for it, and must
// not wait for the loader's batch.
func (r *run) recordSpend(spend state.Spend) error {
	if err := r.warehouse.CommitAside(state.Put(spend)); err != nil {
		return &fatalError{fmt.Errorf("record the spend: %w", err)}
	}
	return nil
}

func (r *run) collect() error {
	defer r.abortWhenStopped()()
	stopProgress := r.showProgress(func() []Progress {
		all := make([]Progress, len(r.sources))
		for i, s := range r.sources {
			all[i] = s.tally.progress()
			all[i].Requests = s.share.Spent()
		}
		return all
	})
	// All must have their share before the quickest starts to spend.
	for _, s := range r.sources {
		if len(s.after) == 0 {
			s.share.Join()
		}
	}
	var sources sync.WaitGroup
	for _, s := range r.sources {
		sources.Go(s.collect)
	}
	sources.Wait()
	stopProgress()
	return r.sumUp()
}

// abortWhenStopped gives up on the requests in flight a while after the run has
// been told to stop. It returns the function that calls this off.
func (r *run) abortWhenStopped() func() {
	finished := make(chan struct{})
	cancel := context.AfterFunc(r.ctx, func() {
		grace := stopGrace
		if is[*Interrupt](context.Cause(r.ctx)) {
			grace = interruptGrace
		}
		select {
		case <-finished:
		case <-time.After(grace):
			r.api.Abort()
		}
	})
	return func() {
		cancel()
		close(finished)
	}
}

// closeAccounts sums up the requests once all have ended.
func (r *run) closeAccounts() (client.Usage, error) {
	usage, originErr := r.origin.Close()
	requests, err := r.budget.Close()
	r.summary.Requests, r.summary.Dollars = requests, r.job.Dollars(requests)
	return usage, worst(err, originErr)
}

func (r *run) sumUp() error {
	usage, err := r.closeAccounts()
	requests := r.summary.Requests
	for _, s := range r.sources {
		summary, sourceErr := s.result()
		r.summary.Sources = append(r.summary.Sources, summary)
		err = worst(err, sourceErr)
	}
	if cause := context.Cause(r.ctx); is[*Interrupt](cause) || is[*fatalError](cause) {
		err = worst(err, cause)
	}
	// Until all are finished, the same command must not start any source over.
	if status := StatusOf(err); status == Done || status == Partial {
		for _, s := range r.sources {
			err = worst(err, s.endRefetch())
		}
	}
	if requests > 0 && StatusOf(err) != Done && !r.movedOn.Load() {
		r.notes.warn("this run paid for %s and got no further with any target; if the next does the same, raise the budget or see what failed",
			english.Plural(int(requests), "request", ""))
	}
	for _, notice := range r.api.Notices() {
		r.notes.warn("%s", notice)
	}
	return worst(err, r.warnOfQuota(usage))
}

// warnOfQuota says if the recent pace would use the keys up before their plan ends.
func (r *run) warnOfQuota(usage client.Usage) error {
	remaining, known := r.api.FinalRemaining(r.ctx)
	if !known {
		return nil
	}
	r.summary.RemainingRequests = &remaining
	now := time.Now()
	pace, err := state.DailyPace(context.WithoutCancel(r.ctx), r.warehouse, now)
	if days := usage.ValidUntil.Sub(now).Hours() / 24; pace*days > float64(remaining) && remaining > 0 {
		r.notes.warn("at the recent pace of %s requests a day, the key's remaining %s run out around %s, before its plan ends on %s",
			humanize.Comma(int64(pace)), humanize.Comma(remaining),
			now.Add(time.Duration(float64(remaining)/pace*float64(24*time.Hour))).UTC().Format(time.DateOnly), usage.ValidUntil.UTC().Format(time.DateOnly))
	}
	if err != nil {
		return fmt.Errorf("read the recent spend: %w", err)
	}
	return nil
}
