package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"sorsa-etl/load/duck"
	"sorsa-etl/load/merge"
	"sorsa-etl/schemas"
)

// Listed is a target as a source lists it.
type Listed struct {
	// Target is the key that its state is kept under. It is empty for a handle.
	Target string
	// Given is the handle, or a query as typed if that differs from Target.
	Given string
}

var listedColumns = []schemas.Column{
	{Name: "target", Type: arrow.BinaryTypes.String, Storage: schemas.AsText},
	{Name: "given", Type: arrow.BinaryTypes.String, Storage: schemas.AsText},
}

// List is a source's targets. It is a scratch table, so it can be of any size.
type List struct {
	store       Store
	table, kind string
	// ids is set for the list of an IDFile, and queue once that is sorted. Until then, table is a query.
	ids   *IDFile
	queue *idQueue
}

var errListNotStored = errors.New("the list could not be stored")

// NewList stores the targets of a kind that produce gives to add.
func NewList(ctx context.Context, store Store, kind string, produce func(add func(Listed) error) error) (*List, error) {
	list := &List{store: store, kind: kind}
	var produceErr error
	err := store.With(ctx, func(s *duck.Session) error {
		list.table = s.ScratchName()
		if err := s.Exec("CREATE TABLE " + list.table + " (" + schemas.Definitions(listedColumns) + ")"); err != nil {
			return err
		}
		return s.Insert(list.table, listedColumns, func(yield func(schemas.Row) bool) {
			var row schemas.Row
			produceErr = produce(func(l Listed) error {
				row = append(row[:0], schemas.Text(l.Target), schemas.Text(l.Given))
				if !yield(row) {
					return errListNotStored
				}
				return context.Cause(ctx)
			})
		})
	})
	return list, cmp.Or(err, produceErr)
}

// Latest is the little of a target's state that comes with each entry of a list.
type Latest struct {
	// ByHandle says that it is listed by its handle, and Unresolved that the
	// handle has no account. ResolvedAt is zero then, and also if the account has
	// since been seen under another handle.
	ByHandle, Unresolved                 bool
	ResolvedAt, FetchedAt, UnavailableAt time.Time
	Unfinished                           bool
	// Short says that it has a shortfall, whose ShortAt is zero while a search for the rest is unfinished.
	Short    bool
	ShortAt  time.Time
	Failures int64
	FailedAt time.Time
}

// Entry is a target of a sorted list. Its Target is the handle itself while that is unresolved.
type Entry struct {
	Listed
	Latest
}

const latestColumns = "by_handle, unresolved, resolved_at, fetched_at, unavailable_at, unfinished, short, short_at, failures, failed_at"

const sortSQL = `CREATE OR REPLACE TABLE %[1]s AS
WITH handles AS (
    SELECT given, min(rowid) AS position FROM %[2]s WHERE target IS NULL GROUP BY given
), named AS (
    SELECT target || $2 AS target, given, false AS by_handle, NULL::TIMESTAMPTZ AS resolved_at, min(rowid) AS position
    FROM %[2]s WHERE target IS NOT NULL GROUP BY 1, 2
    UNION ALL
    SELECT coalesce(h.user_id || $2, given), given, true, if('@' || lower(u.username) = given, h.resolved_at, NULL), position
    FROM handles LEFT JOIN etl.handles h ON h.handle = given LEFT JOIN users u ON u.id = h.user_id
)
SELECT target, given, by_handle, by_handle AND target = given AS unresolved, resolved_at,
       f.fetched_at, u.checked_at AS unavailable_at, c.target IS NOT NULL AS unfinished,
       s.target IS NOT NULL AS short, s.checked_at AS short_at, x.failures, x.failed_at
FROM named
LEFT JOIN (FROM etl.fetches WHERE kind = $1) f USING (target)
LEFT JOIN (FROM etl.cursors WHERE kind = $1) c USING (target)
LEFT JOIN (FROM etl.unavailable WHERE kind = $1) u USING (target)
LEFT JOIN (FROM etl.shortfalls WHERE kind = $1) s USING (target)
LEFT JOIN (FROM etl.failures WHERE kind = $1) x USING (target)
ORDER BY x.failed_at NULLS FIRST, unfinished DESC, greatest(f.fetched_at, u.checked_at) NULLS FIRST, position`

