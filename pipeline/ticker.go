package pipeline

import (
	"sync"
	"time"
)

// ticker repeats work in the background.
type ticker struct {
	stopping chan struct{}
	running  sync.WaitGroup
}

func every(period time.Duration, atOnce bool, work func()) *ticker {
	t := &ticker{stopping: make(chan struct{})}
	t.running.Go(func() {
		if atOnce {
			work()
		}
		for {
			select {
			case <-t.stopping:
				return
			case <-time.After(period):
				work()
			}
		}
	})
	return t
}

// stop waits for work that has begun.
func (t *ticker) stop() {
	close(t.stopping)
	t.running.Wait()
}
