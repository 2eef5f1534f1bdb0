package s3

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"sorsa-etl/load/lock"
	"sorsa-etl/load/publish"
)

func isLost(b *Bucket) bool {
	select {
	case <-b.Lost():
		return true
	default:
		return false
	}
}

func wantHeld(t *testing.T, err error, holder string) *lock.HeldError {
	t.Helper()
	held, ok := errors.AsType[*lock.HeldError](err)
	if !ok || held.Holder != holder {
		t.Fatalf("got %v, want it held by %s", err, holder)
	}
	return held
}

func hang(ctx context.Context, _ write) (string, error) {
	<-ctx.Done()
	return "", ctx.Err()
}

func TestOneContenderWins(t *testing.T) {
	onEachStore(t, func(t *testing.T, newStore func(*testing.T) store) {
		s := newStore(t)
		for range 3 { // First for an absent lease, then for a released one.
			buckets, errs := make([]*Bucket, 6), make([]error, 6)
			var wg sync.WaitGroup
			for i := range buckets {
				buckets[i] = newBucket(testLocation, s, quiet)
				wg.Go(func() { errs[i] = buckets[i].Acquire(t.Context(), "rival", 0) })
			}
			wg.Wait()
			winners := 0
			for i, err := range errs {
				if err == nil {
					winners++
				} else {
					_ = wantHeld(t, err, "rival")
				}
				must(t, buckets[i].Release(t.Context()))
			}
			if winners != 1 {
				t.Fatalf("%d winners", winners)
			}
		}
	})
}

func TestLivingHolderKeepsTheLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newMemory()
		w, next := newWorker(t).start(s), newBucket(testLocation, s, quiet)
		held := wantHeld(t, next.Acquire(t.Context(), "next", 10*time.Minute), "worker")
		if left := time.Until(held.Until); left < leaseTerm-renewEvery || left > leaseTerm {
			t.Errorf("held for another %s", left)
		}
		w.stop()
		must(t, next.Acquire(t.Context(), "next", 0))
		must(t, next.Release(t.Context()))
		if isLost(w.Bucket) {
			t.Error("a released lease counts as lost")
		}
	})
}

func TestSilentHolderGivesUpBeforeTheLeaseIsTaken(t *testing.T) {
	for _, noClock := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			s, start := newMemory(), time.Now()
			s.noClock = noClock
			w, next := newWorker(t).start(s), newBucket(testLocation, s, quiet)
			w.collect(all...)
			w.link.interceptPuts(hang)
			var pushing sync.WaitGroup
			pushing.Go(func() {
				if err := w.push(); !errors.Is(err, publish.ErrLeaseLost) || time.Since(start) != leaseTrust {
					t.Errorf("push ended after %s with %v", time.Since(start), err)
				}
			})
			must(t, next.Acquire(t.Context(), "next", time.Minute))
			if took := time.Since(start); took != leaseTerm || !isLost(w.Bucket) {
				t.Errorf("taken after %s; lost = %v", took, isLost(w.Bucket))
			}
			pushing.Wait()
			w.stop()
			_ = wantHeld(t, newBucket(testLocation, s, quiet).Acquire(t.Context(), "third", 0), "next")
			must(t, next.Release(t.Context()))
		})
	}
}

func TestTakenLeaseIsNoticedAtTheNextRenewal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, start := newMemory(), time.Now()
		w := newWorker(t).start(s)
		w.collect("a")
		seize(t, s)
		<-w.Lost()
		if took := time.Since(start); took != renewEvery {
			t.Errorf("noticed after %s", took)
		}
		wantError(t, w.push(), publish.ErrLeaseLost)
		wantSet(t, "uploads", w.link.puts)
	})
}

func TestLeaseSurvivesLostAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newMemory()
		w := newWorker(t).start(s)
		var writes atomic.Int64
		w.link.interceptPuts(func(ctx context.Context, wr write) (string, error) {
			etag, err := s.put(ctx, wr)
			if err == nil && writes.Add(1)%2 == 1 {
				return "", errCut
			}
			return etag, err
		})
		time.Sleep(10 * leaseTerm)
		if isLost(w.Bucket) {
			t.Error("the lease was lost")
		}
	})
}

func TestWaitingCanBeCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newMemory()
		newWorker(t).start(s)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		wantError(t, newBucket(testLocation, s, quiet).Acquire(ctx, "next", time.Hour), context.DeadlineExceeded)
	})
}

func TestStoreWithoutConditionsIsRefused(t *testing.T) {
	s := newMemory()
	s.lax = true
	b := newBucket(testLocation, s, quiet)
	wantMessage(t, b.Acquire(t.Context(), "worker", 0), "conditional writes")
	wantError(t, b.Push(t.Context(), publish.Dir(t.TempDir())), errNoLease)
}
