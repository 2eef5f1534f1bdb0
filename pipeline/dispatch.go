package pipeline

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"sorsa-etl/extract"
	"sorsa-etl/load"
	"sorsa-etl/schemas"
)

// walkAll starts a walk for each due target, in the plan's order. Chunks are
// readied ahead, since resolving their handles takes as long as a page.
func (c *collector) walkAll(plan *load.Plan) error {
	var (
		chunks   errgroup.Group
		mu       sync.Mutex
		deferred []*target
	)
	chunks.SetLimit(1 + int(min(int64(c.r.api.Capacity()/10), c.share.left()/extract.BatchSize)))
	myTurn := make(chan struct{})
	close(myTurn)
	err := plan.Each(c.ctx, extract.BatchSize, func(chunk []load.Due) error {
		turn, next := myTurn, make(chan struct{})
		myTurn = next
		chunks.Go(func() error {
			defer close(next)
			targets, err := c.ready(targetsOf(chunk))
			<-turn
			if err == nil {
				targets, err = c.start(targets)
			}
			if err != nil {
				c.halt(err)
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			deferred = append(deferred, targets...)
			return nil
		})
		return context.Cause(c.ctx)
	})
	if err = cmp.Or(chunks.Wait(), err); err != nil {
		return err
	}
	return c.startDeferred(deferred)
}

// ready resolves a chunk's handles, reads its state, and returns the targets
// that need a walk. The others are counted.
func (c *collector) ready(targets []*target) ([]*target, error) {
	// The plan's order is kept: a handle that is not found keeps Resolve.
	c.lookUp(usersKind, selected(targets, func(t *target) bool { return t.Resolve }))
	targets = selected(targets, func(t *target) bool { return !t.Resolve })
	if err := c.takeUp(targets); err != nil {
		return nil, err
	}
	targets = c.stillDue(targets)

	unprofiled := selected(targets, c.needsProfile)
	c.lookUp(usersKind, unprofiled)
	targets = selected(targets, func(t *target) bool { return t.account.ID != 0 || !slices.Contains(unprofiled, t) })
	return c.stillDue(targets), context.Cause(c.ctx)
}

func selected(targets []*target, keep func(*target) bool) []*target {
	return slices.DeleteFunc(slices.Clone(targets), func(t *target) bool { return !keep(t) })
}

// takeUp reads the targets' state, and records what is wanted of each feed.
func (c *collector) takeUp(targets []*target) error {
	if err := c.readState(c.ctx, c.r.warehouse.Store, targets); err != nil {
		return err
	}
	var changes []schemas.Change
	for _, t := range targets {
		if c.Refetch && t.account.ID != 0 && t.fetchedAt.Before(c.now) {
			// A handle can have turned out to mean an account that was not forgotten.
			changes = append(changes, c.forget(t)...)
		}
		if c.Kind.Family == Feed && !c.probe {
			changes = append(changes, c.want(t)...)
		}
	}
	return c.r.conveyor.change(changes...)
}

func (c *collector) want(t *target) []schemas.Change {
	w := c.windowOf(t)
	c.tally.want(w, c.now, c.settle())
	changes := []schemas.Change{schemas.Targets.Put(c.listing(t.Target, schemas.Bool(true), schemas.Time(w.since), schemas.Time(w.until))...)}
	if w.age > 0 && isHandle(t.Given) && t.Given != t.Target {
		// The account takes the anchor over from its handle.
		changes = append(changes, c.anchor(t.Target, w), schemas.Anchors.Remove(c.anchor(t.Given, w).Row[:schemas.Anchors.KeyLen]...))
	}
	return changes
}

func (c *collector) anchor(target string, w window) schemas.Change {
	return schemas.Anchors.Put(stateKey(c.Kind, target, schemas.Int(int64(w.age.Seconds())), schemas.Time(w.since))...)
}

// anchorAll fixes an age in since for every target at once, so that those which
// the budget reaches only days later start from the same time.
func (c *collector) anchorAll(plan *load.Plan) error {
	return plan.Each(c.ctx, 10_000, func(chunk []load.Due) error {
		var changes []schemas.Change
		for _, t := range targetsOf(chunk) {
			if w := c.windowOf(t); w.age > 0 {
				changes = append(changes, c.anchor(t.Target, w))
			}
		}
		return c.r.conveyor.change(changes...)
	})
}

// stillDue counts the targets that need no request, and returns the rest.
func (c *collector) stillDue(targets []*target) []*target {
	return selected(targets, func(t *target) bool {
		o := c.outcomeOf(t)
		switch {
		case o != due:
			c.tally.count(o, 1)
		case c.Kind.Public && t.account.Protected:
			c.markUnavailable(t, "the account is protected")
			return false
		}
		return o == due
	})
}

// start walks targets, and returns those that this run has claimed elsewhere.
func (c *collector) start(targets []*target) (claimed []*target, err error) {
	for _, t := range targets {
		release, earlier := c.r.claims.take(c.Kind.Name, t.Target, false)
		if earlier != nil {
			claimed = append(claimed, t)
		} else if err := c.startWalk(t, release); err != nil {
			return nil, err
		}
	}
	return claimed, nil
}

// startWalk returns once a walk has begun. When too little money is left for all
// that could run, it waits for the walk's first request, so that the plan's order
// decides who gets the rest, and not a race.
func (c *collector) startWalk(t *target, release func()) error {
	begun := make(chan struct{})
	budget := notifying{c.share, sync.OnceFunc(func() { close(begun) })}
	err := c.lane.await(c.ctx, func() {
		defer release()
		defer budget.taken()
		c.walk(t, budget)
	})
	if err != nil {
		release()
	} else if c.share.left() <= int64(c.r.api.Capacity()) {
		<-begun
	}
	return err
}

// notifying is a share that says when a request is taken from it.
type notifying struct {
	*share
	taken func()
}

func (n notifying) Take() (bool, error) {
	ok, err := n.share.Take()
	if ok {
		n.taken()
	}
	return ok, err
}

// startDeferred takes up the targets that another source, or another spelling in
// this one, had claimed. Usually that has left nothing to do.
func (c *collector) startDeferred(targets []*target) error {
	for _, t := range targets {
		release, err := c.awaitClaim(t.Target)
		if err != nil {
			return err
		}
		one := []*target{t}
		err = c.readState(c.ctx, c.r.warehouse.Store, one)
		t.readInRun = c.r.claims.of(c.Kind.Name, t.Target).read
		if err != nil || len(c.stillDue(one)) == 0 {
			release()
		} else {
			err = c.startWalk(t, release)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
