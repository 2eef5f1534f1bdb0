package pipeline

import (
	"sync/atomic"

	"sorsa-etl/extract"
	"sorsa-etl/extract/client"
	"sorsa-etl/load"
	"sorsa-etl/load/merge"
	"sorsa-etl/load/state"
	"sorsa-etl/pipeline/plan"
)

// lists fetches all that an endpoint has for each target.
type lists struct{ *source }

func (l lists) fetch() error {
	if err := l.begin(); err != nil {
		return err
	}
	return walks{source: l.source, walk: l.walk}.startAll()
}

func (l lists) walk(t *plan.Target, _ *claim, spending client.Budget) (plan.Outcome, error) {
	list, pages := l.List(t), &listPages{source: l.source, target: t}
	defer l.tally.watch(t, func() float64 {
		if list.From.ItemCount == nil {
			return 0
		}
		return float64(pages.items.Load()) / float64(max(1, *list.From.ItemCount-list.From.Items))
	})()
	reached, cut, err := l.walker(spending, pages).List(l.ctx, list)
	if err != nil || cut {
		return plan.Cut, err
	}
	if l.Kind.Owner != "" && !l.Kind.Endpoint.Endless && merge.FarShort(reached.Items, reached.ItemCount) {
		l.run.notes.warn("%s: the API ended the list of %s after %d accounts, though the profile counts %d; --refetch reads it again",
			l.Name, t.Name(), reached.Items, *reached.ItemCount)
	}
	return plan.Fetched, nil
}

// listPages takes the pages of one list.
type listPages struct {
	source *source
	target *plan.Target
	items  atomic.Int64
}

func (p *listPages) Send(page extract.Page) error {
	p.items.Add(int64(page.Items))
	kind, key, walk := p.source.Kind, p.source.Key(p.target), page.Finished
	with := load.Page{Changes: checkpointChanges(key, p.target, page)}
	if walk != nil {
		with.Changes = append(with.Changes, state.Put(state.Fetch{Key: key, FetchedAt: walk.StartedAt, ItemCount: walk.ItemCount}))
	}
	if walk != nil && kind.Owner != "" {
		end := merge.ListEnd{Table: kind.Table, Owner: kind.Owner, Kind: key.Kind, Target: key.Target, StartedAt: walk.StartedAt, MayBeCut: kind.Endpoint.Endless}
		// After a restart, the count is from before the walk that expired, and could agree by chance.
		if walk.Restarts == 0 {
			end.Count = walk.ItemCount
		}
		with.Step = end
	}
	return p.source.send(page, kind, p.target.Target, with)
}
