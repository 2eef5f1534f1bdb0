package pipeline

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"sorsa-etl/extract/client"
	"sorsa-etl/load"
)

// How long the requests in flight get to finish once a run must stop.
const (
	interruptGrace = 5 * time.Second
	stopGrace      = 15 * time.Second
)

// run is a session that collects from the API.
type run struct {
	*session
	api   *client.Client
	purse *purse
	road  *road
	// now is the one time that every range and age of the run counts from.
	now     time.Time
	sources []*collector
	claims  claims

	askingUsage sync.WaitGroup
	usage       client.Usage
}

// Run collects a job's sources into its warehouse.
func Run(ctx context.Context, job Job, env Environment) (Summary, error) {
	api, err := checkAndConnect(job, env)
	if err != nil {
		return refused(err)
	}
	defer func() { _ = api.Close() }()
	return inSession(ctx, job, env, func(s *session) error {
		r := &run{session: s, api: api, road: &road{capacity: api.Capacity}, now: time.Now()}
		if err := r.prepare(); err != nil {
			return err
		}
		return s.recorded(load.CommitInterval, r.collect)
	})
}

func checkAndConnect(job Job, env Environment) (*client.Client, error) {
	if err := job.check(); err != nil {
		return nil, err
	}
	return env.newClient(job)
}

func (job Job) check() error {
	for _, source := range job.Sources {
		if err := source.Check(time.Now()); err != nil {
			return source.mistake(err)
		}
	}
	return nil
}

// mistake makes err a UsageError that names the source, if a job file has it.
func (s *Source) mistake(err error) error {
	if s.Place == "" {
		return &UsageError{err}
	}
	return Usagef("%s: source %s: %w", s.Place, s.Name, err)
}

// prepare reads and checks all input, so that a mistake costs nothing.
func (r *run) prepare() error {
	if err := r.openPurse(); err != nil {
		return err
	}
	for i := range r.job.Sources {
		source := &r.job.Sources[i]
		c := newCollector(r, source)
		if source.SQL != "" {
			c.after = slices.Clone(r.sources)
		}
		if err := c.prepare(r.ctx); err != nil {
			return err
		}
		r.sources = append(r.sources, c)
	}
	return nil
}

func (r *run) openPurse() error {
	spent, err := r.warehouse.Spent(r.ctx, r.now)
	feeds := 0
	for _, source := range r.job.Sources {
		if source.Kind.Family == Feed {
			feeds++
		}
	}
	r.purse = &purse{
		ledger: &ledger{
			record: r.warehouse.RecordSpend, spent: spent, minute: r.now.UTC().Truncate(time.Minute),
			maxReservation: max(1, int64(r.job.Rate*float64(len(r.env.API.Keys))*reserveAhead.Seconds())),
		},
		limits: r.job.Budget, quota: r.api.Remaining, sharing: make(map[*share]bool),
		feedShare: float64(feeds) / float64(max(1, len(r.job.Sources))),
		// A run with nothing to do should not wait for even a free answer.
		onFirst: sync.OnceFunc(func() { r.askingUsage.Go(r.askUsage) }),
	}
	return err
}

func (r *run) askUsage() {
	// The answer only improves the summary, and the paid requests report any fault.
	r.usage, _ = r.api.Usage(r.ctx)
}

func (r *run) collect() error {
	defer r.abortWhenStopped()()
	stopProgress := r.showProgress(func() []Progress {
		all := make([]Progress, len(r.sources))
		for i, c := range r.sources {
			all[i] = c.progress()
		}
		return all
	})
	// All must have their share before the quickest starts to spend.
	for _, c := range r.sources {
		if len(c.after) == 0 {
			c.share.join()
		}
	}
	var sources sync.WaitGroup
	for _, c := range r.sources {
		sources.Go(c.run)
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

func (r *run) sumUp() error {
	r.askingUsage.Wait()
	requests, err := r.purse.close()
	r.summary.Requests, r.summary.Dollars = requests, dollars(requests, r.job.Price)
	for _, c := range r.sources {
		summary, sourceErr := c.result()
		r.summary.Sources = append(r.summary.Sources, summary)
		err = worst(worst(err, sourceErr), c.recordStanding(summary))
	}
	if cause := context.Cause(r.ctx); is[*Interrupt](cause) || is[*fatalError](cause) {
		err = worst(err, cause)
	}
	if StatusOf(err) != Done && slices.ContainsFunc(r.job.Sources, func(s Source) bool { return s.Refetch }) {
		r.warn("continue without --refetch, which would start over")
	}
	for _, notice := range r.api.Notices() {
		r.warn("%s", notice)
	}
	return worst(err, r.warnOfQuota())
}

func dollars(requests int64, price float64) float64 {
	return math.Round(float64(requests)*price*1e4) / 1e4
}

// warnOfQuota says if the recent pace would use the keys up before their plan ends.
func (r *run) warnOfQuota() error {
	remaining, known := r.api.Remaining()
	if !known {
		return nil
	}
	r.summary.RemainingRequests = &remaining
	now := time.Now()
	pace, err := r.warehouse.DailyPace(context.WithoutCancel(r.ctx), now)
	if days := r.usage.ValidUntil.Sub(now).Hours() / 24; pace*days > float64(remaining) && remaining > 0 {
		r.warn("at the recent pace of %s requests a day, the key's remaining %s run out around %s, before its plan ends on %s",
			humanize.Comma(int64(pace)), humanize.Comma(remaining),
			now.Add(time.Duration(float64(remaining)/pace*float64(day))).UTC().Format(time.DateOnly), r.usage.ValidUntil.UTC().Format(time.DateOnly))
	}
	if err != nil {
		return fmt.Errorf("read the recent spend: %w", err)
	}
	return nil
}
