// Package client sends requests to the Sorsa API. It spreads them over the keys at the allowed
// rate, retries what may succeed later, tells an outage from one bad target, and keeps the keys
// out of everything that it returns. It knows no endpoint but the free usage one.
package client

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"sorsa-etl/extract/limit"
)

// DefaultBaseURL is the live API.
const DefaultBaseURL = "https://api.sorsa.io/v3"

// Options configure a Client.
type Options struct {
	BaseURL   string // DefaultBaseURL if empty
	Keys      []Key
	Rate      float64 // the most requests a second for each key
	Limiter   string  // a redis:// URL, or empty to share the rate with this machine's processes
	Log       *slog.Logger
	Transport http.RoundTripper // replaces the network, for tests
	Isolated  bool              // pace within this process only, whatever Limiter says
	UserAgent string
}

// Client is safe for concurrent use.
type Client struct {
	base      *url.URL
	userAgent string
	transport http.RoundTripper
	log       *slog.Logger
	keys      *keyring
	scrub     scrubber
	pool      *limit.Pool
	health    *health
	checks    []*usageCheck // for each key

	// Requests in flight run under this context instead of their caller's.
	sendCtx context.Context
	abort   context.CancelCauseFunc

	clockNamed           atomic.Bool
	sawSandbox, sawUsage atomic.Bool

	mu      sync.Mutex
	notices []string
	latency time.Duration // a moving mean
}

// New checks the options and returns a Client. Every error is a usage error, and nothing is sent.
func New(o Options) (*Client, error) {
	base, err := parseBaseURL(cmp.Or(o.BaseURL, DefaultBaseURL))
	if err != nil {
		return nil, err
	}
	if !(o.Rate > 0) || math.IsInf(o.Rate, 0) {
		return nil, errors.New("the rate must be a number above 0")
	}
	if len(o.Keys) == 0 || slices.Contains(o.Keys, Key{}) {
		return nil, errNoKey
	}
	scheduler, err := newScheduler(o)
	if err != nil {
		return nil, err
	}
	c := &Client{
		base:      base,
		userAgent: cmp.Or(o.UserAgent, "sorsa-etl"),
		transport: o.Transport,
		log:       cmp.Or(o.Log, slog.New(slog.DiscardHandler)),
		keys:      &keyring{keys: slices.Clone(o.Keys), infos: make([]keyInfo, len(o.Keys))},
		scrub:     newScrubber(o.Keys),
		health:    newHealth(),
		latency:   assumedLatency,
	}
	for range o.Keys {
		c.checks = append(c.checks, &usageCheck{turn: make(chan struct{}, 1)})
	}
	if c.transport == nil {
		c.transport = newTransport(base)
	}
	c.sendCtx, c.abort = context.WithCancelCause(context.Background())
	c.pool = limit.New(limit.Options{IDs: keyIDs(o.Keys, base), Rate: o.Rate, Scheduler: scheduler, Notify: c.notice})
	return c, nil
}

func newScheduler(o Options) (limit.Scheduler, error) {
	if o.Limiter == "" {
		if o.Isolated {
			return nil, nil
		}
		return limit.NewMachine(limit.MachineDir()), nil
	}
	scheduler, err := limit.NewRedis(o.Limiter)
	if err != nil {
		return nil, err
	}
	if o.Isolated {
		return nil, scheduler.Close()
	}
	return scheduler, nil
}

// keyIDs gives a key one id however the API is reached, but keeps local sandboxes apart.
func keyIDs(keys []Key, base *url.URL) []string {
	scope := ""
	if isLoopback(base.Hostname()) {
		scope = base.Port()
	}
	ids := make([]string, len(keys))
	for i, k := range keys {
		ids[i] = k.id(scope)
	}
	return ids
}

// Abort cancels the requests in flight. The Client sends nothing afterwards.
func (c *Client) Abort() { c.abort(ErrAborted) }

// Close aborts what is left and releases the connections.
func (c *Client) Close() error {
	c.Abort()
	(&http.Client{Transport: c.transport}).CloseIdleConnections()
	return c.pool.Close()
}

// Notices returns what the run's summary should mention, such as a key that dropped out.
func (c *Client) Notices() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.notices)
}

func (c *Client) notice(text string) {
	c.log.Warn(text)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.notices = append(c.notices, text)
}

// untilAborted returns a context for waits, which end with ctx or with Abort.
func (c *Client) untilAborted(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	if c.sendCtx.Err() != nil {
		cancel(ErrAborted) // AfterFunc would do so only a moment later.
	}
	stop := context.AfterFunc(c.sendCtx, func() { cancel(ErrAborted) })
	return ctx, func() { stop(); cancel(nil) }
}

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
