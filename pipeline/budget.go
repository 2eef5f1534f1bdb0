package pipeline

import (
	"context"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"sorsa-etl/extract/client"
)

// purse holds a run to its budgets, and shares them among its sources.
type purse struct {
	*ledger
	limits Budget
	// quota is what the keys have left, where that is known.
	quota func() (int64, bool)
	// feedShare is the part of a day's or month's budget that is held for feeds.
	feedShare float64
	// onFirst is called at the first request.
	onFirst func()

	// These are guarded by the ledger's mu.
	sharing map[*share]bool
	changed beacon

	toppingUp  atomic.Bool
	background sync.WaitGroup
}

// share is one source's use of the purse. It is that source's client.Budget.
type share struct {
	purse *purse
	feed  bool
	spent int64
}

// join makes the others leave a source its part of what is left.
func (s *share) join() {
	s.purse.mu.Lock()
	defer s.purse.mu.Unlock()
	s.purse.sharing[s] = true
}

// leave gives what the source did not need to the others.
func (s *share) leave() {
	s.purse.mu.Lock()
	defer s.purse.mu.Unlock()
	delete(s.purse.sharing, s)
	s.purse.changed.signal()
}

// allowance is a budget as it stands.
type allowance struct {
	name        string
	limit, left int64
	// renews is when there will be more; the zero time means with the next run.
	renews time.Time
}

// tightest returns the budget with the least left for a source. Sources that are
// not feeds leave the feeds' share of the rest of a day or month alone, or one
// huge list would spend on the first morning what an hourly feed needs all month.
func (s *share) tightest(now time.Time) allowance {
	p := s.purse
	least := allowance{name: "run", limit: p.limits.Run, left: p.limits.Run - p.run}
	today := p.minute.Truncate(day)
	month := today.AddDate(0, 0, 1-today.Day())
	for _, w := range []struct {
		name         string
		limit, spent int64
		start, end   time.Time
	}{
		{"day", p.limits.Day, p.spent.Day, today, today.Add(day)},
		{"month", p.limits.Month, p.spent.Month, month, month.AddDate(0, 1, 0)},
	} {
		a := allowance{name: w.name, limit: w.limit, left: w.limit - w.spent, renews: w.end}
		if held := int64(float64(w.limit) * p.feedShare * float64(w.end.Sub(now)) / float64(w.end.Sub(w.start))); !s.feed && a.left > 0 && held > 0 {
			a.left, a.name, a.renews = a.left-held, w.name+", less what is held for feeds,", now.Truncate(time.Hour).Add(time.Hour)
		}
		if w.limit > 0 && max(a.left, 0) <= max(least.left, 0) {
			least = a
		}
	}
	return least
}

func (a allowance) pause() *client.Pause {
	return &client.Pause{
		Reason: ReasonBudget, RetryAt: a.renews,
		Detail: fmt.Sprintf("the budget for the %s is spent (%s requests)", a.name, humanize.Comma(a.limit)),
	}
}

// room is how many requests the source may make now. With none, pause says that
// there will be none in this run. The caller holds mu.
func (s *share) room(now time.Time) (requests int64, pause *client.Pause) {
	p := s.purse
	p.turn(now)
	tightest := s.tightest(now)
	if tightest.left <= 0 {
		return 0, tightest.pause()
	}
	requests = tightest.left
	// The API is the judge of its quota, so that is only shared, never enforced.
	if quota, known := p.quota(); known {
		requests = min(requests, max(quota, 1))
	}
	if p.sharing[s] {
		pool := requests
		for other := range p.sharing {
			pool += other.spent
		}
		requests = min(requests, int64(math.Ceil(float64(pool)/float64(len(p.sharing))))-s.spent)
	}
	if p.limits.Minute > 0 {
		requests = min(requests, p.limits.Minute-p.spent.Minute)
	}
	return max(requests, 0), nil
}

// left is how many requests the source could make now.
func (s *share) left() int64 {
	s.purse.mu.Lock()
	defer s.purse.mu.Unlock()
	requests, _ := s.room(time.Now())
	return requests
}

func (s *share) requests() int64 {
	s.purse.mu.Lock()
	defer s.purse.mu.Unlock()
	return s.spent
}

// Wait blocks while the minute's budget is spent, or the source has had its
// share and others have not.
func (s *share) Wait(ctx context.Context) error {
	p := s.purse
	for ctx.Err() == nil {
		p.mu.Lock()
		room, pause := s.room(time.Now())
		reserved, left, changed, nextMinute := p.reserved, p.limits.Run-p.run, p.changed.next(), p.minute.Add(time.Minute)
		p.mu.Unlock()
		switch {
		case pause != nil:
			return pause
		case room > 0 && reserved > 0:
			return nil
		case room > 0:
			if err := p.reserve(left); err != nil {
				return &fatalError{fmt.Errorf("record the spend: %w", err)}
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
func (s *share) Take() (bool, error) {
	p := s.purse
	p.mu.Lock()
	defer p.mu.Unlock()
	if room, _ := s.room(time.Now()); room <= 0 || p.reserved <= 0 {
		return false, nil
	}
	if p.run == 0 {
		p.onFirst()
	}
	p.add(1)
	s.spent++
	p.changed.signal()
	if left := p.limits.Run - p.run; p.low() && left > p.reserved && p.toppingUp.CompareAndSwap(false, true) {
		p.background.Go(func() {
			defer p.toppingUp.Store(false)
			// If this fails, Wait tries again and reports it.
			_ = p.reserve(left)
		})
	}
	return true, nil
}

// Refund takes back a request that did not count.
func (s *share) Refund() {
	s.purse.mu.Lock()
	defer s.purse.mu.Unlock()
	s.purse.add(-1)
	s.spent--
	s.purse.changed.signal()
}

// close returns the unused reservation, and says what the run spent.
func (p *purse) close() (requests int64, err error) {
	p.background.Wait()
	return p.run, p.settle()
}

// fatalError stops the whole run, not just one target.
type fatalError struct{ error }

func (e *fatalError) Unwrap() error { return e.error }
