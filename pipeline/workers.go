package pipeline

import (
	"context"
	"sync"

	"sorsa-etl/internal/interval"
	"sorsa-etl/load/state"
)

// workerPool keeps as many walks going as it takes to use the keys' whole rate.
type workerPool struct {
	// capacity follows from the rate and the latency.
	capacity func() int

	// changed holds the mutex of the pool and its groups.
	changed      *sync.Cond
	groups, busy int
}

// workers is one source's part of the pool. It may always have an equal share,
// and more while the others leave room.
type workers struct {
	pool         *workerPool
	busy, queued int
	running      sync.WaitGroup
}

func (p *workerPool) update(change func()) {
	p.changed.L.Lock()
	defer p.changed.L.Unlock()
	change()
	p.changed.Broadcast()
}

func (p *workerPool) join() *workers {
	p.update(func() { p.groups++ })
	return &workers{pool: p}
}

// leave waits for the source's walks.
func (w *workers) leave() {
	w.running.Wait()
	w.pool.update(func() { w.pool.groups-- })
}

// start runs work if there is room. The caller holds the pool's mutex.
func (w *workers) start(work func()) bool {
	p := w.pool
	if capacity := p.capacity(); p.busy >= capacity && w.busy >= max(1, capacity/p.groups) {
		return false
	}
	w.busy++
	p.busy++
	w.running.Go(func() {
		work()
		p.update(func() { w.busy--; p.busy-- })
	})
	return true
}

// await runs work as soon as there is room.
func (w *workers) await(ctx context.Context, work func()) error {
	defer context.AfterFunc(ctx, func() { w.pool.update(func() {}) })()
	w.pool.changed.L.Lock()
	defer w.pool.changed.L.Unlock()
	w.queued++
	defer func() { w.queued-- }()
	for ctx.Err() == nil {
		if w.start(work) {
			return nil
		}
		w.pool.changed.Wait()
	}
	return context.Cause(ctx)
}

// try runs work only if there is room that no waiting target could use, and the
// source has fewer than most walks.
func (w *workers) try(most int64, work func()) bool {
	w.pool.changed.L.Lock()
	defer w.pool.changed.L.Unlock()
	return w.queued == 0 && int64(w.busy) < most && w.start(work)
}

// claims keeps two sources of a run from buying the same target.
type claims struct {
	mu   sync.Mutex
	held map[state.Key]*claim
}

// claim is the right to walk a target. Only its holder uses read.
type claim struct {
	released chan struct{}
	// read is what the run has read of a feed, but is too new to be stored as covered.
	read interval.Set
}

func (c *claim) release() { close(c.released) }

// take claims a target. If the run has claimed it before, it returns that claim
// instead, unless that is the released one given as after.
func (c *claims) take(key state.Key, after *claim) (held *claim, taken bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.held[key] != after {
		return c.held[key], false
	}
	held = &claim{released: make(chan struct{})}
	if after != nil {
		held.read = after.read
	}
	c.held[key] = held
	return held, true
}
