package sandbox

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/time/rate"
)

// Scheme is a way of limiting the rate.
type Scheme int

const (
	// FixedWindow is Sorsa's own: a count for each key that resets every second,
	// at a phase that the client is not told, and a bare 429.
	FixedWindow Scheme = iota
	// TokenBucket is a bucket for each key and quotas over all keys, announced in
	// RateLimit, RateLimit-Policy, X-RateLimit-* and Retry-After headers.
	// /key-usage-info counts against the quotas but not the key.
	TokenBucket
)

// Limit is a rate limit. A number that is zero does not limit.
type Limit struct {
	Scheme Scheme
	// Rate is requests a second for each key.
	Rate int
	// Burst is the size of a TokenBucket. The default is Rate.
	Burst int
	// Minute, Day and Month are a TokenBucket's quotas, in UTC calendar windows.
	Minute, Day, Month int
}

func (l Limit) newBucket() *rate.Limiter {
	return rate.NewLimiter(rate.Limit(l.Rate), cmp.Or(l.Burst, l.Rate))
}

// window is one of the organisation's quotas.
type window struct {
	name       string
	limit      int
	bounds     func(now time.Time) (start, end time.Time)
	start, end time.Time
	used       int
}

func (l Limit) windows() []*window {
	return slices.DeleteFunc([]*window{
		{name: "minute", limit: l.Minute, bounds: every(time.Minute)},
		{name: "day", limit: l.Day, bounds: every(day)},
		{name: "month", limit: l.Month, bounds: calendarMonth},
	}, func(w *window) bool { return w.limit <= 0 })
}

func every(length time.Duration) func(time.Time) (start, end time.Time) {
	return func(now time.Time) (start, end time.Time) {
		start = now.Truncate(length)
		return start, start.Add(length)
	}
}

func calendarMonth(now time.Time) (start, end time.Time) {
	start = time.Date(now.Year(), now.Month(), 1, 0, 0, 0, 0, time.UTC)
	return start, start.AddDate(0, 1, 0)
}

// limitStatus is what a client has left of one limit. Times are in seconds.
type limitStatus struct {
	name                    string
	quota, window           int
	remaining, reset, retry int
}

func (w *window) limitStatus(now time.Time) limitStatus {
	if !now.Before(w.end) {
		w.start, w.end = w.bounds(now.UTC())
		w.used = 0
	}
	reset := roundUp(w.end.Sub(now).Seconds())
	return limitStatus{w.name, w.limit, roundUp(w.end.Sub(w.start).Seconds()), w.limit - w.used, reset, reset}
}

// limitStatus announces a quota and window whose ratio is exactly the steady rate.
func (k *keyState) limitStatus(now time.Time) limitStatus {
	perSecond, burst, tokens := float64(k.bucket.Limit()), k.bucket.Burst(), k.bucket.TokensAt(now)
	seconds := max(1, burst/int(perSecond))
	return limitStatus{
		name: "key", quota: seconds * int(perSecond), window: seconds, remaining: int(tokens),
		reset: roundUp((float64(burst) - tokens) / perSecond), retry: roundUp((1 - tokens) / perSecond),
	}
}

func roundUp(seconds float64) int { return int(math.Ceil(seconds)) }

var tooManyRequests = &problem{http.StatusTooManyRequests, "too many requests"}

// withinRate counts the request, or else writes the body of a 429 to c.
func (s *Server) withinRate(req Request, k *keyState, now time.Time, c *call, h http.Header) bool {
	if s.cfg.Limit.Scheme == TokenBucket {
		return s.takeToken(req, k, now, c, h)
	}
	if second := now.Add(k.phase).Unix(); second != k.second {
		k.second, k.inSecond = second, 0
	}
	k.inSecond++
	if s.cfg.Limit.Rate > 0 && k.inSecond > s.cfg.Limit.Rate {
		s.explain(c, req, tooManyRequests)
		return false
	}
	return true
}

func (s *Server) takeToken(req Request, k *keyState, now time.Time, c *call, h http.Header) bool {
	if s.cfg.Limit.Rate <= 0 || req.Endpoint == usageEndpoint {
		k = nil
	}
	before := s.limitStatuses(k, now)
	if blocker, blocked := longestBlock(before); blocked {
		announce(h, before, now)
		h.Set("Retry-After", strconv.Itoa(blocker.retry))
		s.explainBlock(c, req, blocker, now)
		return false
	}
	if k != nil {
		k.bucket.AllowN(now, 1)
	}
	for _, w := range s.windows {
		w.used++
	}
	announce(h, s.limitStatuses(k, now), now)
	return true
}

// limitStatuses lists the limits that apply, the key's first unless k is nil.
func (s *Server) limitStatuses(k *keyState, now time.Time) []limitStatus {
	var all []limitStatus
	if k != nil {
		all = append(all, k.limitStatus(now))
	}
	for _, w := range s.windows {
		all = append(all, w.limitStatus(now))
	}
	return all
}

func longestBlock(all []limitStatus) (blocker limitStatus, blocked bool) {
	for _, st := range all {
		if st.remaining < 1 && st.retry >= blocker.retry {
			blocker, blocked = st, true
		}
	}
	return blocker, blocked
}

func announce(h http.Header, all []limitStatus, now time.Time) {
	if len(all) == 0 {
		return
	}
	var policies, states []string
	for _, st := range all {
		policies = append(policies, fmt.Sprintf("%q;q=%d;w=%d", st.name, st.quota, st.window))
		states = append(states, fmt.Sprintf("%q;r=%d;t=%d", st.name, st.remaining, st.reset))
	}
	tightest := slices.MinFunc(all, func(a, b limitStatus) int { return cmp.Or(a.remaining-b.remaining, b.reset-a.reset) })
	h.Set("Date", now.UTC().Format(http.TimeFormat))
	h.Set("RateLimit-Policy", strings.Join(policies, ", "))
	h.Set("RateLimit", strings.Join(states, ", "))
	h.Set("X-RateLimit-Limit", strconv.Itoa(tightest.quota))
	h.Set("X-RateLimit-Remaining", strconv.Itoa(tightest.remaining))
	h.Set("X-RateLimit-Reset", strconv.Itoa(tightest.reset))
}

func (s *Server) explainBlock(c *call, req Request, blocker limitStatus, now time.Time) {
	if blocker.name == "key" {
		s.explain(c, req, tooManyRequests)
		return
	}
	c.raw(`{"error":{"code":"api.quota_exceeded"`)
	c.string(`,"request_id":`, "req_"+strconv.Itoa(req.Number))
	c.string(`,"details":{"quota":`, blocker.name)
	c.count(`,"limit":`, blocker.quota)
	c.time(`,"reset_at":`, now.Add(time.Duration(blocker.reset)*time.Second), time.RFC3339)
	c.count(`,"retry_after":`, blocker.retry)
	c.raw("}}}")
}
