// Package lock takes a warehouse's lock file, and waits for whoever holds that
// file, the DuckDB file or a destination.
package lock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// HeldError means that another process has what a run needs.
type HeldError struct {
	Holder, Message string
	// Until is when a lease expires unless it is renewed, by the local clock.
	Until time.Time
}

func (e *HeldError) Error() string { return e.Message }

// HeldBy returns the error for a warehouse that another process has.
func HeldBy(holder string) error {
	return &HeldError{Holder: holder, Message: "the warehouse is held by " + holder}
}

// Wait is how a run waits for another holder.
type Wait struct {
	Until time.Time
	Every time.Duration
	// Announce is told who the holder is, if there is a wait.
	Announce func(holder string)
}

// Retry repeats try while it returns a *HeldError, until the wait is over.
func (w Wait) Retry(ctx context.Context, try func() error) error {
	for first := true; ; first = false {
		err := try()
		held, isHeld := errors.AsType[*HeldError](err)
		if !isHeld || !time.Now().Before(w.Until) {
			return err
		}
		if first {
			w.Announce(held.Holder)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(min(w.Every, time.Until(w.Until))):
		}
	}
}

// File locks a file, and writes the holder's name into it. The kernel drops the
// lock when its process dies, so a killed run leaves nothing stuck.
func File(ctx context.Context, path, holder string, wait Wait) (unlock func() error, err error) {
	file := flock.New(path, flock.SetPermissions(0o666))
	err = wait.Retry(ctx, func() error {
		if locked, err := file.TryLock(); locked || err != nil {
			return err
		}
		other, _ := os.ReadFile(path)
		return HeldBy(cmp.Or(strings.TrimSpace(string(other)), "another sorsa-etl process"))
	})
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(path, []byte(holder+"\n"), 0o666); err != nil {
		return nil, errors.Join(fmt.Errorf("write to the warehouse folder: %w", err), file.Unlock())
	}
	return file.Unlock, nil
}
