package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"sorsa-etl/extract"
	"sorsa-etl/extract/client"
	"sorsa-etl/internal/targets"
	"sorsa-etl/load"
	"sorsa-etl/load/archive"
	"sorsa-etl/load/merge"
	"sorsa-etl/load/state"
	"sorsa-etl/pipeline/budget"
	"sorsa-etl/pipeline/input"
	"sorsa-etl/pipeline/plan"
	"sorsa-etl/pipeline/stages"
	"sorsa-etl/pipeline/workers"
	"sorsa-etl/schemas"
)

// fetcher buys a source's due targets in the way of one family of kinds. It
// counts their outcomes, and returns only what stops the whole source.
type fetcher interface{ fetch() error }

var fetchers = map[plan.Family]func(*source) fetcher{
	plan.Lookup: func(s *source) fetcher { return lookups{s} },
	plan.List:   func(s *source) fetcher { return lists{s} },
	plan.Feed:   func(s *source) fetcher { return feeds{s} },
}

// source is one source of a run.
type source struct {
	queue
	run     *run
	share   *budget.Share
	workers *workers.Group
	tally   *tally
	// after holds the sources that must finish before this one's SQL is run.
	after []*source
	// refetching is a copy of the list while a refetch of the source is unfinished.
	refetching *state.List
	// toForget is the part of the list whose refetch has yet to begin, or nil.
	toForget *state.List

	// ctx ends when the source must stop.
	ctx  context.Context
	stop context.CancelCauseFunc
	// stopped is why it did not finish. It can be read once ended is closed.
	stopped error
	ended   chan struct{}
}

func newSource(r *run, declared *plan.Source) *source {
	s := &source{
		queue: queue{Policy: plan.Policy{Source: declared, Now: r.now}, store: r.warehouse}, run: r, ended: make(chan struct{}),
		share: r.budget.NewShare(declared.Kind.IsFeed()), tally: newTally(declared.Name, declared.Kind.Name),
	}
	s.ctx, s.stop = context.WithCancelCause(r.ctx)
	return s
}

func (s *source) input() *input.Reader {
	return &input.Reader{Policy: s.Policy, Store: s.run.warehouse.Store, Stdin: s.run.env.Stdin(), Skipped: s.tally, Version: s.run.env.Version}
}

// collect runs the source to its end.
func (s *source) collect() {
	defer close(s.ended)
	defer s.stop(nil)
	defer s.share.Leave()
	err := s.awaitList()
	if err == nil {
		err = s.fetch()
	}
	if err != nil {
		s.halt(err)
	}
	s.tally.end()
	// A source that was told to stop as it ended has nothing left to do.
	if err != nil || s.tally.snapshot().Left > 0 {
		s.stopped = context.Cause(s.ctx)
	}
}

// awaitList runs the source's SQL once the sources above it are loaded.
func (s *source) awaitList() (err error) {
	if len(s.after) == 0 {
		return nil
	}
	for _, above := range s.after {
		<-above.ended
		if above.stopped != nil && !is[*sourceError](above.stopped) {
			return above.stopped
		}
	}
	if err := s.run.stages.Flush(); err != nil {
		return err
	}
	s.list, err = s.input().Read(s.ctx)
	s.share.Join()
	return s.ownFailure(err)
}

func (s *source) fetch() error {
	s.tally.start()
	s.workers = s.run.workers.Join()
	defer func() { _ = s.list.Close() }()
	defer s.workers.Leave()
	if err := s.findRefetch(); err != nil {
		return s.ownFailure(err)
	}
	handle, err := s.readSecond(s.ctx)
	if err == nil && handle != "" {
		var subject extract.Item
		subject, err = lookups{s}.lookUpSubject(plan.Users, extract.InfoByHandles, handle)
		s.second.Subject = subject.ID
	}
	if err != nil {
		return s.ownFailure(err)
	}
	return fetchers[s.Kind.Family](s).fetch()
}

