// Package limit paces requests for a set of API keys.
//
// It starts from a configured rate, follows the rate headers of a server that sends them, backs
// off on 429, finds a limit on requests in flight, and shares each key's rate with other processes
// through a [Scheduler]. It never sees a key itself, only an opaque id.
package limit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"
)

// maxRate is beyond any real limit, and keeps the arithmetic on rates in range.
const maxRate = 1e7

// Options configure a Pool.
type Options struct {
	IDs       []string     // one for each key; safe in a file name, and the same in every process
	Rate      float64      // the most requests a second for each key; positive
	Scheduler Scheduler    // nil paces within this process only
	Notify    func(string) // notified once if the Scheduler fails; required with a Scheduler
}

// Pool hands out permits to send, first come first served, on whichever key has room.
type Pool struct {
	turn    chan struct{} // held by the one caller that is next; it guards booker and nextKey
	changed chan struct{} // wakes that caller
	booker  *booker
	nextKey int

	mu   sync.Mutex
	keys []*key
	// A server may limit the requests in flight for each key, or for all of them together.
	inFlight inFlight
}

// Permit allows one request, to be sent at once and then reported with [Pool.Done].
type Permit struct {
	Key       int // index into Options.IDs
	seq       int64
	at        time.Time
	forOneKey bool
	// How many were in flight with it, itself included.
	keyLevel, poolLevel int64
}

// New returns a Pool, which owns the Scheduler from then on.
func New(o Options) *Pool {
	p := &Pool{turn: make(chan struct{}, 1), changed: make(chan struct{}, 1)}
	p.booker = &booker{scheduler: o.Scheduler, ids: o.IDs, notify: o.Notify, bookings: make([]booking, len(o.IDs))}
	for range o.IDs {
		p.keys = append(p.keys, newKey(min(o.Rate, maxRate)))
	}
	return p
}

// Close releases the Scheduler.
func (p *Pool) Close() error { return p.booker.close() }

// Acquire waits until some key has room, and then calls admit. If admit fails, its error is
// returned and the room goes to the next caller. The other errors are [ErrNoKeys], a
// [*BlockedError] and the cause of ctx.
func (p *Pool) Acquire(ctx context.Context, admit func() error) (Permit, error) {
	return p.acquire(ctx, anyKey, admit)
}

// AcquireKey is Acquire for a request about one key, such as for its usage.
func (p *Pool) AcquireKey(ctx context.Context, index int) (Permit, error) {
	return p.acquire(ctx, index, func() error { return nil })
}

// Done reports how a permitted request ended.
func (p *Pool) Done(permit Permit, answer Answer) {
	p.update(func() {
		now := time.Now()
		p.keys[permit.Key].observe(now, permit, answer)
		p.inFlight.done(now, permit.poolLevel, answer)
	})
}

// Drop takes a key out of use for good.
func (p *Pool) Drop(index int) {
	p.update(func() { p.keys[index].dropped = true })
}

// Rate returns the requests a second that the keys in use can sustain together.
func (p *Pool) Rate() float64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	now, total := time.Now(), 0.0
	for _, k := range p.keys {
		if !k.dropped && k.blocked().Until.Sub(now) <= LongWait {
			total += k.rate(now)
		}
	}
	return total
}

func (p *Pool) update(change func()) {
	p.mu.Lock()
	change()
	p.mu.Unlock()
	select {
	case p.changed <- struct{}{}:
	default:
	}
}

const anyKey = -1

// acquire queues its callers, and works out a wait only for the first. No caller reserves a time
// ahead, so a 429 or a header takes effect on the very next request.
func (p *Pool) acquire(ctx context.Context, want int, admit func() error) (Permit, error) {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return Permit{}, context.Cause(ctx)
	}
	index, err := p.await(ctx, want)
	if err != nil {
		return Permit{}, err
	}
	if err := admit(); err != nil {
		return Permit{}, err
	}
	p.nextKey = index + 1
	p.booker.take(index)
	p.mu.Lock()
	defer p.mu.Unlock()
	k, now := p.keys[index], time.Now()
	seq := k.send(now)
	p.inFlight.count++
	return Permit{Key: index, seq: seq, at: now, forOneKey: want != anyKey, keyLevel: k.inFlight.count, poolLevel: p.inFlight.count}, nil
}

func (p *Pool) await(ctx context.Context, want int) (int, error) {
	for ctx.Err() == nil {
		index, wait, err := p.pick(ctx, want)
		if ctx.Err() != nil {
			break
		}
		if err != nil || wait <= 0 {
			return index, err
		}
		select {
		case <-time.After(wait):
		case <-p.changed:
		case <-ctx.Done():
		}
	}
	return 0, context.Cause(ctx)
}

// pick returns a key that has room now, or else how long it is until one may have.
func (p *Pool) pick(ctx context.Context, want int) (int, time.Duration, error) {
	const never = time.Duration(math.MaxInt64)
	soonest := never
	var blocked *BlockedError
	for offset := range p.keys {
		index := (p.nextKey + offset) % len(p.keys)
		s := p.status(index)
		switch {
		case s.dropped || want != anyKey && want != index:
		case time.Until(s.blocked.Until) > LongWait:
			if blocked == nil || s.blocked.Until.Before(blocked.Until) {
				blocked = new(s.blocked)
			}
		case s.delay > 0:
			soonest = min(soonest, s.delay)
		default:
			wait := p.booker.delay(ctx, index, s.rate)
			if wait <= 0 {
				return index, 0, nil
			}
			soonest = min(soonest, wait)
		}
	}
	switch {
	case soonest != never:
		return 0, soonest, nil
	case blocked != nil:
		return 0, 0, blocked
	default:
		return 0, 0, ErrNoKeys
	}
}

// status is a snapshot of a key, so that the Scheduler is asked without holding the mutex.
type status struct {
	dropped bool
	blocked BlockedError
	delay   time.Duration
	rate    float64
}

func (p *Pool) status(index int) status {
	p.mu.Lock()
	defer p.mu.Unlock()
	k, now := p.keys[index], time.Now()
	delay := k.delay(now, p.booker.part())
	if k.inFlight.full() || p.inFlight.full() {
		delay = LongWait // The next answer ends the wait.
	}
	return status{k.dropped, k.blocked(), delay, k.rate(now)}
}

// LongWait is the longest that a run waits when a server asks it to. Beyond that it pauses.
const LongWait = 2 * time.Minute

// ErrNoKeys means that every key that could have served a request was dropped.
var ErrNoKeys = errors.New("no key is left")

// BlockedError means that no key can send within LongWait.
type BlockedError struct {
	Quota   string    // the server's name for the limit, if it gave one
	Until   time.Time // when the first key may send again
	Stalled bool      // the server answers only 429, and Until is a guess
}

func (e *BlockedError) Error() string {
	until := e.Until.UTC().Format(time.RFC3339)
	switch {
	case e.Stalled:
		return "the API answers only 429 (too many requests); another program may be using the key"
	case e.Quota == "":
		return "the API refuses requests until " + until
	default:
		return fmt.Sprintf("the %s quota is used up until %s", e.Quota, until)
	}
}
