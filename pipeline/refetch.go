package pipeline

import (
	"cmp"

	"sorsa-etl/load"
	"sorsa-etl/load/state"
	"sorsa-etl/pipeline/plan"
	"sorsa-etl/schemas"
)

// findRefetch looks for a refetch that an earlier run has begun. To continue one
// is to do a plain run, since its targets have been forgotten.
func (s *source) findRefetch() error {
	refetch := s.RefetchKey()
	unfinished, err := refetch.Unfinished(s.ctx, s.store)
	if err != nil || s.Probe || !unfinished && !s.Refetch {
		return err
	}
	s.refetching, err = s.list.Copy(s.ctx)
	if err != nil || !s.Refetch {
		return err
	}
	parts, err := refetch.Split(s.ctx, s.list)
	if err != nil {
		return err
	}
	s.toForget, s.Refetch = parts.NotBegun, !parts.Continues
	if parts.Continues {
		s.run.env.Log.Info("continuing an unfinished refetch", "source", s.Name)
	}
	return parts.Begun.Close()
}

// beginRefetch forgets every target before any is fetched.
func (s *source) beginRefetch() error {
	if s.toForget == nil {
		return nil
	}
	q := s.refetchOf(s.toForget)
	defer func() { _ = q.list.Close() }()
	if err := q.sort(s.ctx); err != nil {
		return err
	}
	if err := q.eachDue(s.ctx, largeChunk, func(chunk []*plan.Target) error { return s.forget(q, chunk) }); err != nil {
		return err
	}
	return s.run.stages.Commit(load.Page{Step: state.BeginRefetch{Refetch: s.RefetchKey(), List: s.refetching}})
}

// refetchOf returns the queue that refetches a part of this one's list.
func (q queue) refetchOf(part *state.List) *queue {
	q.Source, q.list = new(*q.Source), part
	q.Refetch = true
	return &q
}

func (s *source) forget(q *queue, chunk []*plan.Target) error {
	var handles []string
	for _, t := range chunk {
		if t.Unresolved {
			handles = append(handles, t.Given)
		}
	}
	// An account can have been fetched by its id, and its handle be resolved only in a later run.
	ids, err := state.StoredAccounts(s.ctx, q.store, handles)
	for _, id := range ids {
		chunk = append(chunk, &plan.Target{Target: q.targetOf(id)})
	}
	if err := cmp.Or(err, q.readState(s.ctx, chunk)); err != nil {
		return err
	}
	var changes []schemas.Change
	for _, t := range chunk {
		changes = append(changes, q.Forget(t)...)
	}
	return s.run.stages.Change(changes...)
}

func (s *source) endRefetch() error {
	if s.refetching == nil {
		return nil
	}
	return s.run.stages.Commit(load.Page{Step: state.EndRefetch{Refetch: s.RefetchKey(), List: s.refetching, Exclusive: !s.Shared}})
}
