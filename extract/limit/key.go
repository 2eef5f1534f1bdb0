package limit

import (
	"cmp"
	"time"
)

const (
	// headroom keeps the pace just under a limit, because requests do not arrive as evenly as they leave.
	headroom = 0.975
	// startRate is the pace until an answer shows whether the server announces a lower limit.
	startRate = 4
	// startAnswers is how many answers with quotas but no rate show that none will be announced.
	startAnswers = 3
	// probeTime is how long other requests wait for the answer to a probe of a used-up quota.
	probeTime = 10 * time.Second
	// stallPause is how long a key that gets only 429 is left alone.
	stallPause = 5 * time.Minute
)

// key decides when one API key may send. It does no I/O, and the Pool's mutex guards it.
type key struct {
	ceiling   float64
	pacer     pacer
	throttle  throttle
	stall     stall
	announced announced
	hold      BlockedError

	startLeft  int // answers still needed before the pace leaves startRate
	sent       int64
	inFlight   inFlight
	probe      int64 // the one request sent to see whether a quota is back
	probeUntil time.Time
	dropped    bool
}

func newKey(rate float64) *key {
	return &key{ceiling: rate * headroom, pacer: newPacer(), announced: newAnnounced(), startLeft: startAnswers}
}

// allowed is the lower of the configured and the announced rate.
func (k *key) allowed(now time.Time) float64 {
	rate := k.ceiling
	for _, b := range k.announced.buckets {
		rate = min(rate, b.limit(now, k.ceiling))
	}
	return rate
}

// rate is what the key can sustain, over all processes.
func (k *key) rate(now time.Time) float64 { return k.throttle.rate(now, k.allowed(now)) }

// pace is the rate at which this process may send just now, given its part of the key's.
func (k *key) pace(now time.Time, part float64) float64 {
	rate := k.rate(now) * part
	for _, q := range k.announced.quotas {
		rate = q.limit(now, rate)
	}
	if k.startLeft > 0 {
		return min(rate, startRate)
	}
	return rate
}

// blocked returns the longest wait that the server has imposed; it may be over.
func (k *key) blocked() BlockedError {
	longest := k.hold
	for name, q := range k.announced.quotas {
		if q.spent && q.reset.After(longest.Until) {
			longest = BlockedError{Quota: name, Until: q.reset}
		}
	}
	return longest
}

// delay returns how long the next request must wait, unless an answer changes things first.
func (k *key) delay(now time.Time, part float64) time.Duration {
	wait := max(k.pacer.delay(now, k.pace(now, part)), k.blocked().Until.Sub(now))
	for _, q := range k.announced.quotas {
		if q.left > 0 {
			continue
		}
		wait = max(wait, k.probeUntil.Sub(now))
		if k.inFlight.count > 0 {
			wait = max(wait, q.reset.Sub(now))
		}
	}
	return wait
}

// send counts a request and returns its number.
func (k *key) send(now time.Time) int64 {
	k.pacer.take(now)
	k.sent++
	k.inFlight.count++
	for _, q := range k.announced.quotas {
		if q.left > 0 {
			q.left--
		} else {
			k.probe, k.probeUntil = k.sent, now.Add(probeTime)
		}
	}
	return k.sent
}

// observe learns from the answer to a request.
func (k *key) observe(now time.Time, p Permit, a Answer) {
	k.inFlight.done(now, p.keyLevel, a)
	readings := a.readings()
	k.announced.learn(a.policies(), readings)
	if a.Throttled() {
		k.observe429(now, p, a, readings)
	}
	for _, r := range readings {
		k.observeReading(now, p, r)
	}
	if a.served() {
		k.stall = stall{}
		k.countStartAnswer(p, a)
	}
	if p.seq == k.probe {
		k.probeUntil = time.Time{}
		if a.served() {
			k.announced.forgetEmpty(p.seq)
		}
	}
}

// observe429 slows or blocks the key. Retry-After overrides the resets in readings.
func (k *key) observe429(now time.Time, p Permit, a Answer, readings []reading) {
	k.throttle.cut(now, k.allowed(now))
	if wait, quota, ok := a.refusal(); ok {
		for i, r := range readings {
			if r.remaining == 0 {
				readings[i].reset = min(r.reset, wait)
				quota = cmp.Or(quota, r.name)
			}
		}
		k.holdUntil(BlockedError{Quota: quota, Until: now.Add(wait)})
		k.startLeft = max(k.startLeft, 1)
	}
	if k.stall.record(now, p.seq, k.sent) && k.hold.Until.Sub(now) <= LongWait {
		k.holdUntil(BlockedError{Until: now.Add(stallPause), Stalled: true})
	}
}

func (k *key) observeReading(now time.Time, p Permit, r reading) {
	expiry := p.at.Add(r.reset)
	if b := k.announced.buckets[r.name]; b != nil {
		b.observe(now, r.remaining)
		if r.remaining == 0 {
			k.holdUntil(BlockedError{Quota: r.name, Until: expiry})
		}
		return
	}
	unseen := max(k.sent-p.seq, k.inFlight.count)
	next := quotaCount{
		left: max(0, r.remaining-unseen), reset: now.Add(r.reset), spent: r.remaining == 0,
		seq: p.seq, lastSent: k.sent,
	}
	if q := k.announced.quotas[r.name]; q != nil {
		q.merge(next, now, expiry)
	} else {
		k.announced.quotas[r.name] = &next
	}
}

// countStartAnswer ends the slow start once answers have shown whether the server announces a rate.
func (k *key) countStartAnswer(p Permit, a Answer) {
	switch {
	case len(k.announced.buckets) > 0:
		k.startLeft = 0
	case p.forOneKey:
		// A usage request may be exempt from the key's limit, so missing rate headers prove nothing.
	case a.Announces():
		k.startLeft = max(0, k.startLeft-1)
	default:
		k.startLeft = 0
	}
}

func (k *key) holdUntil(hold BlockedError) {
	if hold.Until.After(k.hold.Until) {
		k.hold = hold
	}
}