// begin works out what is due, and stores the source's targets for source_tweets.
func (s *source) begin() error {
	if err := s.beginRefetch(); err != nil {
		return err
	}
	if err := s.sort(s.ctx); err != nil {
		return err
	}
	s.tally.update(func(sum *SourceSummary) {
		sum.Targets, sum.Fresh, sum.Unavailable = s.listed, s.outcomes[plan.Fresh], s.outcomes[plan.Unavailable]
		sum.Short, sum.Failed = s.outcomes[plan.Short], s.outcomes[plan.Failed]
	})
	if err := s.nameTroubled(s.ctx, s.tally); err != nil {
		return err
	}
	if s.Probe {
		return s.run.stages.Flush()
	}
	return state.SaveTargets{List: s.list, Source: s.Name, Exclusive: !s.Shared}.Commit(func(step merge.Step) error {
		return s.run.stages.Commit(load.Page{Step: step})
	})
}

// awaitClaim claims a target once nobody else has it, and sees to it that what
// they did is committed.
func (s *source) awaitClaim(key state.Key) (*workers.Claim, error) {
	held, taken := s.run.claims.Take(key, nil)
	if taken {
		return held, nil
	}
	// The holder may be waiting for this source's share of the budget.
	s.share.Leave()
	defer s.share.Join()
	for !taken {
		select {
		case <-held.Released():
		case <-s.ctx.Done():
			return nil, context.Cause(s.ctx)
		}
		held, taken = s.run.claims.Take(key, held)
	}
	if err := s.run.stages.Flush(); err != nil {
		held.Release()
		return nil, err
	}
	return held, nil
}

// pagesWorthAChain is the least budget for which a search starts another chain.
// With less, it would end as many short pieces, each of which reads a page twice.
const pagesWorthAChain = 4

func (s *source) walker(spending client.Budget, pages extract.Sink, failedBefore bool) *extract.Walker {
	return &extract.Walker{
		Client: s.run.api, Budget: spending, Pages: pages, FailedBefore: failedBefore, Left: s.share.Left,
		TryGo: func(work func()) bool { return s.workers.Try(s.share.Left()/pagesWorthAChain, work) },
	}
}

// send passes on a page that was bought as a kind and target, with the state that commits with it.
func (s *source) send(bought extract.Page, kind *plan.Kind, target targets.Target, with load.Page) error {
	if kind == s.Kind && bought.Accepted {
		s.tally.update(func(sum *SourceSummary) { sum.Items += int64(bought.Items) })
	}
	if len(bought.Covered) > 0 || bought.Next != nil || bought.Finished != nil || bought.Found != nil && kind == s.Kind {
		s.run.movedOn.Store(true)
	}
	if bought.Endpoint == plan.Users.Endpoint.Path {
		// A walk can need a profile on its way.
		kind, target = plan.Users, targets.Target{}
	}
	p := &stages.Page{Page: with, Target: target}
	if bought.Endpoint != "" {
		if err := s.run.origin.BeforeLoading(bought.Status); err != nil {
			s.run.stopFatally(err)
			return fatal(err)
		}
		p.Response = &archive.Response{
			Kind: kind.Name, Target: target.Key(), Endpoint: bought.Endpoint, Request: bought.Request,
			Status: bought.Status, Accepted: bought.Accepted, Body: bought.Body,
		}
	}
	if bought.Accepted {
		p.Shape = kind.Shape
	}
	return s.run.stages.Send(p)
}

// sourceError fails one source as a whole, and leaves the others running.
type sourceError struct{ error }

func (s *source) ownFailure(err error) error {
	if err == nil || s.stopsTheSource(err) {
		return err
	}
	return &sourceError{err}
}

