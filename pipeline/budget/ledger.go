package budget

import (
	"cmp"
	"sync"
	"time"

	"sorsa-etl/load/state"
)

// ledger counts requests, and keeps the warehouse's count a little ahead of
// them, so that a crash loop cannot outspend a budget. A kill forfeits what was
// reserved; a clean end returns it.
type ledger struct {
	record func(state.Spend) error
	backup backup
	// recording keeps the calls of record and backup apart, and in order. It is a lock
	// of one place, since a fake clock stands still for whoever waits on a mutex.
	recording chan struct{}

	mu  sync.Mutex
	run int64
	// spent is the totals of the windows that hold minute.
	spent  state.Spent
	minute time.Time
	// reserved is how many more requests the warehouse already counts.
	reserved, reservation, maxReservation int64
	reservedAt                            time.Time
	runAtReservation                      int64
	// pastDay is the true total of a day that ended with a reservation open.
	pastDay *state.Spend
}

// A reservation is about this much of the run's own pace.
const (
	reserveAhead   = 2 * time.Second
	minReservation = 8
)

// advance moves the windows on to now. The caller holds mu.
func (l *ledger) advance(now time.Time) {
	minute := now.UTC().Truncate(time.Minute)
	if !minute.After(l.minute) {
		return
	}
	if minute.Truncate(day) != l.minute.Truncate(day) {
		if l.run > 0 && l.pastDay == nil {
			l.pastDay = new(l.totals(0))
		}
		l.spent.Day = 0
	}
	if minute.Month() != l.minute.Month() || minute.Year() != l.minute.Year() {
		l.spent.Month = 0
	}
	l.minute, l.spent.Minute, l.reserved = minute, 0, 0
}

// add counts requests, or takes them back. The caller holds mu.
func (l *ledger) add(n int64) {
	l.run += n
	l.reserved -= n
	l.spent = state.Spent{Minute: max(0, l.spent.Minute+n), Day: max(0, l.spent.Day+n), Month: max(0, l.spent.Month+n)}
}

// low reports whether it is time to reserve again. The caller holds mu.
func (l *ledger) low() bool { return l.reserved*4 <= l.reservation*3 }

// reserve tops the reservation up, to no more than most.
func (l *ledger) reserve(most int64) error {
	l.recording <- struct{}{}
	defer func() { <-l.recording }()
	l.mu.Lock()
	if !l.low() || l.reserved >= most {
		l.mu.Unlock()
		return nil
	}
	paced := float64(l.run-l.runAtReservation) * reserveAhead.Seconds() / max(time.Since(l.reservedAt).Seconds(), 0.001)
	l.reservation = min(max(int64(paced), minReservation), l.maxReservation)
	l.reservedAt, l.runAtReservation = time.Now(), l.run
	// Never less than before: requests are still being taken against that.
	ahead := max(min(l.reservation, most), l.reserved)
	l.mu.Unlock()
	return l.write(ahead)
}

// settle returns what was reserved and not used.
func (l *ledger) settle() error {
	l.recording <- struct{}{}
	defer func() { <-l.recording }()
	if l.reservedAt.IsZero() {
		return nil
	}
	if err := l.write(0); err != nil {
		return err
	}
	return l.backup.settle(l.totals(0))
}

// write records the totals plus ahead. The caller holds recording.
func (l *ledger) write(ahead int64) error {
	l.mu.Lock()
	today, run, pastDay := l.totals(ahead), l.run, l.pastDay
	l.pastDay = nil
	l.mu.Unlock()
	if pastDay != nil {
		if err := cmp.Or(l.record(*pastDay), l.backup.settle(*pastDay)); err != nil {
			return err
		}
	}
	if err := l.backup.cover(today, run+ahead); err != nil {
		return err
	}
	if err := l.record(today); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.minute.Equal(today.Minute) {
		l.reserved = run + ahead - l.run
	}
	return nil
}

// totals is the day's record, with ahead more requests than were made. The caller holds mu.
func (l *ledger) totals(ahead int64) state.Spend {
	return state.Spend{Day: l.minute.Truncate(day), Requests: l.spent.Day + ahead, Minute: l.minute, MinuteRequests: l.spent.Minute + ahead}
}
