package limit

import "time"

// legacyWindow is the longest reset at which X-RateLimit-Limit is taken for a rate.
const legacyWindow = 2 * time.Second

// announced is what a server's headers have said about one key's limits, by name.
type announced struct {
	policies map[string]policy
	buckets  map[string]*bucket
	quotas   map[string]*quotaCount
}

func newAnnounced() announced {
	return announced{map[string]policy{}, map[string]*bucket{}, map[string]*quotaCount{}}
}

func (a announced) setPolicy(name string, p policy, isRate bool) {
	a.policies[name] = p
	if !isRate {
		delete(a.buckets, name)
		return
	}
	delete(a.quotas, name)
	if a.buckets[name] == nil {
		a.buckets[name] = &bucket{fill: 1}
	}
	a.buckets[name].rate = headroom * float64(p.quota) / p.window.Seconds()
}

func (a announced) learn(policies map[string]policy, readings []reading) {
	for name, p := range policies {
		a.setPolicy(name, p, name == "key" || p.window <= shortWindow)
	}
	for _, r := range readings {
		if r.size > 0 {
			// The longest reset so far is the best guess at the window.
			window := max(time.Second, r.reset, a.policies[r.name].window)
			a.setPolicy(r.name, policy{r.size, window}, window <= legacyWindow)
		}
	}
}

// forgetEmpty drops the used-up quotas that the answer to the probe, request seq, no longer announces.
func (a announced) forgetEmpty(seq int64) {
	for name, q := range a.quotas {
		if q.left == 0 && q.lastSent < seq {
			delete(a.quotas, name)
		}
	}
}

const (
	// shortWindow is the longest window whose average is a rate to keep. A longer one is a quota,
	// which may be spent at the key's full rate.
	shortWindow = 10 * time.Second
	// lowFill is the fraction of a burst below which another client must be using the key.
	lowFill = 1.0 / 3
)

// bucket is an announced steady rate with a burst. Its readings are out of date on arrival,
// since it refills faster than a response travels, so it sets a pace and is not counted down.
type bucket struct {
	rate float64
	peak float64 // the largest burst seen, which can be less than the policy's quota
	fill float64 // smoothed fraction of the burst that is left
	seen time.Time
}

func (b *bucket) observe(now time.Time, remaining int64) {
	found := float64(remaining) + 1 // The request itself took one.
	b.peak = max(b.peak, found)
	b.fill += 0.3 * (found/b.peak - b.fill)
	b.seen = now
}

// limit lowers ceiling to the bucket's rate, and further as the bucket runs low.
func (b *bucket) limit(now time.Time, ceiling float64) float64 {
	steady := min(ceiling, b.rate)
	if now.Sub(b.seen) > shortWindow {
		return steady
	}
	return steady * min(1, max(0.1, b.fill/lowFill))
}

// quotaCount counts down what is left of an announced quota, requests in flight included.
type quotaCount struct {
	left     int64
	reset    time.Time
	spent    bool  // the server itself said that nothing is left
	seq      int64 // the number of the request that brought this reading
	lastSent int64 // the number of the last request sent before the reading arrived
}

// merge takes in a reading whose window ends at expiry or later. Requests that were in flight
// together can be answered in any order, so the lowest of their readings is kept.
func (a *quotaCount) merge(next quotaCount, now, expiry time.Time) {
	switch {
	case next.seq > a.lastSent:
		*a = next
	case next.seq < a.seq && !expiry.After(now):
		// It describes a window that is over.
	case next.spent:
		*a = next
	case next.left < a.left:
		a.left, a.reset = next.left, next.reset
	}
}

// limit lowers ceiling when the quota would run out within a second and before its reset.
// Other processes may be spending it too, and a burst would then overshoot it.
func (a *quotaCount) limit(now time.Time, ceiling float64) float64 {
	left := float64(a.left)
	if left >= ceiling*a.reset.Sub(now).Seconds() {
		return ceiling
	}
	return min(ceiling, max(2, left))
}
