package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// HeldError means that another process has the warehouse.
type HeldError struct{ Holder string }

func (e *HeldError) Error() string { return "the warehouse is held by " + e.Holder }

// Lock is the right to write a warehouse. The kernel drops it when its process
// dies, so a killed run leaves nothing stuck.
type Lock struct {
	Folder  Folder
	file    *flock.Flock
	waiting waiting
	// damage is why the DuckDB file could not be read in full, once that is known.
	damage error
}

// waiting is the patience that a run has for other holders.
type waiting struct {
	until time.Time
	// announce is told who the holder is, if there is a wait.
	announce func(holder string)
}

// Acquire locks a warehouse, making its folder if need be. The wait also covers
// opening the DuckDB file, which any other program may hold.
func Acquire(ctx context.Context, folder Folder, holder string, wait time.Duration, announce func(holder string)) (*Lock, error) {
	if err := os.MkdirAll(string(folder), 0o777); err != nil {
		return nil, fmt.Errorf("make the warehouse folder: %w", err)
	}
	path := folder.path(".lock")
	l := &Lock{Folder: folder, file: flock.New(path, flock.SetPermissions(0o666)), waiting: waiting{time.Now().Add(wait), announce}}
	err := l.waiting.retry(ctx, func() error {
		if locked, err := l.file.TryLock(); locked || err != nil {
			return err
		}
		other, _ := os.ReadFile(path)
		return &HeldError{cmp.Or(strings.TrimSpace(string(other)), "another sorsa-etl process")}
	})
	if err != nil {
		return nil, err
	}
	// What a later version has staged is not for this one to finish or discard.
	if _, err := folder.published(); errors.Is(err, ErrNewerFormat) {
		return nil, errors.Join(err, l.file.Unlock())
	}
	if err := l.moveIn(holder); err != nil {
		return nil, errors.Join(fmt.Errorf("write to the warehouse folder: %w", err), l.file.Unlock())
	}
	return l, nil
}

// moveIn signs the lock, and clears away what a killed holder left.
func (l *Lock) moveIn(holder string) error {
	if err := os.RemoveAll(l.Folder.temp()); err != nil {
		return err
	}
	if err := cmp.Or(os.WriteFile(l.file.Path(), []byte(holder+"\n"), 0o666), l.Folder.mustBeWritable()); err != nil {
		return err
	}
	return os.Mkdir(l.Folder.temp(), 0o777)
}

// Release gives the warehouse up.
func (l *Lock) Release() error { return errors.Join(os.RemoveAll(l.Folder.temp()), l.file.Unlock()) }

// MarkOutdated records that parquet/ is about to be replaced, so that the
// DuckDB file is rebuilt before it is next used.
func (l *Lock) MarkOutdated() error { return os.WriteFile(l.Folder.outdated(), nil, 0o666) }

func (w waiting) retry(ctx context.Context, try func() error) error {
	for first := true; ; first = false {
		err := try()
		held, isHeld := errors.AsType[*HeldError](err)
		if !isHeld || !time.Now().Before(w.until) {
			return err
		}
		if first && w.announce != nil {
			w.announce(held.Holder)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

var duckDBHolder = regexp.MustCompile(`Conflicting lock is held in (.*?\(PID \d+\))`)

// attachFile attaches a database file that another program may have open.
func (e *engine) attachFile(path, name string, options ...string) error {
	err := e.attach(path, name, options...)
	if err == nil || !strings.Contains(err.Error(), "Could not set lock") {
		return err
	}
	holder := "another program"
	if match := duckDBHolder.FindStringSubmatch(err.Error()); match != nil {
		holder = match[1]
	}
	return &HeldError{holder + ", which has sorsa.duckdb open; dashboards should use views.duckdb"}
}
