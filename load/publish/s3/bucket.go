// Package s3 keeps a copy of a warehouse's Parquet folder in an
// S3-compatible store, so that any worker can continue where another stopped.
//
// One worker writes at a time, under an expiring lease. Files go up in manifest
// order and each carries its own manifest entry, so an upload cut at any point
// leaves a bucket that can be restored as it stands. Every write is conditional,
// so a worker that outlives its lease cannot undo its successor's work.
package s3

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"regexp"
	"strings"
	"time"

	"sorsa-etl/load/publish"
)

var errNoLease = errors.New("the lease on the bucket is not held")

// Bucket is the mirror of one warehouse. Only Lost is safe for concurrent use.
type Bucket struct {
	location
	// store is nil until the bucket is connected.
	store store
	log   *slog.Logger

	// alive ends, with a cause that wraps publish.ErrLeaseLost, when the lease is lost.
	alive context.Context
	lose  context.CancelCauseFunc
	lease *lease
	// caughtUp is the folder found to be up to date under the present lease.
	caughtUp publish.Dir
}

// New returns the destination for s3://bucket/prefix, without connecting to it.
func New(url string, log *slog.Logger) (publish.Backup, error) {
	loc, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	return newBucket(loc, nil, log), nil
}

func newBucket(loc location, s store, log *slog.Logger) *Bucket {
	alive, lose := context.WithCancelCause(context.Background())
	return &Bucket{location: loc, store: s, log: log, alive: alive, lose: lose}
}

var _ publish.Backup = (*Bucket)(nil)

// Acquire connects, takes the lease, and renews it in the background until Release.
func (b *Bucket) Acquire(ctx context.Context, holder string, wait time.Duration) error {
	if err := context.Cause(b.alive); err != nil {
		return err
	}
	if b.store == nil {
		s, err := connect(ctx, b.location)
		if err != nil {
			return fmt.Errorf("open %s: %w", b, err)
		}
		b.store = s
	}
	l := &lease{store: b.store, log: b.log, claim: claim{Holder: holder, Token: rand.Text()}}
	if err := l.acquire(ctx, wait); err != nil {
		return fmt.Errorf("lock %s: %w", b, err)
	}
	l.keep(b.alive, b.lose)
	b.lease = l
	if err := l.checkConditions(ctx); err != nil {
		_ = b.Release(ctx) // If this fails too, the lease expires.
		return fmt.Errorf("lock %s: %w", b, err)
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
		return fmt.Errorf("unlock %s: %w", b, err)
	}
	return nil
}

// whileHeld reads the folder and the bucket, and runs work on them with a context
// that ends when the lease is lost.
func (b *Bucket) whileHeld(ctx context.Context, action string, dir publish.Dir, work func(context.Context, *folder, *survey) error) error {
	if b.lease == nil {
		return fmt.Errorf("%s %s: %w", action, b, errNoLease)
	}
	held, cancel := context.WithCancel(b.alive)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()

	cause := func() error { return cmp.Or(context.Cause(b.alive), ctx.Err()) }
	err := cause()
	if err == nil {
		err = b.withBoth(held, dir, work)
	}
	if err != nil {
		return fmt.Errorf("%s %s: %w", action, b, cmp.Or(cause(), err))
	}
	return nil
}

// Behind reports whether dir must be restored before it is used: because
// it is empty and the bucket is not, because another worker has written to the
// bucket since, or because a restore was interrupted. A folder that is merely
// ahead is not behind. One with rows of another warehouse is an error.
func (b *Bucket) Behind(ctx context.Context, dir publish.Dir) (behind bool, err error) {
	err = b.whileHeld(ctx, "compare with", dir, func(_ context.Context, local *folder, remote *survey) error {
		behind, b.caughtUp = isBehind(local, remote), ""
		if !behind {
			b.caughtUp = dir
		}
		return nil
	})
	return behind, err
}

// withBoth reads both sides, and runs work if they belong together.
func (b *Bucket) withBoth(ctx context.Context, dir publish.Dir, work func(context.Context, *folder, *survey) error) error {
	local, err := readFolder(dir)
	if err != nil {
		return err
	}
	remote, err := takeSurvey(ctx, b.store)
	if err != nil {
		return err
	}
	if unrelated(local, remote) && !local.blank() {
		return fmt.Errorf("%w than %s; choose another prefix, or an empty --warehouse to continue the bucket's", publish.ErrOtherWarehouse, dir)
	}
	if err := remote.checkForeign(local.manifest); err != nil {
		return err
	}
	return work(ctx, local, remote)
}

func unrelated(local *folder, remote *survey) bool {
	return !remote.empty() && remote.manifest().Warehouse != local.manifest.Warehouse
}

func isBehind(local *folder, remote *survey) bool {
	if local.IsRestoring() || unrelated(local, remote) {
		return true
	}
	for path, version := range remote.versions() {
		if !local.note.knows(path, version) {
			return true
		}
	}
	return false
}

var bucketName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

// location is a bucket and a key prefix, which is empty or ends in a slash.
type location struct{ bucket, prefix string }

func (l location) String() string {
	return strings.TrimSuffix("s3://"+l.bucket+"/"+l.prefix, "/")
}

// CheckURL reports whether New would accept url, without a connection.
func CheckURL(url string) error {
	_, err := parseURL(url)
	return err
}

// parseURL never echoes a bad URL, because it may hold credentials.
func parseURL(url string) (location, error) {
	rest, ok := strings.CutPrefix(url, "s3://")
	bucket, prefix, _ := strings.Cut(rest, "/")
	if !ok || !bucketName.MatchString(bucket) || strings.ContainsAny(prefix, "?#") {
		return location{}, fmt.Errorf("%w: write s3://bucket/prefix, and give the server and keys in AWS_ENDPOINT_URL and the other AWS variables", publish.ErrBadURL)
	}
	prefix = strings.TrimRight(prefix, "/")
	if prefix == "" {
		return location{bucket: bucket}, nil
	}
	if prefix == "." || !fs.ValidPath(prefix) {
		return location{}, fmt.Errorf(`%w: remove "//", "." and ".." from the prefix`, publish.ErrBadURL)
	}
	return location{bucket: bucket, prefix: prefix + "/"}, nil
}
