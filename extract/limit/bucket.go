package limit

import "time"

const (
	// shortWindow is the longest window whose average is a rate to keep. A longer one is a quota,
	// which may be spent at the key's full rate.
	shortWindow = 10 * time.Second
	// lowFill is the share of a burst below which someone else must be draining it.
	lowFill = 1.0 / 3
)

// bucket is an announced steady rate with a burst. Its readings are out of date on arrival,
// since it refills faster than a response travels, so it sets a pace and is not counted down.
type bucket struct {
	rate float64
	peak float64 // the burst as far as seen, which can be less than the policy's quota
	fill float64 // smoothed share of the burst that is left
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
