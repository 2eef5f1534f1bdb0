package s3

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"sync"
	"time"

	"sorsa-etl/load/lock"
	"sorsa-etl/load/publish"
)

const (
	leaseKey = "lease.json"
	// leaseTerm is how long a lease must go unrenewed before it can be taken.
	leaseTerm = 30 * time.Second
	// leaseTrust is how long its holder relies on it. The rest of the term lets
	// requests in flight come to an end.
	leaseTrust = 20 * time.Second
	renewEvery = 5 * time.Second
	pollEvery  = time.Second
)

var errTaken = fmt.Errorf("%w: another worker took it; run again to continue", publish.ErrLeaseLost)

// claim is the content of the lease object.
type claim struct {
	Holder string `json:"holder"`
	Token  string `json:"token"`
	// Beat makes each renewal's ETag differ from the last.
	Beat     int64 `json:"beat"`
	Released bool  `json:"released,omitempty"`
}

type lease struct {
	store store
	log   *slog.Logger

	claim claim
	etag  string
	// renewed is when the last successful write was sent.
	renewed time.Time

	stop    context.CancelFunc
	keeping sync.WaitGroup
}

func (l *lease) acquire(ctx context.Context, wait time.Duration) error {
	var seen renewal
	announce := func(holder string) { l.log.Info("waiting for the bucket", "holder", holder) }
	return lock.Wait{Until: time.Now().Add(wait), Every: pollEvery, Announce: announce}.Retry(ctx, func() error { return l.try(ctx, &seen) })
}

func heldBy(other claim, left time.Duration) error {
	return &lock.HeldError{Holder: other.Holder, Until: time.Now().Add(left),
		Message: "the bucket is in use by " + other.Holder + "; run again later or raise --lock-wait"}
}

// try takes the lease if it is free or has expired.
func (l *lease) try(ctx context.Context, seen *renewal) error {
	other, attrs, err := l.read(ctx)
	if err != nil {
		return err
	}
	if left := leaseTerm - seen.age(attrs); left > 0 && !other.Released {
		return heldBy(other, left)
	}
	l.etag = attrs.etag
	if err := l.write(ctx); !errors.Is(err, errTaken) {
		return err
	}
	other, _, err = l.read(ctx)
	return cmp.Or(err, heldBy(other, leaseTerm))
}

// renewal is a version of the lease, and when it was first seen.
type renewal struct {
	etag string
	at   time.Time
}

// age is the time since the last renewal, as the store tells it or as watched
// from here. Neither compares the clocks of two machines.
func (s *renewal) age(attrs attributes) time.Duration {
	if s.at.IsZero() || s.etag != attrs.etag {
		*s = renewal{attrs.etag, time.Now()}
	}
	return max(attrs.age, time.Since(s.at))
}

func (l *lease) read(ctx context.Context) (claim, attributes, error) {
	data, attrs, err := getBytes(ctx, l.store, leaseKey)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return claim{}, attributes{}, err
	}
	if len(data) == 0 { // Absent, or left by checkConditions on a store that fails it.
		return claim{Released: true}, attrs, nil
	}
	var c claim
	if err := json.Unmarshal(data, &c); err != nil {
		return claim{}, attributes{}, fmt.Errorf("%s is damaged (%w); remove it while no worker runs", leaseKey, err)
	}
	return c, attrs, nil
}

// confirm asks the store whether the lease is still ours, and returns its ETag.
func (l *lease) confirm(ctx context.Context) (string, error) {
	c, attrs, err := l.read(ctx)
	if err == nil && c.Token != l.claim.Token {
		return "", errTaken
	}
	return attrs.etag, err
}

func (l *lease) write(ctx context.Context) error {
	err := l.swap(ctx)
	if !errors.Is(err, errConflict) {
		return err
	}
	// The conflict may be with a write of our own whose answer never came.
	etag, err := l.confirm(ctx)
	if err != nil {
		return err
	}
	l.etag = etag
	return l.swap(ctx)
}

func (l *lease) swap(ctx context.Context) error {
	l.claim.Beat++
	data, err := json.Marshal(l.claim)
	if err != nil {
		return err
	}
	sent := time.Now()
	etag, err := putBytes(ctx, l.store, leaseKey, l.etag, data)
	if err == nil {
		l.etag, l.renewed = etag, sent
	}
	return err
}

// release overwrites the lease, since not every store can delete conditionally.
func (l *lease) release(ctx context.Context) error {
	l.stop()
	l.keeping.Wait()
	l.claim.Released = true
	if err := l.writePromptly(ctx); !errors.Is(err, errTaken) {
		return err
	}
	return nil
}

// checkConditions finds a store that accepts conditions but ignores them, on
// which a lease would exclude nobody.
func (l *lease) checkConditions(ctx context.Context) error {
	for _, replaces := range []string{"", `"00000000000000000000000000000000"`} {
		w := newWrite(leaseKey, replaces, nil)
		w.probe = true
		_, err := l.store.put(ctx, w)
		if err == nil {
			return errors.New("the store ignores If-Match or If-None-Match; use one that supports conditional writes")
		}
		if !errors.Is(err, errConflict) {
			return err
		}
	}
	return nil
}

var errNotRenewed = fmt.Errorf("%w: it could not be renewed for %s; run again to continue", publish.ErrLeaseLost, leaseTrust)

// keep renews the lease in the background until it is released or lost.
func (l *lease) keep(alive context.Context, lose context.CancelCauseFunc) {
	ctx, stop := context.WithCancel(alive)
	l.stop = stop
	l.keeping.Go(func() {
		// A timer of its own, so that a request that hangs cannot delay the loss.
		expiry := time.AfterFunc(l.trustLeft(), func() { lose(errNotRenewed) })
		defer expiry.Stop()
		for ticks := time.Tick(renewEvery); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
			switch err := l.writePromptly(ctx); {
			case err == nil:
				expiry.Reset(l.trustLeft())
			case errors.Is(err, errTaken):
				lose(err)
			case ctx.Err() == nil:
				l.log.Warn("could not renew the lease on the bucket", "error", err)
			}
		}
	})
}

func (l *lease) writePromptly(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, renewEvery)
	defer cancel()
	return l.write(ctx)
}

func (l *lease) trustLeft() time.Duration { return leaseTrust - time.Since(l.renewed) }
