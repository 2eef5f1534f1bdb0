package integration

import (
	"sync/atomic"
	"testing"

	"sorsa-etl/internal/sandbox"
	"sorsa-etl/test/binary"
)

func TestBudgetsHoldForWorkersThatAreKilledBeforeTheyPublish(t *testing.T) {
	begin(t)
	const budget, killedAfter = 30, 4
	for _, flag := range []string{"--budget-day", "--budget-month"} {
		t.Run(flag, func(t *testing.T) {
			var asked atomic.Int64
			due := make(chan struct{}, 1)
			f := newFleet(t, func(r sandbox.Request) {
				if r.Endpoint != "/key-usage-info" && asked.Add(1) == killedAfter {
					due <- struct{}{}
				}
			})
			for f.api.Stats().Billed <= budget {
				asked.Store(0)
				process := f.worker(f.afterTheLease()).Start(f.args(flag, "30", "--rate", "20")...)
				select {
				case <-due:
					process.Kill()
				case <-process.Done():
				}
				if result := process.Wait(); result.Code != binary.Killed {
					if s := summaryOf(t, result); s.Reason != "budget" {
						t.Fatalf("want a pause for the budget, got %s", result)
					}
					break
				}
			}
			if billed := f.api.Stats().Billed; billed > budget || billed < killedAfter {
				t.Errorf("the workers spent %d of %d", billed, budget)
			}
		})
	}
}

func TestARunThatEndsLeavesItsExactSpendInTheBucket(t *testing.T) {
	begin(t)
	f := newFleet(t, nil)
	f.finish(f.worker(f.minio.Endpoint))
	f.finish(f.worker(f.minio.Endpoint))
	recorded := ids(t, "SELECT sum(requests)::BIGINT AS id FROM "+parquetTable(f.checkBucket(), "etl.spend"))
	if billed := f.api.Stats().Billed; recorded[0] != int64(billed) {
		t.Errorf("%d requests are recorded, and %d were billed", recorded[0], billed)
	}
}
