package limit

import "time"

const (
	// Bare 429s show a limit on requests in flight once this many, over this long, agree on its level.
	agreeingRefusals = 14
	agreeingTime     = 5 * time.Second
	// answersPerProbe is how many answers it takes to try one more in flight, which
	// costs a 429 while the limit stands.
	answersPerProbe = 192
)

// inFlight counts the requests in flight, and finds a server's limit on them.
//
// A bare 429 does not say whether the rate or the number in flight was too high. A request's level
// is how many were in flight with it. Under a limit on that, none is served at a level much above
// one that was refused. Under a limit on the rate that soon happens, and the evidence is discarded.
type inFlight struct {
	count    int64
	evidence evidence
}

// evidence is what a series of 429s says about the limit.
type evidence struct {
	refusals int
	since    time.Time
	level    int64 // the highest that seems to be allowed
	found    bool  // level is enforced
	extra    int64 // how far above level the probes have come
	answers  int   // since the last probe
}

func (f *inFlight) full() bool {
	return f.evidence.found && f.count >= f.evidence.level+f.evidence.extra
}

// done learns from the answer to a request that was sent at a level.
func (f *inFlight) done(now time.Time, level int64, a Answer) {
	f.count--
	switch {
	case a.served():
		f.evidence.served(level)
	case a.Throttled() && !a.Announces():
		f.evidence.refused(now, level)
	}
}

// margin is how far our count may be above the server's, since some requests are on their way
// there or back. It takes more to discard a limit than to keep one from being found.
func (e *evidence) margin() int64 {
	if e.found {
		return 2 + e.level/8
	}
	return min(3, e.level/8)
}

func (e *evidence) served(level int64) {
	if level > e.level+e.margin() {
		*e = evidence{}
	}
	if !e.found {
		return
	}
	// Each probe that meets no 429 brings the next one sooner.
	e.answers++
	if e.answers >= answersPerProbe>>(2*e.extra) {
		e.extra, e.answers = e.extra+1, 0
	}
}

func (e *evidence) refused(now time.Time, level int64) {
	switch {
	case level == 1: // It was alone, so the number in flight is not the cause.
		*e = evidence{}
	case e.found:
		e.level, e.extra, e.answers = level-1, 0, 0
	case e.refusals == 0:
		*e = evidence{refusals: 1, since: now, level: level - 1}
	default:
		e.refusals++
		e.level = min(e.level, level-1)
		e.found = e.refusals >= agreeingRefusals && now.Sub(e.since) >= agreeingTime
	}
}
