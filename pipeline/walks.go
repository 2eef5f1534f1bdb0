package pipeline

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"sorsa-etl/extract"
	"sorsa-etl/extract/client"
	"sorsa-etl/load/state"
	"sorsa-etl/pipeline/budget"
	"sorsa-etl/pipeline/plan"
	"sorsa-etl/schemas"
)

// walks starts one walk for each due target of a list or a feed.
type walks struct {
	*source
	// want, if set, returns the state to store for a target before it is judged.
	want func(*plan.Target) []schemas.Change
	// walk reads one target.
	walk func(t *plan.Target, held *claim, spending client.Budget) (plan.Outcome, error)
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
	nextTurn := make(chan struct{})
	close(nextTurn)
	err := w.eachDue(w.ctx, extract.BatchSize, func(chunk []*plan.Target) error {
		turn, next := nextTurn, make(chan struct{})
		nextTurn = next
		chunks.Go(func() error {
			defer close(next)
			due, err := w.prepare(chunk)
			<-turn
			for i := 0; i < len(due) && err == nil; i++ {
				if held, taken := w.run.claims.take(w.Key(due[i]), nil); taken {
					err = w.start(due[i], held)
				} else {
					claimedElsewhere = append(claimedElsewhere, due[i])
				}
			}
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
	profiles := lookups{w.source}
	// A handle that is not found keeps Resolve.
	profiles.lookUp(plan.Users, selected(chunk, func(t *plan.Target) bool { return t.Resolve }))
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
	if err := w.run.stages.change(changes...); err != nil {
		return nil, err
	}
	chunk = selected(chunk, w.stillDue)

	unprofiled := selected(chunk, w.NeedsProfile)
	profiles.lookUp(plan.Users, unprofiled)
	chunk = selected(chunk, func(t *plan.Target) bool { return t.Account.ID != 0 || !slices.Contains(unprofiled, t) })
	return selected(chunk, w.stillDue), context.Cause(w.ctx)
}

func selected(chunk []*plan.Target, keep func(*plan.Target) bool) []*plan.Target {
	return slices.DeleteFunc(slices.Clone(chunk), func(t *plan.Target) bool { return !keep(t) })
}

// stillDue reports whether a target needs a walk, and counts it if it does not.
func (w walks) stillDue(t *plan.Target) bool {
	switch outcome := w.Decide(t); {
	case outcome != plan.Due:
		w.tally.count(outcome, 1)
	case w.Kind.Public && t.Account.Protected:
		w.markUnavailable(t, "the account is protected")
	default:
		return true
	}
	return false
}

// start returns once a walk has begun. When too little money is left for all
// that could run, it waits for the walk's first request, so that the queue's
// order decides who gets the rest, and not a race.
func (w walks) start(t *plan.Target, held *claim) error {
	begun := make(chan struct{})
	spending := watchedShare{w.share, sync.OnceFunc(func() { close(begun) })}
	err := w.workers.await(w.ctx, func() {
		defer held.release()
		defer spending.onTake()
		if outcome, err := w.walk(t, held, spending); err != nil {
			w.endWith(err, t)
		} else {
			w.tally.count(outcome, 1)
		}
	})
	if err != nil {
		held.release()
	} else if w.share.Left() <= int64(w.run.api.Capacity()) {
		<-begun
	}
	return err
}

// startAfterOthers takes up a target that another source, or another spelling in
// this one, had claimed. Usually that has left nothing to do.
func (w walks) startAfterOthers(t *plan.Target) error {
	held, err := w.awaitClaim(w.Key(t))
	if err != nil {
		return err
	}
	t.ReadInRun = held.read
	if err := w.readState(w.ctx, []*plan.Target{t}); err != nil || !w.stillDue(t) {
		held.release()
		return err
	}
	return w.start(t, held)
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

// checkpointChanges turns the checkpoint of a walk's page into changes of its target's state.
func checkpointChanges(key state.Key, t *plan.Target, page extract.Page) (changes []schemas.Change) {
	if page.Accepted && !t.UnavailableAt.IsZero() {
		changes = append(changes, state.Remove(state.Unavailable{Key: key}))
	}
	if !page.Covered.Empty() {
		changes = append(changes, state.Put(state.Covering(key, page.Endpoint, page.Covered)))
	}
	switch {
	case page.Next != nil:
		changes = append(changes, state.Put(state.Cursor{Key: key, Position: state.Position(*page.Next)}))
	case page.Finished != nil:
		changes = append(changes, state.Remove(state.Cursor{Key: key}))
	}
	return changes
}
