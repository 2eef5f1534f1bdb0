package limit

import "time"

// slowestRate is the lowest rate that 429s can cause.
const slowestRate = 0.5

// throttle lowers a rate with each 429 and lets it climb back.
//
// In a fixed window each 429 is one request too many for that second, so each lowers the rate by
// one. A single 429 then costs little, and the rate adapts to a second user of the key in a second or two.
type throttle struct {
	low float64
	at  time.Time // of the last cut; zero if there was none
}

// rate climbs slowly at first, to stay near a limit that was just found, and then faster.
func (t throttle) rate(now time.Time, ceiling float64) float64 {
	if t.at.IsZero() {
		return ceiling
	}
	s := now.Sub(t.at).Seconds()
	return min(ceiling, t.low+max(t.low, 10)*(0.01*s+0.004*s*s))
}

func (t *throttle) cut(now time.Time, ceiling float64) {
	current := t.rate(now, ceiling)
	step := max(1, current/100) // A rate that is far too high must come down quickly too.
	t.low, t.at = max(slowestRate, current-step), now
}

const (
	stallRounds = 5
	stallTime   = 15 * time.Second
)

// stall notices a key that gets nothing but 429.
type stall struct {
	since    time.Time
	rounds   int
	lastSent int64 // requests up to this one were in flight together, and count as one round
}

// record notes a 429 and reports whether it is time to give up on the key.
func (s *stall) record(now time.Time, seq, sent int64) bool {
	if s.rounds == 0 {
		s.since = now
	}
	if seq > s.lastSent {
		s.rounds++
		s.lastSent = sent
	}
	return s.rounds >= stallRounds && now.Sub(s.since) >= stallTime
}
