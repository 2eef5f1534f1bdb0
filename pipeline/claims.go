package pipeline

import (
	"context"
	"sync"

	"sorsa-etl/internal/interval"
)

// claims keeps two sources of a run from buying the same target.
type claims struct {
	mu   sync.Mutex
	held map[[2]string]*claim
}

type claim struct {
	released chan struct{}
	// read is what the run has read of a feed, but is too new to be stored as covered.
	read interval.Set
}

// take claims a target. If it has been claimed in this run, it returns instead a
// channel that is closed when that claim is released. With again, a released
// claim is no obstacle.
func (c *claims) take(kind, target string, again bool) (release func(), earlier <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key, taken := [2]string{kind, target}, &claim{released: make(chan struct{})}
	if held, ok := c.held[key]; ok {
		select {
		case <-held.released:
			if !again {
				return nil, held.released
			}
			taken.read = held.read
		default:
			return nil, held.released
		}
	}
	if c.held == nil {
		c.held = make(map[[2]string]*claim)
	}
	c.held[key] = taken
	return func() { close(taken.released) }, nil
}

// of returns a target's claim, which only its holder may use.
func (c *claims) of(kind, target string) *claim {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.held[[2]string{kind, target}]
}

// awaitClaim claims a target once nobody else has it, and sees to it that what
// they did is committed.
func (c *collector) awaitClaim(target string) (release func(), err error) {
	release, earlier := c.r.claims.take(c.Kind.Name, target, false)
	if earlier == nil {
		return release, nil
	}
	// The holder may be waiting for this source's share of the budget.
	c.share.leave()
	defer c.share.join()
	for earlier != nil {
		select {
		case <-earlier:
		case <-c.ctx.Done():
			return nil, context.Cause(c.ctx)
		}
		release, earlier = c.r.claims.take(c.Kind.Name, target, true)
	}
	if err := c.r.conveyor.flush(); err != nil {
		release()
		return nil, err
	}
	return release, nil
}
