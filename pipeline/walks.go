package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"sorsa-etl/extract"
	"sorsa-etl/extract/client"
	"sorsa-etl/internal/interval"
	"sorsa-etl/load"
	"sorsa-etl/load/state"
	"sorsa-etl/pipeline/budget"
	"sorsa-etl/pipeline/churn"
	"sorsa-etl/pipeline/plan"
	"sorsa-etl/pipeline/workers"
	"sorsa-etl/schemas"
)

// walks starts one walk for each due target of a list or a feed.
type walks struct {
	*source
	// want, if set, returns the state to store for a target before it is judged.
	want func(*plan.Target) []schemas.Change
	// walk reads one target.
	walk func(*walk) (plan.Outcome, error)
	// needsLookup says whether a target's profile or tweet must be looked up first.
	needsLookup func(*plan.Target) bool
	// requests is about how many a walk needs before stopping it wastes none.
	requests int64
}

// startAll goes through the queue in order. Chunks are prepared ahead, since
// resolving their handles takes as long as a page.
func (w walks) startAll() error {
	var (
		chunks errgroup.Group
		// The chunks take turns, so only one adds to this at a time.
		claimedElsewhere []*plan.Target
	)
	chunks.SetLimit(1 + int(min(int64(w.run.api.Capacity()/10), w.share.Left()/extract.BatchSize)))
	lastClaimed := make(chan struct{})
	close(lastClaimed)
	lastStarted := lastClaimed
	err := w.eachDue(w.ctx, extract.BatchSize, func(chunk []*plan.Target) error {
		claimTurn, startTurn, claimed, started := lastClaimed, lastStarted, make(chan struct{}), make(chan struct{})
		lastClaimed, lastStarted = claimed, started
		chunks.Go(func() error {
			defer close(started)
			due, err := w.prepare(chunk)
			<-claimTurn
			held := make(map[*plan.Target]*workers.Claim)
			due = selected(due, func(t *plan.Target) bool {
				claim, taken := w.run.claims.Take(w.Key(t), nil)
				if taken {
					held[t] = claim
				} else {
					claimedElsewhere = append(claimedElsewhere, t)
				}
				return taken
			})
			close(claimed)
			if err == nil {
				due, err = w.lookUpFirst(due)
			}
			<-startTurn
			err = w.startClaimed(due, held, err)
			if err != nil {
				w.halt(err)
			}
			return err
		})
		return context.Cause(w.ctx)
	})
	err = cmp.Or(chunks.Wait(), err)
	for i := 0; i < len(claimedElsewhere) && err == nil; i++ {
		err = w.startAfterOthers(claimedElsewhere[i])
	}
	return err
}

// prepare resolves a chunk's handles, reads its state, and returns the targets
// that need a walk, in their order. The others are counted.
func (w walks) prepare(chunk []*plan.Target) ([]*plan.Target, error) {
	// A handle that is not found keeps Resolve.
	lookups{w.source}.lookUp(plan.Users, selected(chunk, func(t *plan.Target) bool { return t.Resolve }))
	chunk = selected(chunk, func(t *plan.Target) bool { return !t.Resolve })
	if err := w.readState(w.ctx, chunk); err != nil {
		return nil, err
	}
	var changes []schemas.Change
	for _, t := range chunk {
		if w.Refetch && t.Account.ID != 0 && t.Fetch.FetchedAt.Before(w.Now) {
			// A handle can have turned out to mean an account that was not forgotten.
			changes = append(changes, w.Forget(t)...)
		}
		if w.want != nil {
			changes = append(changes, w.want(t)...)
		}
	}
	if err := w.run.stages.Change(changes...); err != nil {
		return nil, err
	}
	return selected(chunk, w.stillDue), nil
}

