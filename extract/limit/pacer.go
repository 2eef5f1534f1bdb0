package limit

import (
	"time"

	"golang.org/x/time/rate"
)

const (
	// slack is how much lateness, from timers or a busy machine, the next request may make up for.
	slack = 20 * time.Millisecond
	// unit is the tokens that one request takes. A burst is a whole number of tokens, and slack
	// is a fraction of a request.
	unit = 100
)

// pacer spaces one process's requests evenly, because it is unknown when the server's window starts.
type pacer struct{ tokens *rate.Limiter }

func newPacer() pacer { return pacer{rate.NewLimiter(unit, unit)} }

// delay returns how long the next request must wait at the given rate.
func (p pacer) delay(now time.Time, perSecond float64) time.Duration {
	refill := perSecond * unit
	if p.tokens.Limit() != rate.Limit(refill) {
		p.tokens.SetLimitAt(now, rate.Limit(refill))
		p.tokens.SetBurstAt(now, unit+int(refill*slack.Seconds()))
	}
	missing := unit - p.tokens.TokensAt(now)
	if missing <= 0 {
		return 0
	}
	return time.Duration(min(missing/refill, maxSeconds)*float64(time.Second)) + time.Microsecond
}

func (p pacer) take(now time.Time) { p.tokens.ReserveN(now, unit) }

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
