// Package mirror keeps a copy of a warehouse's Parquet folder in an
// S3-compatible store, so that any worker can continue where another stopped.
//
// One worker writes at a time, under an expiring lease. Files go up in manifest
// order and each carries its own manifest entry, so an upload cut at any point
// leaves a bucket that can be restored as it stands. Every write is conditional,
// so a worker that outlives its lease cannot undo its successor's work.
package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"
)

// transfers is how many objects are in flight at once.
const transfers = 4

var (
	// ErrBadURL means that a URL is not of the form s3://bucket/prefix.
	ErrBadURL = errors.New("bad bucket URL")
	// ErrLeaseLost means that another worker may be writing to the bucket.
	ErrLeaseLost = errors.New("lost the lease on the bucket")
	// ErrOtherWarehouse means that the folder and the bucket are unrelated.
	ErrOtherWarehouse = errors.New("the bucket holds another warehouse")

	errNoLease = errors.New("the lease on the bucket is not held")
)

// HeldError reports that another worker holds the lease.
type HeldError struct {
	Holder string
	// Until is when the lease expires unless it is renewed, by the local clock.
	Until time.Time
}

func (e *HeldError) Error() string {
	return fmt.Sprintf("the bucket is in use by %s; run again later or raise --lock-wait", e.Holder)
}

// Bucket is the mirror of one warehouse. Only Lost is safe for concurrent use.
type Bucket struct {
	url   string
	store store
	log   *slog.Logger

	// alive ends, with a cause that wraps ErrLeaseLost, when the lease is lost.
	alive context.Context
	lose  context.CancelCauseFunc
	lease *lease
	// caughtUp is the folder found to be up to date under the present lease.
	caughtUp string
}

// Open connects to s3://bucket/prefix, with the standard AWS variables and
// files, and checks that it can be listed.
func Open(ctx context.Context, url string, log *slog.Logger) (*Bucket, error) {
	loc, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	s, err := openS3(ctx, loc)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", loc, err)
	}
	return newBucket(loc.String(), s, log), nil
}

func newBucket(url string, s store, log *slog.Logger) *Bucket {
	alive, lose := context.WithCancelCause(context.Background())
	return &Bucket{url: url, store: s, log: log, alive: alive, lose: lose}
}

// Acquire takes the lease and renews it in the background until Release. It
// waits up to wait for another holder, and then returns a *HeldError.
func (b *Bucket) Acquire(ctx context.Context, holder string, wait time.Duration) error {
	if err := context.Cause(b.alive); err != nil {
		return err
	}
	l := newLease(b.store, holder, b.log)
	if err := l.acquire(ctx, wait); err != nil {
		return fmt.Errorf("lock %s: %w", b.url, err)
	}
	l.keep(b.alive, b.lose)
	b.lease = l
	if err := l.checkConditions(ctx); err != nil {
		_ = b.Release(ctx) // If this fails too, the lease expires.
		return fmt.Errorf("lock %s: %w", b.url, err)
	}
	return nil
}

// Lost is closed when the lease was taken or could not be renewed in time. No
// upload starts or goes on after that.
func (b *Bucket) Lost() <-chan struct{} { return b.alive.Done() }

// Release frees the lease, if this worker still has it.
func (b *Bucket) Release(ctx context.Context) error {
	l := b.lease
	if l == nil {
		return nil
	}
	b.lease, b.caughtUp = nil, ""
	if err := l.release(ctx); err != nil {
		return fmt.Errorf("unlock %s: %w", b.url, err)
	}
	return nil
}

// whileHeld runs fn with a context that ends when the lease is lost.
func (b *Bucket) whileHeld(ctx context.Context, action string, fn func(context.Context) error) error {
	if b.lease == nil {
		return fmt.Errorf("%s %s: %w", action, b.url, errNoLease)
	}
	held, cancel := context.WithCancel(b.alive)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()

	cause := func() error { return cmp.Or(context.Cause(b.alive), ctx.Err()) }
	err := cause()
	if err == nil {
		err = fn(held)
	}
	if err != nil {
		return fmt.Errorf("%s %s: %w", action, b.url, cmp.Or(cause(), err))
	}
	return nil
}
