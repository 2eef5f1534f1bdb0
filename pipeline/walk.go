package pipeline

import (
	"context"
	"sync/atomic"

	"sorsa-etl/extract"
	"sorsa-etl/internal/interval"
	"sorsa-etl/load"
	"sorsa-etl/load/state"
	"sorsa-etl/pipeline/churn"
	"sorsa-etl/pipeline/plan"
	"sorsa-etl/pipeline/workers"
	"sorsa-etl/schemas"
)

// walk is the reading of one target. It takes the walker's pages, and turns
// their checkpoints into changes of the target's state.
type walk struct {
	*extract.Walker
	source *source
	target *plan.Target
	key    state.Key
	held   *workers.Claim
	// list is set while a list's own endpoint is walked.
	list *extract.List
	// churn is set for a counted list of accounts that has been walked before.
	churn *churn.Walk
	items atomic.Int64
}

func (w *walk) Send(page extract.Page) error {
	w.items.Add(int64(page.Items))
	with := load.Page{Changes: w.changes(page)}
	if w.churn != nil && page.Accepted {
		with.Changes = append(with.Changes, w.overlooked(w.churn.Page(page.IDs, page.First))...)
	}
	if w.list != nil && page.Finished != nil {
		lists{w.source}.finish(w, page, &with)
	}
	return w.source.send(page, w.source.Kind, w.target.Target, with)
}

func (w *walk) changes(page extract.Page) (changes []schemas.Change) {
	if page.Accepted && !w.target.UnavailableAt.IsZero() {
		changes = append(changes, state.Remove(state.Unavailable{Key: w.key}))
	}
	for _, c := range page.Covered {
		if c.Part == extract.Whole {
			changes = append(changes, state.Put(state.Covering(w.key, c.Endpoint, c.Range)))
		} else {
			changes = append(changes, state.Put(state.HalfCovering(w.key, string(c.Part), c.Range)))
		}
	}
	if floor := page.Floor; floor != nil {
		fetch := w.target.Fetch
		fetch.Key, fetch.TimelineFloor, fetch.DoubtedEnd = w.key, interval.TimeOrZero(floor.At), interval.TimeOrZero(floor.DoubtedEnd)
		changes = append(changes, state.Put(fetch))
	}
	if c := page.Count; c != nil {
		changes = append(changes, state.Put(state.TweetCount{Key: w.key, Tweets: c.Tweets, CountedAt: interval.Time(c.At), Since: interval.Time(c.Since), Exact: c.Exact}))
	}
	switch {
	case page.Next != nil:
		changes = append(changes, state.Put(state.Cursor{Key: w.key, Position: *page.Next}))
	case page.Finished != nil:
		changes = append(changes, state.Remove(state.Cursor{Key: w.key}))
	}
	return changes
}

func (w *walk) overlooked(ids []int64) (changes []schemas.Change) {
	for _, id := range ids {
		changes = append(changes, state.Put(state.Overlooked{Key: w.key, UserID: id}))
	}
	return changes
}

// tweetsFound counts the target's stored tweets, with those of this walk.
func (w *walk) tweetsFound() (int64, error) {
	if err := w.source.run.stages.Flush(); err != nil {
		return 0, err
	}
	return state.TweetsFound(context.WithoutCancel(w.source.ctx), w.source.store, w.key)
}

// setShortfall notes whether the target is short, and returns the change that stores that.
func (w *walk) setShortfall(short *state.Shortfall) []schemas.Change {
	was := w.target.Shortfall
	w.target.Shortfall = short
	switch {
	case short != nil:
		short.Key = w.key
		return []schemas.Change{state.Put(*short)}
	case was != nil:
		return []schemas.Change{state.Remove(state.Shortfall{Key: w.key})}
	default:
		return nil
	}
}

// outcome is that of a walk that has come to its end.
func (w *walk) outcome() plan.Outcome {
	if w.target.Shortfall != nil {
		return plan.Short
	}
	return plan.Fetched
}
