package limit

import "time"

// allowance counts down what is left of an announced quota, requests in flight included.
type allowance struct {
	left  int64
	reset time.Time
	spent bool  // the server itself said that nothing is left
	seq   int64 // the request whose reading this is
	mark  int64 // requests after this one were sent once the reading was in
}

// merge takes in a reading that was valid until at least expiry. Readings of requests that were
// in flight together can come in any order, so among those the lowest stands.
func (a *allowance) merge(next allowance, now, expiry time.Time) {
	switch {
	case next.seq > a.mark:
		*a = next
	case next.seq < a.seq && !expiry.After(now):
		// It describes a window that is over.
	case next.spent:
		*a = next
	case next.left < a.left:
		a.left, a.reset = next.left, next.reset
	}
}

// limit slows the last second's worth of a quota that will not last until its reset, since
// others may be spending it too.
func (a *allowance) limit(now time.Time, ceiling float64) float64 {
	left := float64(a.left)
	if left >= ceiling*a.reset.Sub(now).Seconds() {
		return ceiling
	}
	return min(ceiling, max(2, left))
}
