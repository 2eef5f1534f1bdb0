package client

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"sorsa-etl/extract/limit"
)

// keyState is whether a key can still be used.
type keyState int

const (
	live keyState = iota
	spent
	refused
)

// state reads the message, because the API gives 403 for a spent key, a bad key and a
// forbidden target alike.
func (x exchange) state() keyState {
	if x.Status == http.StatusUnauthorized {
		return refused
	}
	if x.Status != http.StatusForbidden {
		return live
	}
	says := func(text string) bool { return strings.Contains(strings.ToLower(x.message()), text) }
	switch {
	case says("request limit exceeded"):
		return spent
	case says("key not payed"), says("key not paid"), says("missing key"):
		return refused
	default:
		return live
	}
}

// keyInfo is what is known about one key.
type keyInfo struct {
	state     keyState
	why       string // the API's reason, if the key is not live
	remaining int64
	known     bool // whether remaining has a value
	announced bool // the answers to paid requests say what remains
	estimated bool // they do not, and some were sent since the usage endpoint last said
}

// keyring holds the keys, by position.
type keyring struct {
	keys []Key

	mu    sync.Mutex
	infos []keyInfo
}

func (r *keyring) secret(index int) string { return *r.keys[index].secret }

// firstLive returns a live key, or if there is none, one that the limiter will refuse.
func (r *keyring) firstLive() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return max(0, slices.IndexFunc(r.infos, func(a keyInfo) bool { return a.state == live }))
}

func (r *keyring) isLive(index int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.infos[index].state == live
}

// drop reports whether the key was live until now.
func (r *keyring) drop(index int, s keyState, why string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.infos[index].state != live {
		return false
	}
	r.infos[index] = keyInfo{state: s, why: why, known: true}
	return true
}

// countPaid takes a paid request off its key: by the answer's own figure, or else as an estimate.
func (r *keyring) countPaid(x exchange) {
	r.mu.Lock()
	defer r.mu.Unlock()
	a := &r.infos[x.key]
	n, err := strconv.ParseInt(x.Header.Get("X-Requests-Available"), 10, 64)
	switch {
	case a.state != live:
	case err == nil:
		a.lower(n)
		a.announced, a.estimated = true, false
	case !a.announced:
		a.remaining, a.estimated = max(0, a.remaining-1), true
	}
}

// setUsage takes in the usage endpoint's figure. It is exact if no paid request was in flight.
func (r *keyring) setUsage(index int, n int64, exact bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	a := &r.infos[index]
	switch {
	case a.state != live:
	case exact:
		a.remaining, a.known, a.estimated = n, true, false
	default:
		a.lower(n)
	}
}

// lower never raises the count, because answers arrive out of order.
func (a *keyInfo) lower(n int64) {
	if !a.known || n < a.remaining {
		a.remaining, a.known = max(0, n), true
	}
}

func (r *keyring) anyEstimated() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.infos, func(a keyInfo) bool { return a.estimated })
}

// refusal returns an error if every key was refused.
func (r *keyring) refusal() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.ContainsFunc(r.infos, func(a keyInfo) bool { return a.state != refused }) {
		return nil
	}
	return fmt.Errorf("%w: %s", ErrKeyRefused, r.infos[0].why)
}

// Remaining returns the latest known quota over the live keys, and whether all of it is known.
// It may be an estimate; see [Client.FinalRemaining].
func (c *Client) Remaining() (int64, bool) {
	c.keys.mu.Lock()
	defer c.keys.mu.Unlock()
	var total int64
	for _, a := range c.keys.infos {
		if !a.known {
			return 0, false
		}
		total += a.remaining
	}
	return total, true
}

// checkKey drops a key that an answer calls spent or refused.
func (c *Client) checkKey(x exchange) {
	if s := x.state(); s != live {
		c.dropKey(x, s)
	}
}

func (c *Client) dropKey(x exchange, s keyState) {
	why := c.statusError(x).Error()
	first := c.keys.drop(x.key, s, why)
	c.pool.Drop(x.key)
	// With one key the run's own error says this, so no notice is needed.
	if total := len(c.keys.keys); first && total > 1 {
		c.notice(fmt.Sprintf("key %d of %d dropped out: %s", x.key+1, total, why))
	}
}

// explain turns the limiter's reasons for giving no permit into the Client's.
func (c *Client) explain(err error) error {
	if blocked, ok := errors.AsType[*limit.BlockedError](err); ok {
		if blocked.Stalled {
			return &Pause{Reason: ReasonRateLimited, Detail: blocked.Error()}
		}
		named := limit.BlockedError{Quota: c.scrub.line(blocked.Quota), Until: blocked.Until}
		return &Pause{Reason: ReasonQuota, Detail: named.Error(), RetryAt: blocked.Until}
	}
	if !errors.Is(err, limit.ErrNoKeys) {
		return err
	}
	if err := c.keys.refusal(); err != nil {
		return err
	}
	return &Pause{Reason: ReasonQuota, Detail: "the plan's requests are used up; top it up or wait for it to renew"}
}

// Dropped says of each key that is spent or refused which it is, and why.
func (c *Client) Dropped() (reasons []string) {
	c.keys.mu.Lock()
	defer c.keys.mu.Unlock()
	for i, a := range c.keys.infos {
		if a.state != live {
			reasons = append(reasons, fmt.Sprintf("key %d of %d: %s", i+1, len(c.keys.infos), a.why))
		}
	}
	return reasons
}
