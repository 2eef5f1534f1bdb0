package pipeline

import (
	"fmt"
	"sync"
	"time"

	"sorsa-etl/extract/client"
)

// tally counts what became of a source's targets.
type tally struct {
	mu             sync.Mutex
	summary        SourceSummary
	started, ended bool
	// walking holds how far along each walk in progress is.
	walking map[*target]func() float64
	// settlesAt is when the latest until that has not settled will have.
	settlesAt time.Time
}

func (t *tally) update(change func(*SourceSummary)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.summary)
}

func (t *tally) start() { t.update(func(*SourceSummary) { t.started = true }) }
func (t *tally) end()   { t.update(func(*SourceSummary) { t.ended = true }) }

func (t *tally) count(o outcome, n int) {
	t.update(func(s *SourceSummary) {
		counter := [...]*int64{fetched: &s.Fetched, fresh: &s.Fresh, quiet: &s.Quiet, cut: &s.Cut, unavailable: &s.Unavailable, failed: &s.Failed}[o]
		*counter += int64(n)
	})
}

// problem counts a target as unavailable or failed.
func (t *tally) problem(o outcome, target, reason string) {
	t.count(o, 1)
	t.update(func(s *SourceSummary) {
		s.addProblem([...]string{unavailable: "unavailable", failed: "failed"}[o], target, reason)
	})
}

func (s *SourceSummary) left() int64 {
	return s.Targets - s.Fetched - s.Fresh - s.Quiet - s.Cut - s.Unavailable - s.Failed
}

func (t *tally) left() (left int64) {
	t.update(func(s *SourceSummary) { left = s.left() })
	return left
}

// watch adds a walk to the progress, until the returned function is called.
func (t *tally) watch(walk *target, fraction func() float64) (done func()) {
	t.update(func(*SourceSummary) {
		if t.walking == nil {
			t.walking = make(map[*target]func() float64)
		}
		t.walking[walk] = fraction
	})
	return func() { t.update(func(*SourceSummary) { delete(t.walking, walk) }) }
}

// want widens the range that the summary names to take in a feed's window.
func (t *tally) want(w window, now time.Time, settle time.Duration) {
	t.update(func(s *SourceSummary) {
		since, until := w.since.UTC(), w.until.UTC()
		if w.until.IsZero() {
			until = now.UTC().Truncate(time.Second)
		} else if settles := until.Add(settle); settles.Unix() > now.Unix() && settles.After(t.settlesAt) {
			t.settlesAt = settles
		}
		if s.Since == nil || since.Before(*s.Since) {
			s.Since = &since
		}
		if s.Until == nil || until.After(*s.Until) {
			s.Until = &until
		}
	})
}

func (c *collector) progress() Progress {
	p := Progress{Name: c.Name, Requests: c.share.requests()}
	c.tally.update(func(s *SourceSummary) {
		p.Items, p.Started, p.Ended = s.Items, c.tally.started, c.tally.ended
		done := float64(s.Fetched + s.Cut + s.Failed)
		all := done + float64(s.left())
		for _, fraction := range c.tally.walking {
			done += min(1, fraction())
		}
		if all > 0 {
			p.Fraction = min(1, done/all)
		}
	})
	return p
}

// result sums up a source that has ended.
func (c *collector) result() (SourceSummary, error) {
	s, err := c.tally.summary, c.stopped
	s.Requests, s.Left = c.share.requests(), s.left()
	switch {
	case is[*sourceError](err):
		s.addProblem("failed", c.Name, err.Error())
		err = ErrPartial
	case err != nil:
	case !c.tally.settlesAt.IsZero():
		err = &client.Pause{Reason: ReasonUnsettled, RetryAt: c.tally.settlesAt, Detail: fmt.Sprintf(
			"until is less than %s ago, and tweets are indexed late; what is there so far is loaded", c.settle())}
	case s.Failed > 0 || s.InvalidLines > 0:
		err = ErrPartial
	case s.Targets > 0 && s.Unavailable == s.Targets:
		err = fmt.Errorf("%s found none of its targets: %w", c.Name, ErrPartial)
	}
	s.Status = StatusOf(err)
	return s, err
}
