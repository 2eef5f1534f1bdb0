package limit

import "time"

const (
	// gapMemory is how long the fastest process's spacing outlives its last booking.
	gapMemory = 2 * time.Second
	// maxQueue is how many bookings can be waiting. A timeline that is further ahead is damaged,
	// or the clock was set back.
	maxQueue = 64
)

// timeline is one key's shared state, in Unix nanoseconds. The Redis script follows the same rules.
type timeline struct {
	Next  int64 // the first free turn
	Gap   int64 // between turns
	GapAt int64 // when Gap was last asked for
}

// book takes n turns and returns the wait for the first. Turns are spaced for the fastest
// process, so that one which was told to go slowly does not hold back the others.
func (t *timeline) book(at time.Time, gap time.Duration, n int) time.Duration {
	now := at.UnixNano()
	if t.Gap <= 0 || int64(gap) <= t.Gap || t.GapAt > now || t.GapAt < now-int64(gapMemory) {
		t.Gap, t.GapAt = int64(gap), now
	}
	start := max(t.Next, now-int64(slack))
	if (start-now)/maxQueue > int64(max(gap, leaseSpan)) {
		start = now
	}
	t.Next = start + t.Gap*int64(n)
	return time.Duration(max(0, start-now))
}
