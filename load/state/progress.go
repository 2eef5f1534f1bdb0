package state

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"sorsa-etl/load/duck"
)

// progress is how far the ids of an IDFile had come when a run began. With it, the next
// run looks only at the state that is newer, and sorts only the ids that have such state.
type progress struct {
	// Done holds the ids that were fetched or unavailable, and had no other state.
	Done positions
	// Fetched and Unavailable count them. Each has the oldest of its targets' times.
	Fetched, Unavailable Group
	// Mark shows whether the state that this was worked out from has changed since.
	Mark stateMark
}

// stateMark sums up a kind's fetches and unavailable targets up to a time. A row that
// is written again gets a later time, and so changes it like one that is removed.
type stateMark struct {
	Until   time.Time
	Entries int64
	Times   string
}

const (
	doneState = `(SELECT target, fetched_at AS done_at FROM etl.fetches WHERE kind = $1
		UNION ALL SELECT target, checked_at FROM etl.unavailable WHERE kind = $1)`
	otherState = `(SELECT target FROM etl.failures WHERE kind = $1 UNION ALL SELECT target FROM etl.cursors WHERE kind = $1
		UNION ALL SELECT target FROM etl.shortfalls WHERE kind = $1)`
	markSQL = `SELECT max(done_at) AS until, count(*) AS entries, sum(epoch_us(done_at))::VARCHAR AS times FROM ` + doneState
)

// stillHolds reports whether nothing that is done has changed, or become due.
func (p progress) stillHolds(s *duck.Session, source SourceKey, isDue func(Latest) bool) (bool, error) {
	if slices.ContainsFunc(p.groups(), func(g Group) bool { return isDue(g.Latest) }) {
		return false, nil
	}
	now, err := duck.One[stateMark](s, markSQL+" WHERE done_at <= $2", source.Kind, p.Mark.Until)
	listed, listedErr := s.Number("SELECT count(*) FROM etl.targets WHERE listed AND "+ofSource, source.Source, source.Kind)
	return now.Entries == p.Mark.Entries && now.Times == p.Mark.Times && listed >= p.doneCount(), cmp.Or(err, listedErr)
}

func (p progress) doneCount() int64 { return p.Fetched.Targets + p.Unavailable.Targets }

func (p progress) groups() []Group {
	return slices.DeleteFunc([]Group{p.Fetched, p.Unavailable}, func(g Group) bool { return g.Targets == 0 })
}

// count adds a group of targets that are done.
func (p *progress) count(g Group) {
	oldest := func(a, b time.Time) time.Time {
		if a.IsZero() || b.Before(a) {
			return b
		}
		return a
	}
	if !g.UnavailableAt.IsZero() {
		p.Unavailable = Group{Latest{UnavailableAt: oldest(p.Unavailable.UnavailableAt, g.UnavailableAt)}, p.Unavailable.Targets + g.Targets}
	} else {
		p.Fetched = Group{Latest{FetchedAt: oldest(p.Fetched.FetchedAt, g.FetchedAt)}, p.Fetched.Targets + g.Targets}
	}
}

// idQueue is a sorted list of an IDFile: first the ids without any state, as they were
// listed, and then a table of those that have some and are not known to be done.
type idQueue struct {
	before, after progress
	// withState holds the ids that are done or in the table, and untried counts the rest.
	withState positions
	untried   int64
	// next is the position after the given number of untried ids.
	next, given int64
}

// sortIDs is Sort for the list of an IDFile.
func (l *List) sortIDs(ctx context.Context, isDue func(Latest) bool) error {
	var q *idQueue
	// One snapshot gives both the state and its mark.
	err := l.store.Read(ctx, func(s *duck.Session) error {
		return s.Transact(func() (err error) {
			l.table = s.ScratchName()
			q, err = l.queueIDs(s, l.ids.notes.Progress, isDue)
			return err
		})
	})
	if err != nil {
		return err
	}
	groups, err := l.Groups(ctx)
	l.queue = q
	for _, g := range groups {
		if g.Unfinished || g.Short || g.Failures > 0 {
			continue
		}
		// What is due now would be taken for done, once the mark had passed it.
		if isDue(g.Latest) {
			q.after = q.before
			break
		}
		q.after.count(g)
	}
	return err
}

// queueIDs goes on from some progress, or from none if that no longer holds.
func (l *List) queueIDs(s *duck.Session, from progress, isDue func(Latest) bool) (*idQueue, error) {
	holds, err := from.stillHolds(s, SourceKey{l.ids.source, l.kind}, isDue)
	if err != nil {
		return nil, err
	}
	if !holds {
		from = progress{}
	}
	q := &idQueue{before: from, after: from, withState: slices.Clone(from.Done)}
	q.after.Done = slices.Clone(from.Done)
	unsorted := l.table + "_unsorted"
	err = s.Exec(fmt.Sprintf(`CREATE OR REPLACE TABLE %s AS
		SELECT id::VARCHAR AS target, NULL::VARCHAR AS given, position, done FROM %s JOIN (
			SELECT try_cast(target AS BIGINT) AS id, bool_and(done) AS done
			FROM (SELECT target, true AS done FROM %s WHERE done_at > $2 UNION ALL SELECT target, false FROM %s) GROUP BY 1
		) USING (id) ORDER BY position`, unsorted, l.ids.table(), doneState, otherState), l.kind, from.Mark.Until)
	if err != nil {
		return nil, err
	}
	type known struct {
		Position int64
		Done     bool
	}
	q.untried = l.ids.notes.IDs - from.doneCount()
	overlaps := false
	err = duck.Each(s, "SELECT position, done FROM "+unsorted, func(k known) {
		overlaps = overlaps || from.Done.has(k.Position)
		q.withState.add(k.Position)
		q.untried--
		if k.Done {
			q.after.Done.add(k.Position)
		}
	})
	if err != nil {
		return nil, err
	}
	if overlaps {
		return l.queueIDs(s, progress{}, isDue)
	}
	q.after.Mark, err = duck.One[stateMark](s, markSQL, l.kind)
	return q, cmp.Or(err, s.Exec(fmt.Sprintf(sortSQL, l.table, unsorted), l.kind, ""), s.Exec("DROP TABLE "+unsorted))
}

// groups returns those of the ids that are not in the table.
func (q *idQueue) groups() []Group { return append(q.before.groups(), Group{Targets: q.untried}) }

// untriedEntries returns the next ids without state after the first skip, which must be fewer than there are.
func (l *List) untriedEntries(ctx context.Context, skip int64) (entries []Entry, err error) {
	q := l.queue
	if skip < q.given {
		q.next, q.given = 0, 0
	}
	for ; q.given < skip || q.withState.has(q.next); q.next++ {
		if !q.withState.has(q.next) {
			q.given++
		}
	}
	ids, err := l.ids.read(ctx, l.store, q.next, q.next+entriesAtOnce, q.withState)
	for _, id := range ids {
		entries = append(entries, Entry{Listed: Listed{Target: strconv.FormatInt(id, 10)}})
	}
	return entries, err
}
