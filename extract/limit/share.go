package limit

import (
	"context"
	"fmt"
	"time"
)

// Share is a timeline for each key, on which processes book their turns.
type Share interface {
	// Book takes the next n turns, which are gap apart, and returns how long it is until the
	// first. A booking needs no release, so a process that dies leaves nothing held.
	Book(ctx context.Context, id string, gap time.Duration, n int) (time.Duration, error)
	// Fallback returns the part of a key's rate to use while Book fails, and words for the user.
	Fallback() (part float64, notice string)
	Close() error
}

const (
	// leaseSpan is how much time one booking covers at high rates, so that booking stays cheap.
	leaseSpan = 5 * time.Millisecond
	// leaseGrace is how late a booked turn may be used before it would crowd the turns of others.
	leaseGrace = 50 * time.Millisecond
	// shareRetry is how long a Share that failed is left alone.
	shareRetry = 5 * time.Second
)

// lease is a run of booked turns.
type lease struct {
	start, end time.Time
	left       int
}

// sharing books turns as they are needed, and carries on without them while the Share fails.
type sharing struct {
	share    Share
	ids      []string
	notify   func(string)
	leases   []lease
	failedAt time.Time // zero while the Share works
	told     bool
}

func newSharing(o Options) *sharing {
	return &sharing{share: o.Share, ids: o.IDs, notify: o.Notify, leases: make([]lease, len(o.IDs))}
}

// delay returns how long it is until this process's turn on a key, booking one if need be.
func (s *sharing) delay(ctx context.Context, index int, rate float64) time.Duration {
	if s.share == nil || time.Since(s.failedAt) < shareRetry {
		return 0
	}
	l := &s.leases[index]
	if l.left <= 0 || time.Since(l.end) > leaseGrace {
		gap := time.Duration(min(1/rate, maxSeconds) * float64(time.Second))
		n := max(1, int(leaseSpan/gap))
		wait, err := s.share.Book(ctx, s.ids[index], gap, n)
		if err != nil {
			if ctx.Err() == nil {
				s.fail(err)
			}
			return 0
		}
		s.failedAt = time.Time{}
		start := time.Now().Add(wait)
		*l = lease{start: start, end: start.Add(gap * time.Duration(n-1)), left: n}
	}
	return time.Until(l.start)
}

func (s *sharing) take(index int) { s.leases[index].left-- }

func (s *sharing) fail(err error) {
	s.failedAt = time.Now()
	if !s.told {
		s.told = true
		_, notice := s.share.Fallback()
		s.notify(fmt.Sprintf("%s (%v)", notice, err))
	}
}

// part returns how much of a key's rate this process may use.
func (s *sharing) part() float64 {
	if s.failedAt.IsZero() {
		return 1
	}
	part, _ := s.share.Fallback()
	return part
}

func (s *sharing) close() error {
	if s.share == nil {
		return nil
	}
	return s.share.Close()
}
