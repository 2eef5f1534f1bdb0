package pipeline

import (
	"cmp"
	"time"

	"sorsa-etl/extract"
	"sorsa-etl/extract/client"
	"sorsa-etl/internal/interval"
	"sorsa-etl/load"
	"sorsa-etl/load/state"
	"sorsa-etl/pipeline/plan"
	"sorsa-etl/schemas"
)

// feeds fetches the ranges of time that each target's coverage lacks.
type feeds struct{ *source }

func (f feeds) fetch() error {
	if err := f.begin(); err != nil {
		return err
	}
	if f.Probe {
		return walks{source: f.source, walk: f.walk}.startAll()
	}
	if err := f.eachDue(f.ctx, largeChunk, f.anchorAll); err != nil {
		return err
	}
	return walks{source: f.source, want: f.want, walk: f.walk}.startAll()
}

// anchorAll fixes an age in since for every target before any is read, so that
// those which the budget reaches only days later start from the same time.
func (f feeds) anchorAll(chunk []*plan.Target) error {
	var changes []schemas.Change
	for _, t := range chunk {
		if w := f.Window(t); w.Age > 0 {
			changes = append(changes, state.Put(f.anchor(t.Key(), w)))
		}
	}
	return f.run.stages.change(changes...)
}

func (f feeds) anchor(target string, w plan.Window) state.Anchor {
	return state.Anchor{Key: state.Key{Kind: f.Kind.Name, Target: target}, AgeSeconds: int64(w.Age.Seconds()), Since: w.Since}
}

// want records the range that the source wants of a target.
func (f feeds) want(t *plan.Target) []schemas.Change {
	w := f.Window(t)
	f.tally.want(f.Policy, w)
	changes := []schemas.Change{state.Put(state.SourceTarget{Source: f.Name, Key: f.Key(t), Listed: true, Since: w.Since, Until: w.Until})}
	changes = append(changes, state.Put(state.Wanting(f.Name, f.Key(t), f.Wanted(t))))
	if w.Age > 0 && t.ByHandle {
		// The account takes the anchor over from its handle.
		changes = append(changes, state.Put(f.anchor(t.Key(), w)), state.Remove(f.anchor(t.Given, w)))
	}
	return changes
}

func (f feeds) walk(t *plan.Target, held *claim, spending client.Budget) (plan.Outcome, error) {
	feed := f.Feed(t)
	wanted := float64(max(1, feed.Gaps().Seconds()))
	defer f.tally.watch(t, func() float64 { return 1 - float64(feed.Gaps().Seconds())/wanted })()
	err := f.walker(spending, feedPages{f.source, t}).Feed(f.ctx, feed)
	held.read = feed.Covered.Remove(interval.Range{Until: feed.Settled})
	cut := feed.Cut || f.LeavesOlder(t)

	// The floor is worth keeping even if the search below it was stopped.
	fetch := t.Fetch
	fetch.Key, fetch.TimelineFloor = f.Key(t), interval.TimeOrZero(feed.Floor)
	if err == nil && !cut {
		fetch.FetchedAt, fetch.ItemCount = f.Now, f.Kind.CountIn(feed.Account)
	}
	if !fetch.FetchedAt.IsZero() || feed.Floor != 0 {
		err = cmp.Or(f.run.stages.change(state.Put(fetch)), err)
	}
	if err != nil || cut {
		return plan.Cut, err
	}
	if gaps := feed.Gaps(); len(gaps) > 0 {
		// The endpoint does not go back that far, and no search can stand in for it.
		reason := "the API has nothing before " + interval.Time(gaps[len(gaps)-1].Until).Format(time.RFC3339)
		f.run.notes.warn("%s: %s: %s, so the range before that is not covered", f.Name, t.Name(), reason)
		err = f.run.stages.change(unavailable(f.Key(t), reason))
	}
	return plan.Fetched, err
}

// feedPages takes the pages of one feed.
type feedPages struct {
	source *source
	target *plan.Target
}

func (p feedPages) Send(page extract.Page) error {
	return p.source.send(page, p.source.Kind, p.target.Target, load.Page{Changes: checkpointChanges(p.source.Key(p.target), p.target, page)})
}
