package client

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	// suspectCalls is how many different calls must fail, with no answer between, to suggest an outage.
	suspectCalls = 5
	// maxTrials is how many trials must then fail to settle it.
	maxTrials = 8
	// trialTime settles it sooner when each trial is slow to fail.
	trialTime = 2 * time.Minute
	// outageCalls is how many different calls must fail for an outage while the usage endpoint answers.
	outageCalls = 20
)

// health keeps an outage from being paid for once for each target. While one is suspected,
// attempts are sent one at a time, as trials, until one is answered or too many have failed.
// Then the API is down, unless the usage endpoint answers and only a few calls are failing.
//
// Only a call's first failure is counted, so one bad target's retries cannot look like an outage.
type health struct {
	turn    chan struct{} // held by the one call that is next
	changed chan struct{} // wakes that call

	mu         sync.Mutex
	failing    int // calls that began to fail since the last answer
	answeredAt time.Time
	suspectAt  time.Time
	trials     int
	trialOut   bool
	usageUp    bool // the usage endpoint has answered during the trials
	fewTargets bool // the trials have ended, and only a few targets are at fault
	nextTrial  time.Time
	delays     *backoff.ExponentialBackOff
	down       *Pause
}

func newHealth() *health {
	return &health{
		turn:    make(chan struct{}, 1),
		changed: make(chan struct{}, 1),
		delays:  newBackoff(250*time.Millisecond, 3*time.Second),
	}
}

// pass waits until an attempt may go out, calls acquire, and reports whether the attempt is a
// trial. Calls queue here and not in acquire, so that an outage stops those already waiting.
func (h *health) pass(ctx context.Context, acquire func() error) (trial bool, err error) {
	select {
	case h.turn <- struct{}{}:
		defer func() { <-h.turn }()
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
	if err := h.await(ctx); err != nil {
		return false, err
	}
	if err := acquire(); err != nil {
		return false, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	trial = h.failing >= suspectCalls
	h.trialOut = h.trialOut || trial
	return trial, nil
}

func (h *health) await(ctx context.Context) error {
	for {
		wait, err := h.delay()
		if err != nil || wait <= 0 {
			return err
		}
		select {
		case <-time.After(wait):
		case <-h.changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (h *health) delay() (time.Duration, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.down != nil:
		return 0, h.down
	case h.failing < suspectCalls:
		return 0, nil
	case h.trialOut:
		return requestTimeout, nil
	default:
		return time.Until(h.nextTrial), nil
	}
}

// result is an attempt with what decides its weight as a sign of an outage.
type result struct {
	attempt
	trial         bool
	first         bool // its call had not failed before
	expected      bool // a failure is no sign at all
	usageAnswered bool
}

func (h *health) record(r result) {
	h.mu.Lock()
	defer h.mu.Unlock()
	defer h.wake()
	if r.trial {
		h.trialOut = false
	}
	if r.outcome == final && !errors.Is(r.err, ErrAborted) {
		h.failing, h.answeredAt, h.fewTargets = 0, time.Now(), false
	}
	if r.outcome != failed || r.expected {
		return
	}
	suspected := h.failing >= suspectCalls
	if r.first {
		h.failing++
	}
	switch {
	case suspected && r.trial:
		h.failTrial(r)
	case !suspected && h.failing == suspectCalls:
		h.suspectAt, h.trials, h.usageUp = time.Now(), 0, false
		h.delays.Reset()
	}
}

func (h *health) failTrial(r result) {
	h.trials++
	h.usageUp = h.usageUp || r.usageAnswered
	settled := h.trials >= maxTrials || h.trials > 1 && time.Since(h.suspectAt) > trialTime
	h.fewTargets = settled && h.usageUp && h.failing < outageCalls
	switch {
	case !settled:
		h.nextTrial = time.Now().Add(h.delays.NextBackOff() - r.took)
	case !h.fewTargets:
		h.down = apiDown(r.attempt)
	}
}

// needsUsage reports whether the usage endpoint's answer could change how the trials end.
func (h *health) needsUsage() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return !h.usageUp && h.failing >= suspectCalls && h.failing < outageCalls
}

// blamesTargets reports whether the trials have shown that the failing calls need not be tried further.
func (h *health) blamesTargets() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.fewTargets
}

func (h *health) isDown() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.down != nil
}

// declareDown stops every call from now on, and returns the reason.
func (h *health) declareDown(a attempt) *Pause {
	h.mu.Lock()
	defer h.mu.Unlock()
	defer h.wake()
	h.down = apiDown(a)
	return h.down
}

func (h *health) answeredSince(t time.Time) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.answeredAt.After(t)
}

func (h *health) wake() {
	select {
	case h.changed <- struct{}{}:
	default:
	}
}

func apiDown(last attempt) *Pause {
	pause := &Pause{Reason: ReasonAPIDown, Detail: "the API seems to be down: " + last.err.Error()}
	if last.wait > 0 {
		pause.RetryAt = time.Now().Add(last.wait)
	}
	return pause
}