// lookUpFirst buys the profiles or tweets that walks need, and returns the targets that are still due.
func (w walks) lookUpFirst(chunk []*plan.Target) ([]*plan.Target, error) {
	asked := selected(chunk, w.needsLookup)
	found := lookups{w.source}.lookUp(w.Kind.Lookup(), asked)
	chunk = selected(chunk, func(t *plan.Target) bool { return slices.Contains(found, t) || !slices.Contains(asked, t) })
	if err := w.readHolders(w.ctx, found); err != nil {
		return nil, err
	}
	if len(found) > 0 && w.Kind.Lookup() == plan.Tweets {
		if err := cmp.Or(w.run.stages.Flush(), w.readCounts(w.ctx, found)); err != nil {
			return nil, err
		}
	}
	return selected(chunk, w.stillDue), context.Cause(w.ctx)
}

func selected(chunk []*plan.Target, keep func(*plan.Target) bool) []*plan.Target {
	return slices.DeleteFunc(slices.Clone(chunk), func(t *plan.Target) bool { return !keep(t) })
}

// stillDue reports whether a target needs a walk, and counts it if it does not.
func (w walks) stillDue(t *plan.Target) bool {
	switch outcome := w.Decide(t); {
	case outcome != plan.Due:
		w.tally.outcome(outcome, t)
	case w.Kind.Public && t.Account.Protected:
		w.markUnavailable(t, "the account is protected")
	default:
		return true
	}
	return false
}

// startClaimed starts the walks unless err is set, and releases the claims that none has taken over.
func (w walks) startClaimed(due []*plan.Target, held map[*plan.Target]*workers.Claim, err error) error {
	for i := 0; i < len(due) && err == nil; i++ {
		err = w.start(due[i], held[due[i]])
		delete(held, due[i])
	}
	for _, claim := range held {
		claim.Release()
	}
	return err
}

// start returns once a walk has begun. It starts only as many as the budget can
// take to a checkpoint. When too little is left for all that could run, it waits
// for the walk's first request, so that the queue's order decides who gets the rest, and not a race.
func (w walks) start(t *plan.Target, held *workers.Claim) error {
	begun := make(chan struct{})
	spending := watchedShare{w.share, sync.OnceFunc(func() { close(begun) })}
	most := func() int64 { return w.share.Left() / w.requests }
	err := w.workers.Start(w.ctx, most, func() {
		defer held.Release()
		defer spending.onTake()
		w.read(t, held, spending)
	})
	if err != nil {
		held.Release()
	} else if w.share.Left() <= int64(w.run.api.Capacity()) {
		<-begun
	}
	return err
}

// read walks a target, and records its outcome.
func (w walks) read(t *plan.Target, held *workers.Claim, spending client.Budget) {
	one := &walk{source: w.source, target: t, key: w.Key(t), held: held}
	one.Walker = w.walker(spending, one, t.Failure.Failures > 0)
	outcome, err := w.walk(one)
	if t.Failure.Failures > 0 && (err == nil || one.Answered()) {
		t.Failure = state.Failure{}
		err = cmp.Or(w.run.stages.Change(state.Remove(state.Failure{Key: one.key})), err)
	}
	if status, faulty := one.OnlyFaults(); faulty && t.Failure.Failures == 0 && ranOutOfTries(err) {
		// Otherwise a few bad targets would use up every small budget, or look like an outage in every run.
		failure := state.Failure{Key: one.key, Reason: fmt.Sprintf("the run paused before an answer of %d could be retried", status), Failures: 1, FailedAt: time.Now()}
		err = cmp.Or(w.run.stages.Change(state.Put(failure)), err)
	}
	if err != nil {
		w.endWith(err, t)
	} else {
		w.tally.outcome(outcome, t)
	}
}

func ranOutOfTries(err error) bool {
	pause := pauseOf(err)
	return pause != nil && (pause.Reason == ReasonBudget || pause.Reason == client.ReasonAPIDown)
}

// startAfterOthers takes up a target that another source, or another spelling in
// this one, had claimed. Usually that has left nothing to do.
func (w walks) startAfterOthers(t *plan.Target) error {
	held, err := w.awaitClaim(w.Key(t))
	if err != nil {
		return err
	}
	t.ReadInRun = held.Read
	var due []*plan.Target
	err = w.readState(w.ctx, []*plan.Target{t})
	if err == nil && w.stillDue(t) {
		due, err = w.lookUpFirst([]*plan.Target{t})
	}
	return w.startClaimed(due, map[*plan.Target]*workers.Claim{t: held}, err)
}

