package client

import (
	"math"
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
	rate := c.pool.Rate()
	c.mu.Lock()
	defer c.mu.Unlock()
	return int(min(maxCapacity, max(minCapacity, math.Ceil(rate*c.latency.Seconds()*spareCapacity))))
}

// noteLatency moves the mean slowly, because the first answers to arrive are the quickest ones.
func (c *Client) noteLatency(sample time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.latency += (sample - c.latency) / 64
}
