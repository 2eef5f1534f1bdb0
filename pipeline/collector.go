package pipeline

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"sorsa-etl/extract"
	"sorsa-etl/load"
	"sorsa-etl/schemas"
)

// collector runs one source.
type collector struct {
	policy
	r     *run
	share *share
	lane  *lane
	tally tally
	// after holds the sources that must finish before this one's SQL is run.
	after []*collector
	list  *load.List
	// suffix follows each id in its target: a subject's id, or a query.
	suffix string

	// ctx ends when the source must stop.
	ctx  context.Context
	stop context.CancelCauseFunc
	// stopped is why it did not finish. It can be read once ended is closed.
	stopped error
	ended   chan struct{}
}

func newCollector(r *run, source *Source) *collector {
	c := &collector{
		policy: policy{source, r.now}, r: r, ended: make(chan struct{}),
		share: &share{purse: r.purse, feed: source.Kind.Family == Feed},
	}
	c.tally.summary = SourceSummary{Name: source.Name, Kind: source.Kind.Name, Problems: []Problem{}}
	c.ctx, c.stop = context.WithCancelCause(r.ctx)
	return c
}

func (c *collector) input(report *SourceSummary) *input {
	return &input{source: c.Source, store: c.r.warehouse.Store, stdin: c.r.env.Stdin(), now: c.now, report: report}
}

// prepare reads the source's list, or only checks its SQL if that must wait.
func (c *collector) prepare(ctx context.Context) (err error) {
	if len(c.after) > 0 {
		_, err = c.input(nil).queryColumn(ctx)
	} else {
		c.list, err = c.input(&c.tally.summary).read(ctx)
	}
	if err != nil && ctx.Err() == nil {
		return c.mistake(err)
	}
	return context.Cause(ctx)
}

func (c *collector) run() {
	defer close(c.ended)
	defer c.stop(nil)
	defer c.share.leave()
	err := c.awaitList()
	if err == nil {
		c.tally.start()
		c.lane = c.r.road.open()
		err = c.collect()
		c.lane.close()
	}
	if err != nil {
		c.halt(err)
	}
	c.tally.end()
	// A source that was told to stop as it ended has nothing left to do.
	if err != nil || c.tally.left() > 0 {
		c.stopped = context.Cause(c.ctx)
	}
}

// awaitList runs the source's SQL once the sources above it are loaded.
func (c *collector) awaitList() (err error) {
	if len(c.after) == 0 {
		return nil
	}
	for _, above := range c.after {
		if <-above.ended; above.stopped != nil && !is[*sourceError](above.stopped) {
			return above.stopped
		}
	}
	if err := c.r.conveyor.flush(); err != nil {
		return err
	}
	var report SourceSummary
	if c.list, err = c.input(&report).read(c.ctx); err != nil {
		return c.failure(err)
	}
	c.tally.update(func(s *SourceSummary) {
		s.InvalidLines, s.EmptyCells, s.Problems = report.InvalidLines, report.EmptyCells, append(s.Problems, report.Problems...)
	})
	c.share.join()
	return nil
}

// sourceError fails one source as a whole, and leaves the others running.
type sourceError struct{ error }

func (c *collector) failure(err error) error {
	if c.stopsTheSource(err) {
		return err
	}
	return &sourceError{err}
}

// stopsTheSource tells an error that ends the work from one target's failure.
func (c *collector) stopsTheSource(err error) bool {
	switch StatusOf(err) {
	case Paused, Interrupted, KeyRefused:
		return true
	default:
		return is[*fatalError](err) || errors.Is(err, errConveyorBroken) || errors.Is(err, context.Canceled) ||
			c.ctx.Err() != nil && errors.Is(err, context.Cause(c.ctx))
	}
}

// halt stops the source. All but a spent budget, which each source meets on its
// own terms, and the source's own failure stop the whole run too.
func (c *collector) halt(err error) {
	if pause := pauseOf(err); !is[*sourceError](err) && (pause == nil || pause.Reason != ReasonBudget) && c.ctx.Err() == nil {
		c.r.stop(err)
	}
	c.stop(err)
}

