// Package budget holds a run to the requests that it may make, and shares them
// among its sources.
package budget

import (
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"sorsa-etl/extract/client"
	"sorsa-etl/load/state"
)

// Reason is the reason of the pause that a spent budget causes.
const Reason = "budget"

const day = 24 * time.Hour

// Limits is the most requests in a run, and in each UTC calendar window; 0 is no limit for a window.
type Limits struct {
	Run    int64 `json:"run"`
	Minute int64 `json:"minute,omitempty"`
	Day    int64 `json:"day,omitempty"`
	Month  int64 `json:"month,omitempty"`
	// DayJob and MonthJob name the job file that a limit comes from, if any.
	DayJob   string `json:"-"`
	MonthJob string `json:"-"`
}

// IfSet returns a window's limit as it is stored: nil for none.
func IfSet(limit int64) *int64 {
	if limit == 0 {
		return nil
	}
	return &limit
}

// Within returns the limits once the budgets of these jobs bind them too.
func (l Limits) Within(jobs ...state.Job) Limits {
	binds := func(budget *int64, limit int64) bool { return budget != nil && (limit == 0 || *budget <= limit) }
	for _, job := range jobs {
		if binds(job.DayBudget, l.Day) {
			l.Day, l.DayJob = *job.DayBudget, job.File
		}
		if binds(job.MonthBudget, l.Month) {
			l.Month, l.MonthJob = *job.MonthBudget, job.File
		}
	}
	return l
}

// Options configure a Budget. For Left alone, Limits and Spent are enough.
type Options struct {
	Limits Limits
	// Spent is what earlier runs spent in the present windows.
	Spent state.Spent
	// Record stores a day's spend durably.
	Record func(state.Spend) error
	// Backup, if set, stores it off this machine too. It is called less often.
	Backup func(state.Spend) error
	// Rate is the most requests a second over all keys.
	Rate float64
	// Quota is what the keys have left, where that is known.
	Quota func() (int64, bool)
	// HeldForFeeds is the part of a day's or month's budget that only feeds may spend.
	HeldForFeeds float64
	// Admit is called when a request finds nothing reserved, as the first does. Its error refuses the request.
	Admit func(context.Context) error
}

// Budget is what one run may spend.
type Budget struct {
	Options
	ledger

	// These are guarded by the ledger's mu. changed is closed, and replaced, when
	// a waiting source may have room again.
	sharing map[*Share]bool
	changed chan struct{}

	reserving  atomic.Bool
	background sync.WaitGroup
}

// New returns the budget of a run that starts at now.
func New(o Options, now time.Time) *Budget {
	return &Budget{
		Options: o, sharing: make(map[*Share]bool), changed: make(chan struct{}),
		ledger: ledger{
			record: o.Record, recording: make(chan struct{}, 1), spent: o.Spent, minute: now.UTC().Truncate(time.Minute),
			maxReservation: max(1, int64(o.Rate*reserveAhead.Seconds())),
			backup:         backup{store: o.Backup, maxLead: int64(o.Rate * backupAhead.Seconds()), runLimit: o.Limits.Run},
		},
	}
}

// Left is what the tightest limit leaves for feeds, before any request.
func (b *Budget) Left(now time.Time) int64 { return max(0, b.tightest(now, true).left) }

// Close returns the unused reservation, and says what the run spent.
func (b *Budget) Close() (requests int64, err error) {
	b.background.Wait()
	return b.run, b.settle()
}

func (b *Budget) wake() {
	close(b.changed)
	b.changed = make(chan struct{})
}

// allowance is one limit as it stands.
type allowance struct {
	name, job   string
	limit, left int64
	// renews is when there will be more; the zero time means with the next run.
	renews time.Time
}

// tightest returns the limit with the least left. A source that is no feed leaves
// the feeds' part of the rest of a day or month alone. Otherwise one huge list
// would spend on the first morning what an hourly feed needs all month.
func (b *Budget) tightest(now time.Time, feed bool) allowance {
	least := allowance{name: "run", limit: b.Limits.Run, left: b.Limits.Run - b.run}
	today := b.minute.Truncate(day)
	month := today.AddDate(0, 0, 1-today.Day())
	for _, w := range []struct {
		name, job    string
		limit, spent int64
		start, end   time.Time
	}{
		{"day", b.Limits.DayJob, b.Limits.Day, b.spent.Day, today, today.Add(day)},
		{"month", b.Limits.MonthJob, b.Limits.Month, b.spent.Month, month, month.AddDate(0, 1, 0)},
	} {
		a := allowance{name: w.name, job: w.job, limit: w.limit, left: w.limit - w.spent, renews: w.end}
		held := int64(float64(w.limit) * b.HeldForFeeds * float64(w.end.Sub(now)) / float64(w.end.Sub(w.start)))
		if !feed && a.left > 0 && held > 0 {
			a.left, a.name, a.renews = a.left-held, w.name+", less what is held for feeds,", now.Truncate(time.Hour).Add(time.Hour)
		}
		if w.limit > 0 && max(a.left, 0) <= max(least.left, 0) {
			least = a
		}
	}
	return least
}

func (a allowance) pause() *client.Pause {
	detail := fmt.Sprintf("the budget for the %s is spent (%s requests)", a.name, humanize.Comma(a.limit))
	if a.job != "" {
		detail += "; the job " + a.job + " sets it for the whole warehouse, so change it there and run that job"
		if _, err := os.Stat(a.job); err != nil {
			detail += "; if its file is gone, drop it by running a job that has one of its sources, or any job in its folder on its machine"
		}
	}
	return &client.Pause{Reason: Reason, RetryAt: a.renews, Detail: detail}
}