// watchedShare is a share that says when a request is taken from it.
type watchedShare struct {
	*budget.Share
	onTake func()
}

func (s watchedShare) Take() (bool, error) {
	ok, err := s.Share.Take()
	if ok {
		s.onTake()
	}
	return ok, err
}

// walk is the reading of one target. It takes the walker's pages, and turns
// their checkpoints into changes of the target's state.
type walk struct {
	*extract.Walker
	source *source
	target *plan.Target
	key    state.Key
	held   *workers.Claim
	// list is set while a list's own endpoint is walked.
	list *extract.List
	// churn is set for a counted list of accounts that has been walked before.
	churn *churn.Walk
	items atomic.Int64
}

func (w *walk) Send(page extract.Page) error {
	w.items.Add(int64(page.Items))
	with := load.Page{Changes: w.changes(page)}
	if w.churn != nil && page.Accepted {
		with.Changes = append(with.Changes, w.overlooked(w.churn.Page(page.IDs, page.First))...)
	}
	if w.list != nil && page.Finished != nil {
		lists{w.source}.finish(w, page, &with)
	}
	return w.source.send(page, w.source.Kind, w.target.Target, with)
}

func (w *walk) changes(page extract.Page) (changes []schemas.Change) {
	if page.Accepted && !w.target.UnavailableAt.IsZero() {
		changes = append(changes, state.Remove(state.Unavailable{Key: w.key}))
	}
	for _, c := range page.Covered {
		if c.Part == extract.Whole {
			changes = append(changes, state.Put(state.Covering(w.key, c.Endpoint, c.Range)))
		} else {
			changes = append(changes, state.Put(state.HalfCovering(w.key, string(c.Part), c.Range)))
		}
	}
	if floor := page.Floor; floor != nil {
		fetch := w.target.Fetch
		fetch.Key, fetch.TimelineFloor, fetch.DoubtedEnd = w.key, interval.TimeOrZero(floor.At), interval.TimeOrZero(floor.DoubtedEnd)
		changes = append(changes, state.Put(fetch))
	}
	if c := page.Count; c != nil {
		changes = append(changes, state.Put(state.TweetCount{Key: w.key, Tweets: c.Tweets, CountedAt: interval.Time(c.At), Since: interval.Time(c.Since), Exact: c.Exact}))
	}
	switch {
	case page.Next != nil:
		changes = append(changes, state.Put(state.Cursor{Key: w.key, Position: *page.Next}))
	case page.Finished != nil:
		changes = append(changes, state.Remove(state.Cursor{Key: w.key}))
	}
	return changes
}

func (w *walk) overlooked(ids []int64) (changes []schemas.Change) {
	for _, id := range ids {
		changes = append(changes, state.Put(state.Overlooked{Key: w.key, UserID: id}))
	}
	return changes
}

// tweetsFound counts the target's stored tweets, with those of this walk.
func (w *walk) tweetsFound() (int64, error) {
	if err := w.source.run.stages.Flush(); err != nil {
		return 0, err
	}
	return state.TweetsFound(context.WithoutCancel(w.source.ctx), w.source.store, w.key)
}

// setShortfall notes whether the target is short, and returns the change that stores that.
func (w *walk) setShortfall(short *state.Shortfall) []schemas.Change {
	was := w.target.Shortfall
	w.target.Shortfall = short
	switch {
	case short != nil:
		short.Key = w.key
		return []schemas.Change{state.Put(*short)}
	case was != nil:
		return []schemas.Change{state.Remove(state.Shortfall{Key: w.key})}
	default:
		return nil
	}
}

// outcome is that of a walk that has come to its end.
func (w *walk) outcome() plan.Outcome {
	if w.target.Shortfall != nil {
		return plan.Short
	}
	return plan.Fetched
}
