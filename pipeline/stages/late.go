package stages

import (
	"cmp"
	"context"
	"slices"
	"time"

	"sorsa-etl/load"
	"sorsa-etl/load/archive"
	"sorsa-etl/load/state"
	"sorsa-etl/schemas"
	"sorsa-etl/transform"
)

// MergeAfter completes the history around observations of a time that came late.
// A sighting that changed nothing left no entry, but is a change if other values
// now come before it. Only the archive still has it.
func (s *Stages) MergeAfter(ctx context.Context, w *load.Warehouse, late time.Time) error {
	nextEntry := make(map[*schemas.Table]map[int64]time.Time)
	last := late
	for _, table := range []*schemas.Table{schemas.Users, schemas.Tweets} {
		next, err := state.EntriesAfter(ctx, w, table, late)
		if err != nil {
			return err
		}
		nextEntry[table] = next
		for _, at := range next {
			if at.After(last) {
				last = at
			}
		}
	}
	if last.Equal(late) {
		return nil
	}
	return w.Archive().Each(func(r archive.Response) error {
		p := replayedPage(r)
		if p == nil || !r.ObservedAt.After(late) || r.ObservedAt.After(last) {
			return context.Cause(ctx)
		}
		changes := slices.DeleteFunc(p.transform(new(transform.Buffer)).Changes, func(c schemas.Change) bool {
			return r.ObservedAt.After(nextEntry[c.Table][c.Row[0].Int])
		})
		return cmp.Or(context.Cause(ctx), s.Change(changes...))
	})
}