func (c *collector) collect() error {
	if err := c.findSuffix(); err != nil {
		return c.failure(err)
	}
	if c.Kind.Family == Lookup {
		// Sources of one lookup kind take turns, so that a target on two lists is fresh for the second.
		release, err := c.awaitClaim("")
		if err != nil {
			return err
		}
		defer release()
		defer c.lane.running.Wait()
	}
	plan, err := c.list.Plan(c.ctx, c.freshness(c.suffix))
	if err != nil {
		return err
	}
	defer func() { _ = plan.Close() }()
	c.tally.update(func(s *SourceSummary) { s.Targets, s.Fresh, s.Unavailable = plan.Listed, plan.Fresh, plan.Unavailable })
	if err := c.record(plan); err != nil {
		return err
	}
	if c.Refetch {
		if err := c.forgetAll(plan); err != nil {
			return err
		}
	}
	if c.Kind.Family == Lookup {
		return c.lookUpAll(plan)
	}
	if c.Kind.Family == Feed && !c.probe {
		if err := c.anchorAll(plan); err != nil {
			return err
		}
	}
	return c.walkAll(plan)
}

// record stores the source's targets, for source_tweets.
func (c *collector) record(plan *load.Plan) error {
	if c.probe {
		return nil
	}
	if err := c.r.warehouse.Enlist(plan, c.Name, !c.Shared); err != nil {
		return fmt.Errorf("record the targets of %s: %w", c.Name, err)
	}
	return nil
}

// recordStanding stores where the source stands, for status.
func (c *collector) recordStanding(summary SourceSummary) error {
	if c.probe {
		return nil
	}
	key, now := schemas.Row{schemas.Text(c.Name), schemas.Text(c.Kind.Name)}, schemas.Time(c.now)
	stored, err := c.r.warehouse.Rows(context.WithoutCancel(c.ctx), schemas.Sources, []schemas.Row{key})
	if err != nil {
		return err
	}
	firstRunAt, completeAt := now, schemas.Cell{}
	if len(stored) > 0 {
		firstRunAt, completeAt = stored[0][2], stored[0][4]
	}
	if c.stopped == nil && summary.Status != Paused && summary.Failed == 0 {
		completeAt = now
	}
	return c.r.conveyor.change(schemas.Sources.Put(append(key,
		firstRunAt, now, completeAt, schemas.Int(summary.Targets), schemas.Int(summary.Left+summary.Failed+summary.Cut))...))
}

func (c *collector) listing(target string, rest ...schemas.Cell) []schemas.Cell {
	return append([]schemas.Cell{schemas.Text(c.Name), schemas.Text(c.Kind.Name), schemas.Text(target)}, rest...)
}

// forgetAll forgets every target before any is fetched, so that a refetch that
// pauses is continued by a plain run.
func (c *collector) forgetAll(plan *load.Plan) error {
	err := plan.Each(c.ctx, 10_000, func(chunk []load.Due) error {
		targets := targetsOf(chunk)
		if err := c.readState(c.ctx, c.r.warehouse.Store, targets); err != nil {
			return err
		}
		var changes []schemas.Change
		for _, t := range targets {
			changes = append(changes, c.forget(t)...)
		}
		return c.r.conveyor.change(changes...)
	})
	if err != nil {
		return err
	}
	return c.r.conveyor.flush()
}

func targetsOf(chunk []load.Due) []*target {
	targets := make([]*target, len(chunk))
	for i, d := range chunk {
		targets[i] = &target{Due: d}
	}
	return targets
}

// endWith records what became of targets that ended with err.
func (c *collector) endWith(err error, targets ...*target) {
	if c.stopsTheSource(err) {
		c.halt(err)
		return
	}
	for _, t := range targets {
		if reason, is := extract.Unavailable(err); is {
			c.markUnavailable(t, reason)
		} else {
			c.r.env.Log.Warn("target failed", "source", c.Name, "target", t.name(), "error", err)
			c.tally.problem(failed, t.name(), err.Error())
		}
	}
}

func (c *collector) markUnavailable(t *target, reason string) {
	if err := c.r.conveyor.change(unavailableRow(c.Kind, t.Target, reason)); err != nil {
		c.halt(err)
		return
	}
	c.tally.problem(unavailable, t.name(), reason)
}

func unavailableRow(kind *Kind, target, reason string) schemas.Change {
	return schemas.Unavailable.Put(stateKey(kind, target, schemas.Text(strings.ToValidUTF8(reason, "\uFFFD")), schemas.Time(time.Now()))...)
}
