package mirror

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"sync"
	"time"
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

var errTaken = fmt.Errorf("%w: another worker took it; run again to continue", ErrLeaseLost)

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
	token string

	claim claim
	etag  string
	// renewed is when the last successful write was sent.
	renewed time.Time

	stop    context.CancelFunc
	keeping sync.WaitGroup
}

func newLease(s store, holder string, log *slog.Logger) *lease {
	token := rand.Text()
	return &lease{store: s, log: log, token: token, claim: claim{Holder: holder, Token: token}}
}

func (l *lease) acquire(ctx context.Context, wait time.Duration) error {
	deadline := time.Now().Add(wait)
	var seen sighting
	for first := true; ; first = false {
		err := l.try(ctx, &seen)
		held, ok := errors.AsType[*HeldError](err)
		if !ok || !time.Now().Before(deadline) {
			return err
		}
		if first {
			l.log.Info("waiting for the bucket", "holder", held.Holder)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(pollEvery, time.Until(deadline))):
		}
	}
}

// try takes the lease if it is free or has expired.
func (l *lease) try(ctx context.Context, seen *sighting) error {
	other, attrs, err := l.read(ctx)
	if err != nil {
		return err
	}
	if left := leaseTerm - seen.age(attrs); left > 0 && !other.Released {
		return &HeldError{Holder: other.Holder, Until: time.Now().Add(left)}
	}
	l.etag = attrs.etag
	if err := l.write(ctx); !errors.Is(err, errTaken) {
		return err
	}
	if other, _, err = l.read(ctx); err != nil {
		return err
	}
	return &HeldError{Holder: other.Holder, Until: time.Now().Add(leaseTerm)}
}

// sighting is when a renewal was first seen.
type sighting struct {
	etag string
	at   time.Time
}

// age is the time since the last renewal, as the store tells it or as watched
// from here. Neither compares the clocks of two machines.
func (s *sighting) age(attrs attributes) time.Duration {
	if s.at.IsZero() || s.etag != attrs.etag {
		*s = sighting{attrs.etag, time.Now()}
	}
	return max(attrs.age, time.Since(s.at))
}

func (l *lease) read(ctx context.Context) (claim, attributes, error) {
	data, attrs, err := getBytes(ctx, l.store, leaseKey)
	if errors.Is(err, fs.ErrNotExist) {
		return claim{Released: true}, attributes{}, nil
	}
	if err != nil {
		return claim{}, attributes{}, err
	}
	if len(data) == 0 { // Left by checkConditions on a store that fails it.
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
	if err == nil && c.Token != l.token {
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
	ctx, cancel := context.WithTimeout(ctx, renewEvery)
	defer cancel()
	l.claim.Released = true
	if err := l.write(ctx); !errors.Is(err, errTaken) {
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
