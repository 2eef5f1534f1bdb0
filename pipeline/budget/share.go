package budget

import (
	"context"
	"math"
	"time"

	"sorsa-etl/extract/client"
)

// Share is one source's use of the budget. It is that source's client.Budget.
type Share struct {
	budget *Budget
	feed   bool
	spent  int64
}

// NewShare returns the share of a source that has not joined yet.
func (b *Budget) NewShare(feed bool) *Share { return &Share{budget: b, feed: feed} }

// Join makes the other sources leave this one an equal part of what is left.
func (s *Share) Join() {
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	s.budget.sharing[s] = true
}

// Leave gives what the source did not need to the others.
func (s *Share) Leave() {
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	delete(s.budget.sharing, s)
	s.budget.wake()
}

// room is how many requests the source may make now. With none, pause says that
// there will be none in this run. The caller holds mu.
func (s *Share) room(now time.Time) (requests int64, pause *client.Pause) {
	b := s.budget
	b.advance(now)
	tightest := b.tightest(now, s.feed)
	if tightest.left <= 0 {
		return 0, tightest.pause()
	}
	requests = tightest.left
	// The API is the judge of its quota, so that is only shared, never enforced.
	if quota, known := b.Quota(); known {
		requests = min(requests, max(quota, 1))
	}
	if b.sharing[s] {
		pool := requests
		for other := range b.sharing {
			pool += other.spent
		}
		requests = min(requests, int64(math.Ceil(float64(pool)/float64(len(b.sharing))))-s.spent)
	}
	if b.Limits.Minute > 0 {
		requests = min(requests, b.Limits.Minute-b.spent.Minute)
	}
	return max(requests, 0), nil
}

// Left is how many requests the source could make now.
func (s *Share) Left() int64 {
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	requests, _ := s.room(time.Now())
	return requests
}

// Spent is how many requests the source has made.
func (s *Share) Spent() int64 {
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	return s.spent
}

// Wait blocks while the minute's budget is spent, or the source has had its
// share and others have not.
func (s *Share) Wait(ctx context.Context) error {
	b := s.budget
	for ctx.Err() == nil {
		b.mu.Lock()
		room, pause := s.room(time.Now())
		reserved, left, changed, nextMinute := b.reserved, b.Limits.Run-b.run, b.changed, b.minute.Add(time.Minute)
		b.mu.Unlock()
		switch {
		case pause != nil:
			return pause
		case room > 0 && reserved > 0:
			return nil
		case room > 0:
			if err := b.Admit(ctx); err != nil {
				return err
			}
			if err := b.reserve(left); err != nil {
				return err
			}
			continue
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-time.After(time.Until(nextMinute)):
		}
	}
	return context.Cause(ctx)
}

// Take counts one request, if there is still room for it.
func (s *Share) Take() (bool, error) {
	b := s.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if room, _ := s.room(time.Now()); room <= 0 || b.reserved <= 0 {
		return false, nil
	}
	s.count(1)
	if left := b.Limits.Run - b.run; b.low() && left > b.reserved && b.reserving.CompareAndSwap(false, true) {
		b.background.Go(func() {
			defer b.reserving.Store(false)
			// If this fails, Wait tries again and reports it.
			_ = b.reserve(left)
		})
	}
	return true, nil
}

// Refund takes back a request that did not count.
func (s *Share) Refund() {
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	s.count(-1)
}

func (s *Share) count(n int64) {
	s.budget.add(n)
	s.spent += n
	s.budget.wake()
}
