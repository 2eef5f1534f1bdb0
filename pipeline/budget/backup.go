package budget

import (
	"time"

	"sorsa-etl/load/state"
)

// backupAhead is the most of the full rate that a backup runs ahead of the ledger.
// Some stores take only one write a second to an object.
const backupAhead = 10 * time.Second

// backup keeps a count off this machine at or above the ledger's. The ledger
// reserves in the background, so a request seldom waits for it.
type backup struct {
	// store is nil if there is no such place.
	store             func(state.Spend) error
	maxLead, runLimit int64
	stored            state.Spend
}

// cover sees to it that the count is at least spend, of which inRun requests are
// this run's. The lead grows with those, so that an early kill forfeits little.
func (b *backup) cover(spend state.Spend, inRun int64) error {
	if spend.Day.Equal(b.stored.Day) && spend.Requests <= b.stored.Requests {
		return nil
	}
	spend.Requests += max(0, min(inRun, b.maxLead, b.runLimit-inRun))
	return b.settle(spend)
}

// settle makes the count exactly spend.
func (b *backup) settle(spend state.Spend) error {
	if b.store == nil || spend.Day.Equal(b.stored.Day) && spend.Requests == b.stored.Requests {
		return nil
	}
	// After a failure the store may hold either count.
	b.stored = state.Spend{}
	if err := b.store(spend); err != nil {
		return err
	}
	b.stored = spend
	return nil
}
