package pipeline

import (
	"cmp"
	"strconv"
	"time"

	"sorsa-etl/extract"
	"sorsa-etl/load"
	"sorsa-etl/load/merge"
	"sorsa-etl/load/state"
	"sorsa-etl/pipeline/churn"
	"sorsa-etl/pipeline/plan"
)

// lists fetches all that an endpoint has for each target.
type lists struct{ *source }

func (l lists) fetch() error {
	if err := l.begin(); err != nil {
		return err
	}
	all := walks{source: l.source, walk: l.walk, needsLookup: l.needsLookup, requests: 1}
	if l.Kind.ScansRetweets && l.outcomes[plan.Due] > 0 {
		checks := &retweetChecks{lists: l}
		if err := checks.prepare(); err != nil {
			return l.ownFailure(err)
		}
		all.walk, all.needsLookup = checks.walk, checks.needsLookup
	}
	return all.startAll()
}

// needsLookup makes do with the stored count if a new one would take the run's last request.
func (l lists) needsLookup(t *plan.Target) bool {
	return l.NeedsLookup(t) && (t.Count == nil || l.share.Left() > 1)
}

func (l lists) walk(w *walk) (plan.Outcome, error) {
	t, list := w.target, l.List(w.target)
	defer l.tally.watch(t, func() float64 {
		if list.From.ItemCount == nil {
			return -1
		}
		return float64(w.items.Load()) / float64(max(1, *list.From.ItemCount-list.From.Items))
	})()
	if err := l.readEarlierWalks(w, list.From); err != nil {
		return plan.Failed, err
	}
	if !t.NeedsSearch() {
		w.list = &list
		if _, cut, err := w.List(l.ctx, list); err != nil || cut {
			return plan.Cut, err
		}
		w.list = nil
	}
	if t.NeedsSearch() {
		return l.searchRest(w, list)
	}
	return w.outcome(), nil
}

func (l lists) readEarlierWalks(w *walk, from extract.Position) error {
	if l.Kind.Owner == "" || l.Kind.Count == "" {
		return nil
	}
	startedAt := time.Now()
	if from.Begun() {
		startedAt = from.StartedAt
	}
	before, err := state.ReadMembers(l.ctx, l.store, w.key, l.Kind.Table, l.Kind.Owner, startedAt)
	if before.Walks > 0 {
		w.churn = churn.New(before)
	}
	return err
}

// finish adds to a list's last page what its end means. A list that is far short
// ends no spell, and is no baseline for gains.
func (l lists) finish(w *walk, page extract.Page, with *load.Page) {
	t, kind, reached := w.target, l.Kind, *page.Finished
	found, count := w.list.Found(reached), cmp.Or(reached.ItemCount, t.Count)
	t.Fetch = state.Fetch{Key: w.key, FetchedAt: reached.StartedAt, ItemCount: reached.ItemCount, Found: &found}
	var short *state.Shortfall
	// An endpoint that has once stopped short will not have all that is new either.
	searchedBefore := kind.Search != nil && len(t.Covered()) > 0
	if kind.Count != "" && w.list.FarShort(found, count) || w.list.LeftGap(reached, count) || searchedBefore {
		short = &state.Shortfall{Expected: count, Found: found}
		if kind.Search == nil {
			short.CheckedAt = reached.StartedAt
		}
	}
	with.Changes = append(append(with.Changes, state.Put(t.Fetch)), w.setShortfall(short)...)
	if kind.ScansRetweets && page.Items == 0 {
		// Its cursors went on past every retweet, so the page itself is no answer.
		with.Changes = append(with.Changes, retweetCheck(l.Kind, t, false))
	}
	if kind.Owner == "" || short != nil {
		return
	}
	end := merge.ListEnd{
		Table: kind.Table, Owner: kind.Owner, Kind: w.key.Kind, Target: w.key.Target,
		StartedAt: reached.StartedAt, MayBeCut: kind.Endpoint.Endless, Cap: kind.Cap,
	}
	// After a restart, the count is from before the walk that expired, and could agree by chance.
	if reached.Restarts == 0 {
		end.Count = reached.ItemCount
	}
	if w.churn != nil && end.Count != nil && *end.Count == reached.Items {
		with.Changes = append(with.Changes, w.overlooked(w.churn.End())...)
		if w.churn.CameAndWent(reached.Items) {
			// One who arrived after the count was read can stand in for one that the API dropped.
			end.Count = l.recount(t)
		}
	}
	with.ListEnd = &end
}

// recount reads a target's count again, or returns nil. A failure costs only the
// evidence, and what stops the run stops its next request too.
func (l lists) recount(t *plan.Target) *int64 {
	if l.share.Left() == 0 {
		return nil
	}
	as, again := l.Kind.Lookup(), &plan.Target{Target: t.Target}
	item, err := lookups(l).lookUpSubject(as, as.Endpoint, strconv.FormatInt(t.ID, 10))
	if err != nil || as == plan.Users {
		return l.Kind.CountIn(item.Account)
	}
	if err := cmp.Or(l.run.stages.Flush(), l.readCounts(l.ctx, []*plan.Target{again})); err != nil {
		return nil
	}
	return again.Count
}

// searchRest looks for the replies or quotes that their endpoint left out.
func (l lists) searchRest(w *walk, list extract.List) (plan.Outcome, error) {
	t := w.target
	tweet, err := state.ReadTweet(l.ctx, l.store, t.ID)
	if err != nil {
		return plan.Failed, err
	}
	rest, isFirst := l.Rest(t, tweet, t.Fetch.FetchedAt), len(t.Covered()) == 0
	if err := w.Search(l.ctx, rest, l.Kind.Search(tweet)); err != nil {
		return plan.Failed, err
	}
	found, err := w.tweetsFound()
	if err != nil {
		return plan.Failed, err
	}
	t.Fetch.Found = &found
	var short *state.Shortfall
	if list.FarShort(found, t.Shortfall.Expected) {
		short = &state.Shortfall{Expected: t.Shortfall.Expected, Found: found, CheckedAt: t.Fetch.FetchedAt}
	}
	changes := append(w.setShortfall(short), state.Put(t.Fetch), state.Remove(state.Cursor{Key: w.key}))
	if short != nil && isFirst && rest.Empty() {
		// The search may have been out of order, and costs little to try again.
		changes = append(changes, state.Remove(state.Coverage{Key: w.key, Endpoint: extract.SearchTweets.Path}))
	}
	return w.outcome(), l.run.stages.Change(changes...)
}
