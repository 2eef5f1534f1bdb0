package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"sorsa-etl/load/duck"
	"sorsa-etl/load/merge"
	"sorsa-etl/schemas"
)

// Listed is a target as a source lists it.
type Listed struct {
	// Target is what state is kept under. It is empty for a handle.
	Target string
	// Given is the handle, or a query as typed if that differs from Target.
	Given string
}

var listedColumns = []schemas.Column{
	{Name: "target", Type: arrow.BinaryTypes.String, Storage: schemas.AsText},
	{Name: "given", Type: arrow.BinaryTypes.String, Storage: schemas.AsText},
}

// List is a source's targets. It lives in DuckDB, so its size is no concern.
type List struct {
	store *Store
	table string
}

// NewList stores the targets that produce gives to add.
func (st *Store) NewList(ctx context.Context, produce func(add func(Listed) error) error) (*List, error) {
	list := &List{store: st}
	var produceErr error
	err := st.With(ctx, func(s *duck.Session) error {
		list.table = s.ScratchName()
		if err := s.Exec("CREATE TABLE " + list.table + " (" + schemas.Definitions(listedColumns) + ")"); err != nil {
			return err
		}
		return s.Insert(list.table, listedColumns, func(yield func(schemas.Row) bool) {
			row := make(schemas.Row, len(listedColumns))
			produceErr = produce(func(l Listed) error {
				row[0], row[1] = schemas.Text(l.Target), schemas.Text(l.Given)
				if !yield(row) {
					return errListNotStored
				}
				return context.Cause(ctx)
			})
		})
	})
	return list, cmp.Or(err, produceErr)
}

var errListNotStored = errors.New("the list could not be stored")

// Freshness says which of a list's targets need work.
type Freshness struct {
	Kind string
	// Suffix follows each id in its target: a check's subject, or a query.
	Suffix string
	// Cutoff is the newest fetch that counts as old, and HandleCutoff the same
	// for the look-up of a handle.
	Cutoff, HandleCutoff time.Time
}

// Plan is a list without its repeats, and what of it is due.
type Plan struct {
	store      *Store
	kind       string
	named, due string
	// Listed is Due + Fresh + Unavailable.
	Listed, Due, Fresh, Unavailable int64
}

// Due is a target that may need work.
type Due struct {
	// Target is the handle itself while that has never been resolved.
	Target, Given string
	// Resolve means that Given is a handle whose id is unknown or has expired.
	Resolve bool
}

// Plan works out what is due: unfinished targets first, then those never
// fetched in the list's order, then the oldest. It uses the list up.
func (l *List) Plan(ctx context.Context, f Freshness) (*Plan, error) {
	p := &Plan{store: l.store, kind: f.Kind}
	err := l.store.Read(ctx, func(s *duck.Session) error {
		p.named, p.due = s.ScratchName(), s.ScratchName()
		if err := s.Exec(fmt.Sprintf(namedSQL, p.named, l.table), f.Suffix, f.HandleCutoff); err != nil {
			return err
		}
		return p.findDue(s, f)
	})
	return p, cmp.Or(err, l.store.Exec("DROP TABLE "+l.table))
}

// namedSQL puts ids to handles. One is also looked up again when its account has
// since been seen under another.
const namedSQL = `CREATE OR REPLACE TABLE %[1]s AS
WITH handles AS (
    SELECT given, min(l.rowid) AS position FROM %[2]s l WHERE target IS NULL GROUP BY given
)
SELECT target || $1 AS target, given, false AS resolve, min(rowid) AS position FROM %[2]s WHERE target IS NOT NULL GROUP BY 1, 2
UNION ALL
SELECT coalesce(h.user_id || $1, given), given,
       coalesce(h.resolved_at <= $2 OR '@' || lower(u.username) <> given, true), position
FROM handles LEFT JOIN etl.handles h ON h.handle = given LEFT JOIN users u ON u.id = h.user_id`

