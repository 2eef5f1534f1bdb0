package limit

import "time"

// slowestRate is as far as refusals can push a key down.
const slowestRate = 0.5

// throttle lowers a rate with each 429 and lets it climb back.
//
// In a fixed window each refusal is exactly one request too many for that second, so each takes
// one off the rate. A stray 429 then costs almost nothing, and a second user of the key is
// made room for within a second or two.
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
	since  time.Time
	rounds int
	mark   int64 // requests up to this one were in flight together, and count as one round
}

// refuse records a 429 and reports whether it is time to give up on the key.
func (s *stall) refuse(now time.Time, seq, sent int64) bool {
	if s.rounds == 0 {
		s.since = now
	}
	if seq > s.mark {
		s.rounds++
		s.mark = sent
	}
	return s.rounds >= stallRounds && now.Sub(s.since) >= stallTime
}
