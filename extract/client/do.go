package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"sorsa-etl/extract/limit"
)

// Request is a call to one endpoint. Path is relative to the base URL, and Body is JSON.
type Request struct {
	Method, Path string
	Query        url.Values
	Body         []byte
}

// Response is an answer, with any echo of a key masked.
type Response struct {
	Status int
	Body   []byte
	Date   time.Time // the server's Date header, or zero
}

// Budget counts attempts against what a run may spend.
type Budget interface {
	// Wait blocks until a request looks affordable. Do returns its error as it is.
	Wait(ctx context.Context) error
	// Take is called right before each attempt is sent; false means back to Wait.
	// Other calls wait meanwhile, so it should be quick.
	Take() (bool, error)
	// Refund returns an attempt that is known not to count: a 429 with rate headers or
	// Retry-After, or a request that never left.
	Refund()
}

// Call is a request and its hooks, each of which may be nil.
type Call struct {
	Request Request
	Budget  Budget
	// Accept checks a successful body. An error means that it is broken, and it is asked
	// for again, unless the same data has now come twice.
	Accept func(body []byte) error
	// Discard gets every answer other than a 429 that Do does not return.
	Discard func(Response)
	// OneTry is for a request that failed in an earlier run. A fault is not retried, and
	// is no sign of an outage unless the free usage endpoint fails too.
	OneTry bool
}

// Do sends a request, with retries, until it has a body that Accept takes.
//
// A [*Pause] or [ErrKeyRefused] ends the run, and errors from the Budget are passed on. Any other
// error, such as a [*StatusError] or [ErrGaveUp], concerns this request only. Cancelling ctx ends every wait with
// its cause, but a request in flight is paid for, so it runs on and its answer is returned.
func (c *Client) Do(ctx context.Context, call Call) (Response, error) {
	req, err := c.prepare(call.Request)
	if err != nil {
		return Response{}, err
	}
	if call.Budget == nil {
		call.Budget = unlimited{}
	}
	ctx, done := c.untilAborted(ctx)
	defer done()
	tries := &retries{oneTry: call.OneTry, delays: newBackoff(50*time.Millisecond, 1500*time.Millisecond)}
	for {
		permit, trial, err := c.admit(ctx, call.Budget)
		if err != nil {
			return Response{}, err
		}
		a := c.attempt(ctx, call, req, permit)
		c.recordHealth(ctx, a, trial, tries)
		if a.outcome == final {
			return a.response, a.err
		}
		if err := c.beforeRetry(ctx, tries, a, trial); err != nil {
			return Response{}, err
		}
	}
}

// recordHealth tells the outage watch how an attempt ended. After a failed trial it first
// asks the usage endpoint, until that has answered once.
func (c *Client) recordHealth(ctx context.Context, a attempt, trial bool, tries *retries) {
	r := result{attempt: a, trial: trial, first: tries.total == 0, expected: tries.oneTry}
	if trial && a.outcome == failed && !r.expected && c.health.needsUsage() {
		start := time.Now()
		up, err := c.usageAnswers(ctx)
		// Without an answer either way, this trial proves nothing. The next wait returns the error.
		r.usageAnswered, r.expected = up, err != nil
		r.took += time.Since(start)
	}
	c.health.record(r)
}

var errNoBudget = errors.New("the budget has no room")

// admit waits for the budget, the API's health and the limiter, and takes one attempt from each.
func (c *Client) admit(ctx context.Context, budget Budget) (permit limit.Permit, trial bool, err error) {
	take := func() error {
		ok, err := budget.Take()
		if err == nil && !ok {
			return errNoBudget
		}
		return err
	}
	for {
		if err := budget.Wait(ctx); err != nil {
			return permit, false, err
		}
		trial, err = c.health.pass(ctx, func() (err error) {
			permit, err = c.pool.Acquire(ctx, take)
			return err
		})
		if !errors.Is(err, errNoBudget) {
			return permit, trial, c.explain(err)
		}
	}
}

// outcome is what an attempt means for its call.
type outcome int

const (
	final     outcome = iota // it has its answer, good or bad
	failed                   // a fault, which uses up a try
	throttled                // a 429
	keyLost                  // its key is spent or refused, so it is retried with another
)

type attempt struct {
	outcome  outcome
	response Response
	err      error
	wait     time.Duration // the least delay before a retry
	took     time.Duration // is taken off the backoff, since a slow failure has already spaced the tries
	// unreadable is a whole body that Accept refused, and that does not look like overload.
	unreadable []byte
}

func (c *Client) attempt(ctx context.Context, call Call, req *http.Request, permit limit.Permit) attempt {
	start := time.Now()
	x := c.send(c.sendCtx, req, permit, requestTimeout)
	c.log.Debug("request", "path", call.Request.Path, "key", x.key+1, "status", x.Status, "took", time.Since(start))
	if x.unsent || x.Throttled() && x.Announces() {
		call.Budget.Refund()
	} else {
		c.keys.countPaid(x)
	}
	if x.Throttled() {
		return attempt{outcome: throttled, wait: throttleDelay(x)}
	}
	response := c.response(x)
	a := c.classify(ctx, x, response, call.Accept)
	a.took = time.Since(start)
	if a.outcome == final {
		c.noteLatency(a.took)
	}
	if a.err != nil && x.Status != 0 && call.Discard != nil {
		call.Discard(response)
	}
	return a
}

func (c *Client) classify(ctx context.Context, x exchange, response Response, accept func([]byte) error) attempt {
	switch {
	case errors.Is(x.err, ErrAborted), errors.Is(x.err, ErrTooLarge):
		return attempt{outcome: final, err: x.err}
	case x.faulty():
		wait, _ := x.RetryAfter()
		return attempt{outcome: failed, err: c.failure(x), wait: wait}
	case x.state() != live:
		return attempt{outcome: keyLost, err: c.failure(x)}
	case x.Status == http.StatusForbidden:
		return c.judgeForbidden(ctx, x)
	case !x.succeeded():
		return attempt{outcome: final, err: c.statusError(x)}
	}
	if accept != nil {
		if err := accept(response.Body); err != nil {
			a := attempt{outcome: failed, err: fmt.Errorf("unusable response: %s", c.scrub.line(err.Error()))}
			if !looksLikeOverload(response.Body) {
				a.unreadable = response.Body
			}
			return a
		}
	}
	return attempt{outcome: final, response: response}
}

// looksLikeOverload reports whether a body is not JSON, or holds at most a message.
func looksLikeOverload(body []byte) bool {
	var fields map[string]json.RawMessage
	if json.Unmarshal(body, &fields) != nil {
		return !json.Valid(body)
	}
	delete(fields, "message")
	delete(fields, "error")
	return len(fields) == 0
}

type unlimited struct{}

func (unlimited) Wait(context.Context) error { return nil }
func (unlimited) Take() (bool, error)        { return true, nil }
func (unlimited) Refund()                    {}
