// Package publish copies the tables out of DuckDB: to parquet/ with its manifest,
// to views.duckdb, and from parquet/ to each destination.
package publish

import (
	"context"
	"errors"
	"time"
)

// Destination keeps a copy of what parquet/ holds. It stores how far it has come
// together with its rows, so it catches up by itself after any failure.
type Destination interface {
	// Acquire connects, and takes the right to write until Release. It waits for
	// another holder, and then returns a *lock.HeldError.
	Acquire(ctx context.Context, holder string, wait time.Duration) error
	// Lost is closed if that right is lost. It may be nil.
	Lost() <-chan struct{}
	// Push brings the copy up to date. The folder does not change meanwhile.
	Push(ctx context.Context, dir Dir) error
	Release(ctx context.Context) error
}

// Backup is a destination from which another worker can continue.
type Backup interface {
	Destination
	// Behind reports whether the folder must be restored before it is used.
	Behind(ctx context.Context, dir Dir) (bool, error)
	Restore(ctx context.Context, dir Dir) error
}

var (
	// ErrBadURL means that a destination's URL has the wrong form.
	ErrBadURL = errors.New("bad bucket URL")
	// ErrLeaseLost means that another worker may be writing to the destination.
	ErrLeaseLost = errors.New("lost the lease on the bucket")
	// ErrOtherWarehouse means that the folder and the destination are unrelated.
	ErrOtherWarehouse = errors.New("the bucket holds another warehouse")
)
