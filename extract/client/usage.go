package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"sorsa-etl/extract/limit"
)

// usageTimeout is short because a run can do without the answer.
const usageTimeout = 10 * time.Second

// Usage is what is left of the keys' plans.
type Usage struct {
	Remaining  int64
	ValidUntil time.Time // the earliest over the keys; zero if unknown
}

// Usage asks the free usage endpoint about each live key, once, and sums the answers. A spent key
// counts as 0. If every key is refused, the error wraps [ErrKeyRefused].
func (c *Client) Usage(ctx context.Context) (Usage, error) { return c.usage(ctx, false) }

// FinalRemaining returns the true quota once all calls have ended, and whether it is known.
// Where the answers did not carry it, it asks the free usage endpoint.
func (c *Client) FinalRemaining(ctx context.Context) (int64, bool) {
	if c.keys.anyEstimated() && !c.health.isDown() {
		_, _ = c.usage(ctx, true) // A key that gives no answer stays estimated.
	}
	if c.keys.anyEstimated() {
		return 0, false
	}
	return c.Remaining()
}

// usage is Usage; idle says that no paid request is in flight.
func (c *Client) usage(ctx context.Context, idle bool) (Usage, error) {
	ctx, done := c.untilAborted(ctx)
	defer done()
	ctx, cancel := context.WithTimeoutCause(ctx, usageTimeout, errTimeout)
	defer cancel()
	each := make([]Usage, len(c.keys.keys))
	var group errgroup.Group
	for i := range each {
		group.Go(func() (err error) {
			each[i], err = c.keyUsage(ctx, i, idle)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return Usage{}, fmt.Errorf("read the key's usage: %w", cmp.Or(context.Cause(ctx), err))
	}
	return sumUsage(each), c.keys.refusal()
}

func sumUsage(each []Usage) Usage {
	var total Usage
	for _, u := range each {
		total.Remaining += u.Remaining
		if !u.ValidUntil.IsZero() && (total.ValidUntil.IsZero() || u.ValidUntil.Before(total.ValidUntil)) {
			total.ValidUntil = u.ValidUntil
		}
	}
	return total
}

func (c *Client) keyUsage(ctx context.Context, index int, idle bool) (Usage, error) {
	x, err := c.askUsage(ctx, index)
	switch {
	case errors.Is(err, limit.ErrNoKeys) || x.state() != live:
		return Usage{}, nil
	case err != nil:
		return Usage{}, c.explain(err)
	case x.err != nil || !x.succeeded():
		return Usage{}, c.failure(x)
	}
	usage, err := parseUsage(x.Body)
	if err == nil {
		c.sawUsage.Store(true)
		c.keys.setUsage(index, usage.Remaining, idle)
	}
	return usage, err
}

// askUsage costs nothing, so unlike a paid request it ends with ctx.
func (c *Client) askUsage(ctx context.Context, index int) (exchange, error) {
	req, err := c.prepare(Request{Method: http.MethodGet, Path: "/key-usage-info"})
	if err != nil {
		return exchange{}, err
	}
	permit, err := c.pool.AcquireKey(ctx, index)
	if err != nil {
		return exchange{}, err
	}
	return c.send(ctx, req, permit, usageTimeout), nil
}

func parseUsage(body []byte) (Usage, error) {
	var fields struct {
		Remaining  json.Number `json:"remaining_requests"`
		ValidUntil string      `json:"valid_until"`
	}
	_ = json.Unmarshal(body, &fields) // An odd date must not hide a good count.
	remaining, err := fields.Remaining.Int64()
	if err != nil {
		return Usage{}, errors.New("the answer has no remaining_requests")
	}
	usage := Usage{Remaining: max(0, remaining)}
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02T15:04:05", time.DateOnly, time.RubyDate} {
		if at, err := time.Parse(layout, fields.ValidUntil); err == nil {
			usage.ValidUntil = at.UTC()
			break
		}
	}
	return usage, nil
}
