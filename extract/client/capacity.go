package client

import (
	"math"
	"sync"
	"time"
)

const (
	minCapacity    = 4
	maxCapacity    = 512
	spareCapacity  = 1.25
	assumedLatency = 2 * time.Second
)

// Capacity returns how many requests must be in flight to keep the live keys busy. It is cheap.
func (c *Client) Capacity() int {
	needed := math.Ceil(c.pool.Rate() * c.latency.mean().Seconds() * spareCapacity)
	return int(min(maxCapacity, max(minCapacity, needed)))
}

// latency is a moving mean that starts at assumedLatency. It moves slowly, because the first
// answers to arrive are the quickest ones.
type latency struct {
	mu     sync.Mutex
	offset time.Duration // from assumedLatency
}

func (l *latency) add(sample time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.offset += (sample - assumedLatency - l.offset) / 64
}

func (l *latency) mean() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return assumedLatency + l.offset
}
