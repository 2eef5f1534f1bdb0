package sandbox

import (
	"maps"
	"net/http"
	"slices"
	"time"
)

// Stats is what the server has counted since it began or was last reset.
type Stats struct {
	// Requests counts every arrival.
	Requests int
	// Billed counts those that passed the key, rate and quota checks, whatever
	// came of them, except the free /key-usage-info.
	Billed int
	// ByEndpoint, with names such as "/followers", and ByKey divide up Billed.
	ByEndpoint, ByKey map[string]int
	// Succeeded counts billed requests that were answered with a good 200.
	Succeeded int
	// Repeated counts those of Succeeded that had succeeded before: pages bought twice.
	Repeated int
	// Faults counts requests that were made to fail.
	Faults int
	// Lies counts the pages that told a [Lie].
	Lies int
	// Refused counts 429s.
	Refused int
	// Denied counts 401s and 403s.
	Denied int
	// IdempotentRepeats counts requests whose Idempotency-Key had been seen before.
	IdempotentRepeats int
	// InFlight counts the requests being served now, and MaxInFlight the most at once.
	InFlight, MaxInFlight int
}

type counters struct {
	Stats
	arrivals    int // unlike Requests, never reset
	accepted    []time.Time
	bought      map[uint64]bool
	idempotency map[uint64]bool
}

func newCounters() counters {
	return counters{
		Stats:  Stats{ByEndpoint: map[string]int{}, ByKey: map[string]int{}},
		bought: map[uint64]bool{}, idempotency: map[uint64]bool{},
	}
}

// Stats returns a copy of the counts.
func (s *Server) Stats() Stats {
	s.state.Lock()
	defer s.state.Unlock()
	stats := s.counters.Stats
	stats.ByEndpoint, stats.ByKey = maps.Clone(stats.ByEndpoint), maps.Clone(stats.ByKey)
	return stats
}

// AcceptedAt returns when each billed request passed the rate limit, in order.
func (s *Server) AcceptedAt() []time.Time {
	s.state.Lock()
	defer s.state.Unlock()
	return slices.Clone(s.counters.accepted)
}

// ResetStats forgets the counts, the times and what was bought. Quotas stay as they are.
func (s *Server) ResetStats() {
	s.state.Lock()
	defer s.state.Unlock()
	fresh := newCounters()
	fresh.arrivals, fresh.InFlight = s.counters.arrivals, s.counters.InFlight
	s.counters = fresh
}

// arrive returns the request's number.
func (s *Server) arrive() int {
	s.state.Lock()
	defer s.state.Unlock()
	l := &s.counters
	l.arrivals++
	l.Requests++
	l.InFlight++
	l.MaxInFlight = max(l.MaxInFlight, l.InFlight)
	return l.arrivals
}

func (s *Server) depart() {
	s.state.Lock()
	defer s.state.Unlock()
	s.counters.InFlight--
}

func (l *counters) noteIdempotency(req Request) {
	if req.IdempotencyKey != "" && seenBefore(l.idempotency, hashOf(req.IdempotencyKey)) {
		l.IdempotentRepeats++
	}
}

func (l *counters) bill(req Request, now time.Time) {
	l.Billed++
	l.ByEndpoint[req.Endpoint]++
	l.ByKey[req.Key]++
	l.accepted = append(l.accepted, now)
}

func (l *counters) finish(req Request, status int, fault Fault) {
	switch {
	case fault != noFault:
		l.Faults++
	case status == http.StatusOK && req.Endpoint != usageEndpoint:
		l.Succeeded++
		if seenBefore(l.bought, req.fingerprint()) {
			l.Repeated++
		}
	}
}

func seenBefore(set map[uint64]bool, h uint64) bool {
	seen := set[h]
	set[h] = true
	return seen
}
