// Package workers decides how many walks run at once, and which source may walk a target.
package workers

import (
	"context"
	"sync"
)

// Pool keeps as many walks going as it takes to use the keys' whole rate.
type Pool struct {
	// capacity follows from the rate and the latency.
	capacity func() int

	// changed holds the mutex of the pool and its groups.
	changed      *sync.Cond
	groups, busy int
}

// Group is one source's part of the pool. It may always have an equal share,
// and more while the others leave room.
type Group struct {
	pool         *Pool
	busy, queued int
	running      sync.WaitGroup
}

// NewPool returns a pool of the size that capacity gives at each moment.
func NewPool(capacity func() int) *Pool {
	return &Pool{capacity: capacity, changed: sync.NewCond(new(sync.Mutex))}
}

func (p *Pool) update(change func()) {
	p.changed.L.Lock()
	defer p.changed.L.Unlock()
	change()
	p.changed.Broadcast()
}

// Join adds a source to the pool.
func (p *Pool) Join() *Group {
	p.update(func() { p.groups++ })
	return &Group{pool: p}
}

// Wait waits for the source's walks.
func (g *Group) Wait() { g.running.Wait() }

// Leave waits for the source's walks, and gives its share to the others.
func (g *Group) Leave() {
	g.running.Wait()
	g.pool.update(func() { g.pool.groups-- })
}

// start runs work if there is room. The caller holds the pool's mutex.
func (g *Group) start(work func()) bool {
	p := g.pool
	if capacity := p.capacity(); p.busy >= capacity && g.busy >= max(1, capacity/p.groups) {
		return false
	}
	g.busy++
	p.busy++
	g.running.Go(func() {
		work()
		p.update(func() { g.busy--; p.busy-- })
	})
	return true
}

// Start runs work as soon as there is room. If most is given, the source has no
// more walks than it says, but always one.
func (g *Group) Start(ctx context.Context, most func() int64, work func()) error {
	defer context.AfterFunc(ctx, func() { g.pool.update(func() {}) })()
	g.pool.changed.L.Lock()
	defer g.pool.changed.L.Unlock()
	g.queued++
	defer func() { g.queued-- }()
	for ctx.Err() == nil {
		if (most == nil || int64(g.busy) < max(1, most())) && g.start(work) {
			return nil
		}
		g.pool.changed.Wait()
	}
	return context.Cause(ctx)
}

// Try runs work only if there is room that no waiting target could use, and the
// source has fewer than most walks.
func (g *Group) Try(most int64, work func()) bool {
	g.pool.changed.L.Lock()
	defer g.pool.changed.L.Unlock()
	return g.queued == 0 && int64(g.busy) < most && g.start(work)
}
