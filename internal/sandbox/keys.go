package sandbox

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"golang.org/x/time/rate"
)

// ampleQuota stands in for no quota, since the API always reports a number.
const ampleQuota = 1_000_000_000

type keyState struct {
	available, spent int

	second   int64 // the fixed window that inSecond counts
	inSecond int
	phase    time.Duration
	bucket   *rate.Limiter
}

// SetQuota lets a key buy this many more requests: 0 spends it, and a negative
// number lifts its quota. An empty key sets every key, those not yet seen included.
func (s *Server) SetQuota(key string, remaining int) {
	if remaining < 0 {
		remaining = ampleQuota
	}
	s.state.Lock()
	defer s.state.Unlock()
	if key != "" {
		s.key(key).available = remaining
		return
	}
	s.quota = remaining
	for _, k := range s.keys {
		k.available = remaining
	}
}

// SetForbidden makes every request, /key-usage-info included, answer 403 with this
// message. An empty one stops that.
func (s *Server) SetForbidden(message string) {
	s.state.Lock()
	defer s.state.Unlock()
	s.forbidden = message
}

func (s *Server) key(key string) *keyState {
	k := s.keys[key]
	if k == nil {
		d := newRandom(s.seed, forWindow, hashOf(key))
		k = &keyState{available: s.quota, phase: d.within(time.Second), bucket: s.cfg.Limit.newBucket()}
		s.keys[key] = k
	}
	return k
}

func (s *Server) authenticate(key string) *problem {
	switch {
	case s.forbidden != "":
		return &problem{http.StatusForbidden, s.forbidden}
	case key == "":
		return &problem{http.StatusForbidden, "missing key in request header"}
	case slices.Contains(s.cfg.UnpaidKeys, key):
		return &problem{http.StatusForbidden, "api key not payed"}
	case len(s.cfg.Keys) > 0 && !slices.Contains(s.cfg.Keys, key):
		return &problem{http.StatusUnauthorized, "invalid api key"}
	}
	return nil
}

// admit checks the key, the rate and the quota, in that order, and bills the
// request. Unless it returns 200, it has written the refusal to c.
func (s *Server) admit(req Request, c *call, h http.Header) int {
	s.state.Lock()
	defer s.state.Unlock()
	s.counters.noteIdempotency(req)
	if bad := s.authenticate(req.Key); bad != nil {
		s.counters.Denied++
		return s.explain(c, req, bad)
	}
	if most := s.cfg.MaxInFlight; most > 0 && s.serving >= most {
		s.counters.Refused++
		return s.explain(c, req, tooManyRequests)
	}
	k := s.key(req.Key)
	if !s.withinRate(req, k, s.cfg.clock(), c, h) {
		s.counters.Refused++
		return http.StatusTooManyRequests
	}
	if k.available <= 0 {
		s.counters.Denied++
		return s.explain(c, req, &problem{http.StatusForbidden, "request limit exceeded"})
	}
	if req.Endpoint != usageEndpoint || s.cfg.Breach == billsUsage {
		k.available--
		k.spent++
		s.counters.bill(req, time.Now())
	}
	if !s.cfg.HideAvailable {
		h.Set("X-Requests-Available", strconv.Itoa(k.available))
	}
	c.generation, c.available, c.quota = s.generation, k.available, k.available+k.spent
	c.followerCap, c.dropRate = s.followerCap, s.dropRate
	s.serving++
	return http.StatusOK
}
