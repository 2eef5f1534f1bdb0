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
