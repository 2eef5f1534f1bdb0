package pipeline

import (
	"context"
	"sync"
)

// beacon wakes everyone who waits for a change. Its owner's mutex guards it.
type beacon struct{ changed chan struct{} }

func (b *beacon) next() <-chan struct{} {
	if b.changed == nil {
		b.changed = make(chan struct{})
	}
	return b.changed
}

func (b *beacon) signal() {
	if b.changed != nil {
		close(b.changed)
		b.changed = nil
	}
}

// road keeps as many walks going as it takes to use the keys' whole rate.
type road struct {
	// capacity follows from the rate and the latency.
	capacity func() int

	mu           sync.Mutex
	lanes, walks int
	changed      beacon
}

// lane is one source's part of the road. It may always have an equal share, and
// more while the others leave room.
type lane struct {
	road          *road
	walks, queued int
	running       sync.WaitGroup
}

func (r *road) open() *lane {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lanes++
	return &lane{road: r}
}

// close waits for the lane's walks.
func (l *lane) close() {
	l.running.Wait()
	l.road.mu.Lock()
	defer l.road.mu.Unlock()
	l.road.lanes--
	l.road.changed.signal()
}

// start runs work if there is room. The caller holds the road's mutex.
func (l *lane) start(work func()) bool {
	r := l.road
	if capacity := r.capacity(); r.walks >= capacity && l.walks >= max(1, capacity/r.lanes) {
		return false
	}
	l.walks++
	r.walks++
	l.running.Go(func() {
		work()
		r.mu.Lock()
		defer r.mu.Unlock()
		l.walks--
		r.walks--
		r.changed.signal()
	})
	return true
}

// await runs work as soon as there is room.
func (l *lane) await(ctx context.Context, work func()) error {
	r := l.road
	r.mu.Lock()
	defer r.mu.Unlock()
	l.queued++
	defer func() { l.queued-- }()
	for ctx.Err() == nil {
		if l.start(work) {
			return nil
		}
		changed := r.changed.next()
		r.mu.Unlock()
		select {
		case <-ctx.Done():
		case <-changed:
		}
		r.mu.Lock()
	}
	return context.Cause(ctx)
}

// try runs work only if there is room that no waiting target could use, and the
// lane has fewer than most walks.
func (l *lane) try(most int64, work func()) bool {
	l.road.mu.Lock()
	defer l.road.mu.Unlock()
	return l.queued == 0 && int64(l.walks) < most && l.start(work)
}