// stopsTheSource tells an error that ends the work from one target's failure.
func (s *source) stopsTheSource(err error) bool {
	switch StatusOf(err) {
	case Paused, Interrupted, KeyRefused:
		return true
	default:
		return is[*fatalError](err) || errors.Is(err, stages.ErrStopped) || errors.Is(err, context.Canceled) ||
			s.ctx.Err() != nil && errors.Is(err, context.Cause(s.ctx))
	}
}

// halt stops the source. It stops the run too, unless the cause is the source's
// own failure or a spent budget, which each source meets for itself.
func (s *source) halt(err error) {
	if pause := pauseOf(err); !is[*sourceError](err) && (pause == nil || pause.Reason != ReasonBudget) && s.ctx.Err() == nil {
		s.run.stop(err)
	}
	s.stop(err)
}

// endWith records what became of targets that ended with err.
func (s *source) endWith(err error, ended ...*plan.Target) {
	if s.stopsTheSource(err) {
		s.halt(err)
		return
	}
	for _, t := range ended {
		if reason, is := extract.Unavailable(err); is {
			s.markUnavailable(t, reason)
		} else {
			s.markFailed(t, err)
		}
	}
}

func (s *source) markFailed(t *plan.Target, cause error) {
	s.run.env.Log.Warn("target failed", "source", s.Name, "target", t.Name(), "error", cause)
	failure := state.Failure{Key: s.Key(t), Reason: validText(cause.Error()), Failures: t.Failure.Failures + 1, FailedAt: time.Now()}
	if err := s.run.stages.Change(state.Put(failure)); err != nil {
		s.halt(err)
		return
	}
	s.tally.problem(plan.Failed, t.Name(), cause.Error())
}

func (s *source) markUnavailable(t *plan.Target, reason string) {
	if err := s.run.stages.Change(unavailable(s.Key(t), reason), state.Remove(state.Failure{Key: s.Key(t)})); err != nil {
		s.halt(err)
		return
	}
	s.tally.problem(plan.Unavailable, t.Name(), reason)
}

func unavailable(key state.Key, reason string) schemas.Change {
	return state.Put(state.Unavailable{Key: key, Reason: validText(reason), CheckedAt: time.Now()})
}

// result sums up a source that has ended.
func (s *source) result() (SourceSummary, error) {
	sum, err := s.tally.snapshot(), s.stopped
	sum.Requests = s.share.Spent()
	switch {
	case is[*sourceError](err):
		sum.addProblem("failed", s.Name, err.Error())
		err = ErrPartial
	case err != nil:
	case !s.tally.settlesAt.IsZero():
		err = &client.Pause{Reason: ReasonUnsettled, RetryAt: s.tally.settlesAt, Detail: fmt.Sprintf(
			"until is less than %s ago, and more tweets may yet be found; what is there so far is loaded", s.tally.settle)}
	case sum.Failed > 0 || sum.InvalidLines > 0:
		err = ErrPartial
	case sum.Targets > 0 && sum.Unavailable == sum.Targets:
		err = fmt.Errorf("%s found none of its targets: %w", s.Name, ErrPartial)
	}
	sum.Status = StatusOf(err)
	return sum, worst(err, s.saveResult(sum))
}

// saveResult stores where the source stands, for status.
func (s *source) saveResult(sum SourceSummary) error {
	if s.Probe {
		return nil
	}
	record, err := state.ReadSource(context.WithoutCancel(s.ctx), s.store, s.Name, s.Kind.Name)
	if err != nil {
		return err
	}
	record.LastRunAt, record.Targets, record.TargetsLeft = s.Now, sum.Targets, sum.Left+sum.Failed+sum.Cut
	if s.stopped == nil && sum.Status != Paused && sum.Failed == 0 {
		record.CompleteAt = cmp.Or(s.PausedSince, s.Now)
	}
	record.PausedSince = cmp.Or(record.PausedSince, s.Now)
	if s.stopped == nil {
		record.PausedSince = time.Time{}
	}
	return s.run.stages.Change(state.Put(record))
}