// Sort drops the list's repeats, puts the remembered ids to its handles and
// suffix after each id, and orders it: unfinished targets, then those never
// fetched as they were listed, then the oldest, and last those that have failed.
// Targets that are not due may be only counted. The methods below need it first.
func (l *List) Sort(ctx context.Context, suffix string, isDue func(Latest) bool) error {
	if l.ids != nil {
		return l.sortIDs(ctx, isDue)
	}
	unsorted := l.table
	l.table += "_sorted"
	err := l.store.Read(ctx, func(s *duck.Session) error { return s.Exec(fmt.Sprintf(sortSQL, l.table, unsorted), l.kind, suffix) })
	return cmp.Or(err, l.drop(unsorted))
}

// Group is the targets of a list that have the same Latest. A batch shares its
// times, so even a huge list of lookups has few.
type Group struct {
	Latest
	Targets int64
}

// Groups returns the list's targets in groups.
func (l *List) Groups(ctx context.Context) ([]Group, error) {
	groups, err := query[Group](ctx, l.store, "SELECT "+latestColumns+", count(*) AS targets FROM "+l.table+" GROUP BY ALL")
	if l.queue != nil {
		groups = append(groups, l.queue.groups()...)
	}
	return groups, err
}

const entriesAtOnce = 20_000

// Entries returns the next entries after the first skip, or none at the list's end.
func (l *List) Entries(ctx context.Context, skip int) ([]Entry, error) {
	if l.queue != nil {
		if int64(skip) < l.queue.untried {
			return l.untriedEntries(ctx, int64(skip))
		}
		skip -= int(l.queue.untried)
	}
	return query[Entry](ctx, l.store, "FROM "+l.table+" WHERE rowid >= $1 AND rowid < $2", skip, skip+entriesAtOnce)
}

// Troubled returns the first entries that have a shortfall or a failure.
func (l *List) Troubled(ctx context.Context) ([]Entry, error) {
	return query[Entry](ctx, l.store, "(FROM "+l.table+" WHERE short LIMIT 100) UNION (FROM "+l.table+" WHERE failures > 0 ORDER BY failed_at DESC LIMIT 100) ORDER BY target")
}

// Close frees the list.
func (l *List) Close() error {
	if l.ids != nil && l.queue == nil {
		return nil
	}
	return l.drop(l.table)
}

func (l *List) drop(table string) error {
	return l.store.With(context.Background(), func(s *duck.Session) error { return s.Exec("DROP TABLE IF EXISTS " + table) })
}

// SaveTargets is the step that records a list's targets under a source's name.
type SaveTargets struct {
	List   *List
	Source string
	// Exclusive marks the source's other targets as no longer listed. They stay, so
	// that the tweets that they returned keep their source.
	Exclusive bool
}

// Commit has commit apply the step. Of an IDFile it stores the targets that have state,
// and then how far the list has come.
func (s SaveTargets) Commit(commit func(merge.Step) error) error {
	q := s.List.queue
	if q == nil {
		return commit(s)
	}
	// The table lacks those that an earlier run found done.
	s.Exclusive = s.Exclusive && q.before.Done == nil
	if err := commit(s); err != nil {
		return err
	}
	s.List.ids.notes.Progress = q.after
	return s.List.ids.saveNotes()
}

// SavesUntried reports whether SaveTargets stores the targets that have no state yet.
// If not, each must be stored with its first.
func (l *List) SavesUntried() bool { return l.ids == nil }

const ofSource = "source = $1 AND kind = $2"

// Apply makes SaveTargets a merge.Step.
func (s SaveTargets) Apply(tx *merge.Tx) error {
	inList := "target IN (SELECT target FROM " + s.List.table + ")"
	changed := "NOT listed AND " + inList
	if s.Exclusive {
		changed = "listed <> (" + inList + ")"
	}
	if _, err := tx.Change(schemas.Targets, "UPDATE etl.targets SET listed = NOT listed WHERE "+ofSource+" AND "+changed, s.Source, s.List.kind); err != nil {
		return err
	}
	// Only a target that was given in another form can repeat, and DISTINCT over a huge list is slow.
	_, err := tx.InsertQuery(schemas.Targets, fmt.Sprintf(`SELECT $1 AS source, $2 AS kind, target, true AS listed FROM (
			SELECT target FROM %[1]s WHERE given IS NULL
			UNION ALL
			SELECT DISTINCT target FROM %[1]s WHERE given IS NOT NULL AND target NOT IN (SELECT target FROM %[1]s WHERE given IS NULL)
		) ANTI JOIN (FROM etl.targets WHERE %[2]s) USING (target)`, s.List.table, ofSource), s.Source, s.List.kind)
	return err
}
