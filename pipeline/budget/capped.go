package budget

import (
	"context"
	"sync/atomic"

	"sorsa-etl/extract/client"
)

// Capped is a client.Budget of a fixed number of requests. Its zero value allows none.
type Capped struct {
	within client.Budget
	left   atomic.Int64
}

// Allow sets the number, before any request. They also count against within, unless that is nil.
func (c *Capped) Allow(within client.Budget, requests int64) {
	c.within = within
	c.left.Store(requests)
}

// Left is how many more requests it allows.
func (c *Capped) Left() int64 { return max(0, c.left.Load()) }

// Wait returns a pause once they are spent.
func (c *Capped) Wait(ctx context.Context) error {
	switch {
	case c.Left() == 0:
		return &client.Pause{Reason: Reason, Detail: "its requests are spent"}
	case c.within == nil:
		return nil
	default:
		return c.within.Wait(ctx)
	}
}

// Take counts one request, if there is still room for it.
func (c *Capped) Take() (ok bool, err error) {
	ok = c.left.Add(-1) >= 0
	if ok && c.within != nil {
		ok, err = c.within.Take()
	}
	if !ok {
		c.left.Add(1)
	}
	return ok, err
}

// Refund takes back a request that did not count.
func (c *Capped) Refund() {
	c.left.Add(1)
	if c.within != nil {
		c.within.Refund()
	}
}
