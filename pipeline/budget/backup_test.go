package budget

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"sorsa-etl/load/state"
)

// slowStore is a backup that takes a second over each write.
type slowStore struct {
	mu     sync.Mutex
	days   map[time.Time]int64
	writes int
}

func (s *slowStore) record(spend state.Spend) error {
	time.Sleep(time.Second)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.days[spend.Day] = spend.Requests
	s.writes++
	return nil
}

func (s *slowStore) total() (requests int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, n := range s.days {
		requests += n
	}
	return requests
}

const testRate = 20

func withBackup(backup func(state.Spend) error) *Budget {
	return New(Options{
		Limits: Limits{Run: 1e6}, Rate: testRate, Backup: backup, Record: func(state.Spend) error { return nil },
		Quota: func() (int64, bool) { return 0, false }, Admit: func(context.Context) error { return nil },
	}, time.Now())
}

func TestABackupStaysAheadWithoutHoldingUpTheRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// The run goes on into the next day.
		time.Sleep(day - 150*time.Second)
		const requests = 300 * testRate
		store := &slowStore{days: make(map[time.Time]int64)}
		budget, began := withBackup(store.record), time.Now()
		share := budget.NewShare(true)
		for share.Spent() < requests {
			if err := share.Wait(t.Context()); err != nil {
				t.Fatal(err)
			}
			if taken, _ := share.Take(); taken {
				time.Sleep(time.Second / testRate)
			}
			// The lead is what a kill would forfeit.
			if spent, counted := share.Spent(), store.total(); counted < spent || counted > spent+min(spent+80, 12*testRate) {
				t.Fatalf("the backup counts %d after %d requests", counted, spent)
			}
		}
		took := time.Since(began)
		t.Logf("300 s of requests took %s, with %d writes", took, store.writes)
		if took > 310*time.Second || store.writes > 45 {
			t.Error("that is too slow, or too many")
		}
		if _, err := budget.Close(); err != nil || store.total() != requests {
			t.Errorf("the backup ends at %d, with the error %v", store.total(), err)
		}
	})
}

func TestNoRequestGoesWithoutItsBackup(t *testing.T) {
	down := errors.New("down")
	share := withBackup(func(state.Spend) error { return down }).NewShare(true)
	err := share.Wait(t.Context())
	if taken, _ := share.Take(); taken || !errors.Is(err, down) {
		t.Errorf("taken is %v, after the error %v", taken, err)
	}
}
