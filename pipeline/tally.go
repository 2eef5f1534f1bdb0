package pipeline

import (
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"sorsa-etl/pipeline/plan"
	"sorsa-etl/transform"
)

// Progress is where a source stands.
type Progress struct {
	Name            string
	Requests, Items int64
	// Fraction is the part of the work that is done, as far as can be told.
	Fraction float64
	// Unsized means that the size of some work is unknown, so Fraction tells no time.
	Unsized        bool
	Started, Ended bool
}

// tally counts what became of a source's targets, or of an imported file.
type tally struct {
	mu             sync.Mutex
	summary        SourceSummary
	started, ended bool
	// walking holds how far along each walk in progress is.
	walking map[*plan.Target]func() float64
	// settlesAt is when the latest until that has not settled will have, and settle is how long its feed takes.
	settlesAt time.Time
	settle    time.Duration
}

func newTally(name, kind string) *tally {
	return &tally{summary: SourceSummary{Name: name, Kind: kind, Problems: []Problem{}}, walking: make(map[*plan.Target]func() float64)}
}

func (t *tally) update(change func(*SourceSummary)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.summary)
}

func (t *tally) start() { t.update(func(*SourceSummary) { t.started = true }) }
func (t *tally) end()   { t.update(func(*SourceSummary) { t.ended = true }) }

func (t *tally) snapshot() (summary SourceSummary) {
	t.update(func(s *SourceSummary) { summary = *s })
	summary.Left = summary.left()
	return summary
}

func (t *tally) count(outcome plan.Outcome, n int) {
	t.update(func(s *SourceSummary) { *s.counters()[outcome] += int64(n) })
}

var problemTypes = map[plan.Outcome]string{plan.Short: "short", plan.Unavailable: "unavailable", plan.Failed: "failed"}

// problem counts a target as short, unavailable or failed, and names it.
func (t *tally) problem(outcome plan.Outcome, target, reason string) {
	t.count(outcome, 1)
	t.update(func(s *SourceSummary) { s.addProblem(problemTypes[outcome], target, reason) })
}

// outcome counts a target, and names it if its stored state tells of a problem.
func (t *tally) outcome(outcome plan.Outcome, target *plan.Target) {
	t.count(outcome, 1)
	t.name(outcome, target)
}

func (t *tally) name(outcome plan.Outcome, target *plan.Target) {
	var reason string
	switch short, failure := target.Shortfall, target.Failure; {
	case outcome == plan.Failed:
		reason = fmt.Sprintf("%s; it has failed in %d runs, and is tried again after %s UTC",
			failure.Reason, failure.Failures, plan.RetryAt(failure).Format(time.DateTime))
	case outcome != plan.Short:
		return
	case short.Expected == nil:
		reason = fmt.Sprintf("the API gave %d, and a search for the rest found nothing", short.Found)
	default:
		reason = fmt.Sprintf("the API gave %d of the %d that it counts", short.Found, *short.Expected)
	}
	t.update(func(s *SourceSummary) { s.addProblem(problemTypes[outcome], target.Name(), reason) })
}

// Invalid counts a line of input that held nothing usable.
func (t *tally) Invalid(place, reason string) {
	t.update(func(s *SourceSummary) {
		s.InvalidLines++
		s.addProblem("invalid", place, reason)
	})
}

func (t *tally) Unnamed(invalid, empty int) {
	t.update(func(s *SourceSummary) {
		s.InvalidLines += int64(invalid)
		s.EmptyCells += int64(empty)
	})
}

func (t *tally) countImported(place string, result transform.Result) {
	usable := max(0, result.Items-len(result.Rejects))
	t.update(func(s *SourceSummary) { s.Items += int64(usable) })
	if usable == 0 && len(result.Rejects) > 0 {
		t.Invalid(place, result.Rejects[0].Reason)
	}
}

// watch adds a walk to the progress, until the returned function is called.
func (t *tally) watch(walk *plan.Target, fraction func() float64) (done func()) {
	t.update(func(*SourceSummary) { t.walking[walk] = fraction })
	return func() { t.update(func(*SourceSummary) { delete(t.walking, walk) }) }
}

// want widens the range that the summary names to take in a feed's window.
func (t *tally) want(p plan.Policy, w plan.Window) {
	t.update(func(s *SourceSummary) {
		since, until := w.Since.UTC(), w.Until.UTC()
		if w.Until.IsZero() {
			until = p.Now.UTC().Truncate(time.Second)
		}
		if s.Since == nil || since.Before(*s.Since) {
			s.Since = &since
		}
		if s.Until == nil || until.After(*s.Until) {
			s.Until = &until
		}
	})
}

// settled compares a feed's until with the time that has settled, and notes when it will have.
func (t *tally) settled(p plan.Policy, target *plan.Target, settled int64) {
	w := p.Window(target)
	t.update(func(*SourceSummary) {
		at := p.Now.Truncate(time.Second).Add(w.Until.Sub(time.Unix(settled, 0)))
		if w.Until.Unix() > settled && at.After(t.settlesAt) {
			t.settlesAt, t.settle = at, p.SettleTime(target)
		}
	})
}

// leastSized is the part of a walk that must be done before its size is trusted. A
// feed's comes from its density, and a burst inflates that a hundredfold.
func (t *tally) leastSized() float64 {
	if plan.KindNamed(t.summary.Kind).IsFeed() {
		return 0.25
	}
	return 0
}

func (t *tally) progress() (p Progress) {
	t.update(func(s *SourceSummary) {
		p = Progress{Name: s.Name, Items: s.Items, Started: t.started, Ended: t.ended}
		done := float64(s.Fetched + s.Cut + s.Short + s.Failed)
		all := done + float64(s.left())
		var unsized int64
		for _, fraction := range t.walking {
			part := fraction()
			done += max(0, min(1, part))
			if part < t.leastSized() {
				unsized++
			}
		}
		// While more targets wait than that, the pace of whole targets tells the time.
		p.Unsized = unsized > s.left()-int64(len(t.walking))
		if all > 0 {
			p.Fraction = min(1, done/all)
		}
	})
	return p
}

// notes gathers what the summary says of the run as a whole.
type notes struct {
	log *slog.Logger

	mu                      sync.Mutex
	warnings, unknownFields []string
	rejects                 int64
}

// maxWarnings keeps the summary short; the log has the rest.
const maxWarnings = 50

func (n *notes) warn(format string, args ...any) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if warning := fmt.Sprintf(format, args...); len(n.warnings) < maxWarnings {
		n.warnings = append(n.warnings, warning)
	} else {
		n.log.Warn(warning)
	}
}

// add counts a response's rejects, and reports each unknown field once. Only one goroutine calls it.
func (n *notes) add(result transform.Result) {
	n.rejects += int64(len(result.Rejects))
	for _, field := range result.UnknownFields {
		if len(n.unknownFields) < maxWarnings && !slices.Contains(n.unknownFields, field) {
			n.unknownFields = append(n.unknownFields, field)
			n.warn("the field %.80s has no column; it is kept only in parquet/responses", field)
		}
	}
}
