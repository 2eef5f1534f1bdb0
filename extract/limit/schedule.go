package limit

import (
	"context"
	"fmt"
	"time"
)

// Scheduler keeps a schedule for each key, on which processes book their turns.
type Scheduler interface {
	// Book takes the next n turns, which are gap apart, and returns how long it is until the
	// first. A booking needs no release, so a process that dies leaves nothing held.
	Book(ctx context.Context, id string, gap time.Duration, n int) (time.Duration, error)
	// Fallback returns the part of a key's rate to use while Book fails, and words for the user.
	Fallback() (part float64, notice string)
	Close() error
}

const (
	// bookingSpan is how much time one booking covers at high rates, so that booking stays cheap.
	bookingSpan = 5 * time.Millisecond
	// bookingGrace is how late a booked turn may be used before it would crowd the turns of others.
	bookingGrace = 50 * time.Millisecond
	// schedulerRetry is how long a Scheduler that failed is left alone.
	schedulerRetry = 5 * time.Second
)

// booking is a run of booked turns.
type booking struct {
	start, end time.Time
	left       int
}

// booker books turns as they are needed, and carries on without them while the Scheduler fails.
type booker struct {
	scheduler Scheduler
	ids       []string
	notify    func(string)
	bookings  []booking
	failedAt  time.Time // zero while the Scheduler works
	notified  bool
}

// delay returns how long it is until this process's turn on a key, booking one if need be.
func (s *booker) delay(ctx context.Context, index int, rate float64) time.Duration {
	if s.scheduler == nil || time.Since(s.failedAt) < schedulerRetry {
		return 0
	}
	l := &s.bookings[index]
	if l.left <= 0 || time.Since(l.end) > bookingGrace {
		gap := time.Duration(min(1/rate, maxSeconds) * float64(time.Second))
		n := max(1, int(bookingSpan/gap))
		wait, err := s.scheduler.Book(ctx, s.ids[index], gap, n)
		if err != nil {
			if ctx.Err() == nil {
				s.fail(err)
			}
			return 0
		}
		s.failedAt = time.Time{}
		start := time.Now().Add(wait)
		*l = booking{start: start, end: start.Add(gap * time.Duration(n-1)), left: n}
	}
	return time.Until(l.start)
}

func (s *booker) take(index int) { s.bookings[index].left-- }

func (s *booker) fail(err error) {
	s.failedAt = time.Now()
	if !s.notified {
		s.notified = true
		_, notice := s.scheduler.Fallback()
		s.notify(fmt.Sprintf("%s (%v)", notice, err))
	}
}

// part returns how much of a key's rate this process may use.
func (s *booker) part() float64 {
	if s.failedAt.IsZero() {
		return 1
	}
	part, _ := s.scheduler.Fallback()
	return part
}

func (s *booker) close() error {
	if s.scheduler == nil {
		return nil
	}
	return s.scheduler.Close()
}

const (
	// gapMemory is how long the fastest process's gap stays in use after its last booking.
	gapMemory = 2 * time.Second
	// maxQueue is how many bookings can be waiting. A schedule that is further ahead is damaged,
	// or the clock was set back.
	maxQueue = 64
)

// schedule is one key's shared state, in Unix nanoseconds. The Redis script follows the same rules.
type schedule struct {
	Next  int64 // the first free turn
	Gap   int64 // between turns
	GapAt int64 // when Gap was last asked for
}

// book takes n turns and returns the wait for the first. Turns are spaced for the fastest
// process, so that one which was told to go slowly does not hold back the others.
func (t *schedule) book(at time.Time, gap time.Duration, n int) time.Duration {
	now := at.UnixNano()
	if t.Gap <= 0 || int64(gap) <= t.Gap || t.GapAt > now || t.GapAt < now-int64(gapMemory) {
		t.Gap, t.GapAt = int64(gap), now
	}
	start := max(t.Next, now-int64(slack))
	if (start-now)/maxQueue > int64(max(gap, bookingSpan)) {
		start = now
	}
	t.Next = start + t.Gap*int64(n)
	return time.Duration(max(0, start-now))
}