const checkedSQL = `
SELECT n.*, c.target IS NOT NULL AS unfinished, u.checked_at IS NOT NULL AS unavailable,
       greatest(f.fetched_at, u.checked_at) AS checked_at
FROM %s n
LEFT JOIN (FROM etl.fetches WHERE kind = $1) f USING (target)
LEFT JOIN (FROM etl.cursors WHERE kind = $1) c USING (target)
LEFT JOIN (FROM etl.unavailable WHERE kind = $1) u USING (target)`

const dueSQL = `CREATE OR REPLACE TABLE %s AS
SELECT target, given, resolve FROM (%s)
WHERE CASE WHEN target = given THEN checked_at IS NULL OR checked_at <= $3
           ELSE unfinished AND NOT unavailable OR resolve OR checked_at IS NULL OR checked_at <= $2 END
ORDER BY unfinished DESC, checked_at NULLS FIRST, position`

func (p *Plan) findDue(s *duck.Session, f Freshness) error {
	if err := s.Exec(fmt.Sprintf(dueSQL, p.due, fmt.Sprintf(checkedSQL, p.named)), f.Kind, f.Cutoff, f.HandleCutoff); err != nil {
		return err
	}
	counts, err := queryRow(s, fmt.Sprintf(`SELECT (SELECT count(*) FROM %[1]s), (SELECT count(*) FROM %[2]s),
		(SELECT count(*) FROM etl.unavailable SEMI JOIN %[1]s USING (target) ANTI JOIN %[2]s USING (target) WHERE kind = $1)`,
		p.named, p.due), f.Kind)
	if err != nil {
		return err
	}
	p.Listed, p.Due, p.Unavailable = counts[0].Int, counts[1].Int, counts[2].Int
	p.Fresh = p.Listed - p.Due - p.Unavailable
	return nil
}

// Each calls work with the due targets in order, size at a time.
func (p *Plan) Each(ctx context.Context, size int, work func([]Due) error) error {
	const readAtOnce = 20_000
	for from := int64(0); from < p.Due; from += readAtOnce {
		var rows []schemas.Row
		err := p.store.With(ctx, func(s *duck.Session) (err error) {
			rows, err = queryRows(s, "SELECT target, given, resolve FROM "+p.due+" WHERE rowid >= $1 AND rowid < $2", from, from+readAtOnce)
			return err
		})
		if err != nil {
			return err
		}
		for chunk := range slices.Chunk(rows, size) {
			due := make([]Due, len(chunk))
			for i, row := range chunk {
				due[i] = Due{Target: row[0].Text, Given: row[1].Text, Resolve: row[2].Bool()}
			}
			if err := work(due); err != nil {
				return err
			}
		}
	}
	return nil
}

// Close frees the plan's tables.
func (p *Plan) Close() error { return p.store.Exec("DROP TABLE " + p.named + "; DROP TABLE " + p.due) }

// Enlist records a plan's targets under a source's name. With exclusive, the
// source's other targets are marked as no longer listed; they stay, so that the
// tweets that they returned keep their source.
func (w *Warehouse) Enlist(p *Plan, source string, exclusive bool) error {
	table := schemas.Targets
	const ofSource = " source = $1 AND kind = $2 "
	inPlan := "target IN (SELECT target FROM " + p.named + ")"
	return w.Write(func(tx *merge.Tx) error {
		toggle := "NOT listed AND " + inPlan
		if exclusive {
			toggle = "listed <> (" + inPlan + ")"
		}
		if _, err := tx.Change(table, "UPDATE etl.targets SET listed = NOT listed WHERE"+ofSource+"AND "+toggle, source, p.kind); err != nil {
			return err
		}
		_, err := tx.InsertQuery(table, fmt.Sprintf(`SELECT $1 AS source, $2 AS kind, target, true AS listed FROM (
				SELECT target FROM (
					SELECT target FROM %[1]s WHERE given IS NULL
					UNION ALL
					SELECT DISTINCT target FROM %[1]s WHERE given IS NOT NULL AND target NOT IN (SELECT target FROM %[1]s WHERE given IS NULL)
				) ANTI JOIN (FROM etl.targets WHERE %[2]s) USING (target))`, p.named, ofSource), source, p.kind)
		return err
	})
}
