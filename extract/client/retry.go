package client

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"sorsa-etl/extract/limit"
)

const (
	// maxTries loses about one request in 400,000 when a fifth of all attempts fail.
	maxTries = 8
	// statusChecks is how often the usage endpoint must fail before the API counts as down.
	statusChecks = 6
)

// retries is one call's record of faults.
type retries struct {
	delays     *backoff.ExponentialBackOff
	oneTry     bool
	total      int                 // faults so far
	used       int                 // of maxTries
	renewed    bool                // the tries were renewed once, after an outage
	unreadable [][sha256.Size]byte // the hashes of such bodies so far
}

// repeats notes an unreadable body, and reports whether it has come before.
func (r *retries) repeats(body []byte) bool {
	hash := sha256.Sum256(body)
	seen := slices.Contains(r.unreadable, hash)
	r.unreadable = append(r.unreadable, hash)
	return seen
}

func newBackoff(first, longest time.Duration) *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{InitialInterval: first, MaxInterval: longest, Multiplier: 2, RandomizationFactor: 0.25}
}

// throttleDelay waits for the next window after a bare 429. Other waits are the limiter's.
func throttleDelay(x exchange) time.Duration {
	if _, ok := x.RetryAfter(); ok {
		return 0
	}
	return time.Second
}

// beforeRetry waits until the call may try again, or returns why it must not.
func (c *Client) beforeRetry(ctx context.Context, r *retries, a attempt, trial bool) error {
	if a.outcome != failed {
		return sleep(ctx, a.wait)
	}
	r.total++
	if a.unreadable != nil && r.repeats(a.unreadable) {
		return gaveUp(r.total, a.err)
	}
	switch {
	case trial: // A trial tests the API, so it does not use up a try of the call that made it.
	case errors.Is(a.err, errTimeout):
		r.used += 2 // Eight time-outs would take twelve minutes.
	default:
		r.used++
	}
	blamed := trial && r.total > 1 && c.health.blamesTargets()
	if r.oneTry || blamed || r.used >= maxTries || a.wait > limit.LongWait {
		return c.giveUp(ctx, r, a)
	}
	return sleep(ctx, max(a.wait, r.delays.NextBackOff()-a.took))
}

// giveUp ends a call that is out of tries: with a Pause if the API is down, or else with the call's
// own error. If its failures fell in an outage that is now over, it renews the tries once and returns nil.
func (c *Client) giveUp(ctx context.Context, r *retries, a attempt) error {
	up, checks, err := c.awaitAPI(ctx)
	switch {
	case err != nil:
		return err
	case !up:
		return c.health.declareDown(a)
	case checks > 1 && !r.renewed && !r.oneTry:
		r.renewed, r.used = true, 0
		return nil
	default:
		return gaveUp(r.total, a.err)
	}
}

func gaveUp(tries int, last error) error {
	if tries == 1 {
		return fmt.Errorf("%w after one try: %w", ErrGaveUp, last)
	}
	return fmt.Errorf("%w after %d tries: %w", ErrGaveUp, tries, last)
}

// awaitAPI asks the free usage endpoint whether the API is up, at most statusChecks times.
func (c *Client) awaitAPI(ctx context.Context) (up bool, checks int, err error) {
	start, delays := time.Now(), newBackoff(500*time.Millisecond, 3*time.Second)
	for checks = 1; ; checks++ {
		up, err = c.usageAnswers(ctx)
		if err != nil {
			return false, checks, err
		}
		up = up || c.health.answeredSince(start)
		if up || checks == statusChecks {
			return up, checks, nil
		}
		if err := sleep(ctx, delays.NextBackOff()); err != nil {
			return false, checks, err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
