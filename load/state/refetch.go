package state

import (
	"cmp"
	"context"

	"sorsa-etl/load/duck"
	"sorsa-etl/load/merge"
	"sorsa-etl/schemas"
)

// Refetch is one source's refetch. Its targets are stored from when they have been
// forgotten until a run finishes them, so that the same command continues it.
type Refetch struct {
	SourceKey
	// Scope tells it from a refetch of another range, or about another subject.
	Scope string
}

const (
	ofRefetch = "source = $1 AND kind = $2 AND scope = $3"
	// listedName stays the same when a handle is resolved.
	listedName = "coalesce(given, target)"
	hasBegun   = listedName + " IN (SELECT target FROM etl.refetches WHERE " + ofRefetch + ")"
)

func (r Refetch) arguments() []any { return []any{r.Source, r.Kind, r.Scope} }

// Unfinished reports whether any target of the refetch is stored.
func (r Refetch) Unfinished(ctx context.Context, store Store) (bool, error) {
	return queryOne[bool](ctx, store, "SELECT EXISTS (FROM etl.refetches WHERE "+ofRefetch+")", r.arguments()...)
}

// Parts are copies of the entries of a list whose refetch has begun, and of the others.
type Parts struct {
	Begun, NotBegun *List
	// Continues says that Begun is not empty.
	Continues bool
}

// Split divides an unsorted list.
func (r Refetch) Split(ctx context.Context, list *List) (Parts, error) {
	begun, entries, err := list.copyWhere(ctx, hasBegun, r.arguments()...)
	notBegun, _, otherErr := list.copyWhere(ctx, "NOT "+hasBegun, r.arguments()...)
	return Parts{Begun: begun, NotBegun: notBegun, Continues: entries > 0}, cmp.Or(err, otherErr)
}

// Copy returns a copy of an unsorted list.
func (l *List) Copy(ctx context.Context) (*List, error) {
	list, _, err := l.copyWhere(ctx, "true")
	return list, err
}

func (l *List) copyWhere(ctx context.Context, condition string, args ...any) (list *List, entries int64, err error) {
	list = &List{store: l.store, kind: l.kind}
	err = l.store.Read(ctx, func(s *duck.Session) (err error) {
		list.table = s.ScratchName()
		entries, err = s.Number("CREATE TABLE "+list.table+" AS FROM "+l.table+" WHERE "+condition, args...)
		return err
	})
	return list, entries, err
}

// BeginRefetch is the step that stores an unsorted list's entries as a refetch's targets.
type BeginRefetch struct {
	Refetch
	List *List
}

// Apply makes BeginRefetch a merge.Step.
func (b BeginRefetch) Apply(tx *merge.Tx) error {
	_, err := tx.InsertQuery(schemas.Refetches, "SELECT DISTINCT $1 AS source, $2 AS kind, $3 AS scope, "+listedName+" AS target FROM "+
		b.List.table+" WHERE NOT "+hasBegun, b.arguments()...)
	return err
}

// EndRefetch is the step that undoes BeginRefetch.
type EndRefetch struct {
	Refetch
	List *List
	// Exclusive also ends it for the targets that the source no longer lists.
	Exclusive bool
}

// Apply makes EndRefetch a merge.Step.
func (e EndRefetch) Apply(tx *merge.Tx) error {
	_, err := tx.Change(schemas.Refetches, "DELETE FROM etl.refetches WHERE "+ofRefetch+" AND ($4 OR target IN (SELECT "+listedName+" FROM "+e.List.table+"))",
		append(e.arguments(), e.Exclusive)...)
	return err
}

// StoredAccounts returns the ids of the accounts that were last seen with these handles.
func StoredAccounts(ctx context.Context, store Store, handles []string) ([]int64, error) {
	if len(handles) == 0 {
		return nil, nil
	}
	return query[int64](ctx, store, "SELECT id FROM users WHERE '@' || lower(username) IN (SELECT unnest($1::VARCHAR[]))", handles)
}
