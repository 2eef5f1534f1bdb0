package workers

import (
	"sync"

	"sorsa-etl/extract"
	"sorsa-etl/internal/interval"
	"sorsa-etl/load/state"
)

// Claims keeps two sources of a run from buying the same target.
type Claims struct {
	mu   sync.Mutex
	held map[state.Key]*Claim
}

// Claim is the right to walk a target. Only its holder uses Read.
type Claim struct {
	released chan struct{}
	// Read is what the run has read of a feed, but is too new to be stored as covered.
	Read map[extract.Part]interval.Set
}

// Released is closed once the claim is given up.
func (c *Claim) Released() <-chan struct{} { return c.released }

// Release gives the claim up.
func (c *Claim) Release() { close(c.released) }

// Take claims a target. If the run has claimed it before, it returns that claim
// instead, unless that is the released one given as after.
func (c *Claims) Take(key state.Key, after *Claim) (held *Claim, taken bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.held[key] != after {
		return c.held[key], false
	}
	held = &Claim{released: make(chan struct{})}
	if after != nil {
		held.Read = after.Read
	}
	if c.held == nil {
		c.held = make(map[state.Key]*Claim)
	}
	c.held[key] = held
	return held, true
}
