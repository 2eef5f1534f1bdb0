package client

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"sorsa-etl/extract/limit"
)

// checkGap is the least time between one key's checks. They are free, but take from its rate.
const checkGap = time.Second

// usageCheck lets the calls that doubt a key, or the API, share requests to the usage endpoint.
type usageCheck struct {
	started atomic.Int64

	turn   chan struct{} // guards the rest
	last   exchange
	number int64 // of the check that brought last
	sentAt time.Time
}

// checkUsage returns the answer to a usage request that was begun after this call. An older
// one would say nothing about what has just gone wrong.
func (c *Client) checkUsage(ctx context.Context, key int) (exchange, error) {
	u := c.checks[key]
	before := u.started.Load()
	select {
	case u.turn <- struct{}{}:
		defer func() { <-u.turn }()
	case <-ctx.Done():
		return exchange{}, context.Cause(ctx)
	}
	if u.number > before {
		return u.last, nil
	}
	if err := sleep(ctx, checkGap-time.Since(u.sentAt)); err != nil {
		return exchange{}, err
	}
	number, sentAt := u.started.Add(1), time.Now()
	x, err := c.askUsage(ctx, key)
	if err == nil && ctx.Err() == nil {
		u.last, u.number, u.sentAt = x, number, sentAt
	}
	return x, err
}

// usageAnswers reports whether the free usage endpoint shows that the API is up.
func (c *Client) usageAnswers(ctx context.Context) (bool, error) {
	x, err := c.checkUsage(ctx, c.keys.firstLive())
	switch {
	case ctx.Err() != nil:
		return false, context.Cause(ctx)
	case errors.Is(err, limit.ErrNoKeys):
		return false, c.explain(err)
	}
	// A server that has told the key to wait is up too.
	_, toldToWait := errors.AsType[*limit.BlockedError](err)
	return toldToWait || !x.faulty(), nil
}

// judgeForbidden settles a 403 in unknown words. It is the key's if the usage endpoint is
// refused too, and the target's only if that answers.
func (c *Client) judgeForbidden(ctx context.Context, x exchange) attempt {
	usage, err := c.checkUsage(ctx, x.key)
	if usage.Status == http.StatusForbidden {
		c.dropKey(usage, refused) // If its words were known, the key is already dropped for that reason.
	}
	switch {
	case !c.keys.isLive(x.key):
		return attempt{outcome: keyLost, err: c.failure(x)}
	case err != nil || usage.faulty() || usage.Throttled():
		return attempt{outcome: failed, err: c.failure(x)}
	default:
		return attempt{outcome: final, err: c.statusError(x)}
	}
}
