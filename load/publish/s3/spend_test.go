package s3

import (
	"context"
	"maps"
	"testing"
	"testing/synctest"
	"time"

	"sorsa-etl/load/publish"
)

var spendDay = time.Date(2026, 10, 14, 0, 0, 0, 0, time.UTC)

func (w *worker) openSpend(want map[string]int64) *Spend {
	w.t.Helper()
	spend, err := w.OpenSpend(w.t.Context())
	must(w.t, err)
	if !maps.Equal(spend.Days, want) {
		w.t.Errorf("the bucket counts %v, want %v", spend.Days, want)
	}
	return spend
}

func TestSpendReachesTheNextWorkerWithoutAPush(t *testing.T) {
	onEachStore(t, func(t *testing.T, newStore func(*testing.T) store) {
		s := newStore(t)
		first := newWorker(t).run(s, "a").start(s)
		spend := first.openSpend(nil)
		must(t, spend.Record(spendDay.AddDate(0, -2, 0), 1))
		must(t, spend.Record(spendDay.AddDate(0, 0, -13), 2))
		must(t, spend.Record(spendDay, 50))
		must(t, spend.Record(spendDay, 30))
		first.wantBehind(false)
		first.stop()

		second := newWorker(t).start(s)
		must(t, second.openSpend(map[string]int64{"2026-10-01": 2, "2026-10-14": 30}).Record(spendDay, 70))
		wantError(t, spend.Record(spendDay, 31), publish.ErrLeaseLost)
		second.openSpend(map[string]int64{"2026-10-01": 2, "2026-10-14": 70})
	})
}

func TestSpendOutlastsLostAnswersButNotAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newMemory()
		w := newWorker(t).start(s)
		spend, mendedAt := w.openSpend(nil), time.Now().Add(5*time.Second)
		w.link.interceptPuts(func(ctx context.Context, wr write) (string, error) {
			etag, err := s.put(ctx, wr)
			if wr.key == spendKey && time.Now().Before(mendedAt) {
				return "", errCut
			}
			return etag, err
		})
		must(t, spend.Record(spendDay, 8))
		w.openSpend(map[string]int64{"2026-10-14": 8})

		mendedAt = time.Now().Add(time.Hour)
		wantError(t, spend.Record(spendDay, 9), errCut)
	})
}
