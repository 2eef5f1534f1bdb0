package pipeline

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"sorsa-etl/extract/client"
	"sorsa-etl/load"
	"sorsa-etl/pipeline/budget"
	"sorsa-etl/pipeline/origin"
)

// Status is how a run or a source ended.
type Status string

// The ways that a run can end.
const (
	Done        Status = "done"
	Partial     Status = "partial"
	Paused      Status = "paused"
	Interrupted Status = "interrupted"
	Invalid     Status = "invalid"
	KeyRefused  Status = "key_refused"
	Failed      Status = "failed"
)

// The reasons for a pause, besides the client's.
const (
	ReasonBudget    = budget.Reason
	ReasonTimeLimit = "time_limit"
	ReasonLocked    = "locked"
	ReasonUnsettled = "unsettled"
)

// ErrPartial means that a run finished, but some targets or lines failed.
var ErrPartial = errors.New("some targets or input lines failed; the rest is loaded")

// Interrupt is the cause with which a signal cancels a run's context.
type Interrupt struct{ Signal os.Signal }

func (i *Interrupt) Error() string { return "stopped by a signal: " + i.Signal.String() }

// UsageError is a mistake in the flags, the job or the input, found before
// anything was spent.
type UsageError struct{ Err error }

func (e *UsageError) Error() string { return e.Err.Error() }
func (e *UsageError) Unwrap() error { return e.Err }

// Usagef formats a UsageError.
func Usagef(format string, args ...any) error { return &UsageError{fmt.Errorf(format, args...)} }

// fatalError stops the whole run, not just one target.
type fatalError struct{ error }

func (e *fatalError) Unwrap() error { return e.error }

// StatusOf classifies the error that a command ended with.
func StatusOf(err error) Status {
	switch {
	case err == nil:
		return Done
	case is[*Interrupt](err):
		return Interrupted
	case errors.Is(err, client.ErrKeyRefused):
		return KeyRefused
	case pauseOf(err) != nil:
		return Paused
	case errors.Is(err, ErrPartial):
		return Partial
	case is[*UsageError](err), load.IsMistake(err), errors.Is(err, origin.ErrOtherKind):
		return Invalid
	default:
		return Failed
	}
}

// severity orders the ways that a run can end. A pause outranks failed targets,
// since running again is what both call for.
var severity = []Status{Done, Partial, Paused, Invalid, KeyRefused, Interrupted, Failed}

// worst returns the more severe error, or the first of two that are alike.
func worst(a, b error) error {
	if slices.Index(severity, StatusOf(b)) > slices.Index(severity, StatusOf(a)) {
		return b
	}
	return a
}

func pauseOf(err error) *client.Pause {
	if load.IsHeld(err) {
		return &client.Pause{Reason: ReasonLocked, Detail: err.Error()}
	}
	pause, _ := errors.AsType[*client.Pause](err)
	return pause
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
