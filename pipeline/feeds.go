package pipeline

import (
	"cmp"
	"time"

	"sorsa-etl/extract"
	"sorsa-etl/internal/interval"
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
	// A search that is stopped reads its last tweets again, and a timeline has two halves.
	all := walks{source: f.source, walk: f.walk, needsLookup: f.NeedsLookup, requests: 4}
	if f.Probe {
		return all.startAll()
	}
	if err := cmp.Or(f.continuePaused(), f.eachDue(f.ctx, largeChunk, f.anchorAll)); err != nil {
		return err
	}
	all.want = f.want
	return all.startAll()
}

// continuePaused lets a small budget finish what paused runs began. A feed's newest
// stretch is never covered, so each run would otherwise spend all on those again.
func (f feeds) continuePaused() error {
	last, err := state.ReadSource(f.ctx, f.store, f.Name, f.Kind.Name)
	if !last.PausedSince.IsZero() && !f.Refetch && !plan.CanRereadAll(f.share.Left(), f.outcomes[plan.Due]) {
		f.PausedSince = last.PausedSince
	}
	if !f.PausedSince.IsZero() && !f.Until.Given() {
		f.run.notes.warn("%s continues the run of %s UTC; on so small a budget, a feed that was read since then is not read again until all are done",
			f.Name, last.PausedSince.Format(time.DateTime))
	}
	return err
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
	return f.run.stages.Change(changes...)
}

func (f feeds) anchor(target string, w plan.Window) state.Anchor {
	return state.Anchor{Key: state.Key{Kind: f.Kind.Name, Target: target}, AgeSeconds: int64(w.Age.Seconds()), Since: w.Since}
}

// want records the range that the source wants of a target.
func (f feeds) want(t *plan.Target) []schemas.Change {
	w := f.Window(t)
	f.tally.want(f.Policy, w)
	f.tally.settled(f.Policy, t, f.Now.Add(-f.SettleTime(t)).Unix())
	changes := []schemas.Change{state.Put(state.SourceTarget{Source: f.Name, Key: f.Key(t), Listed: true, NoReplies: f.NoReplies, Since: w.Since, Until: w.Until})}
	changes = append(changes, state.Put(state.Wanting(f.Name, f.Key(t), f.Wanted(t))))
	if w.Age > 0 && t.ByHandle {
		// The account takes the anchor over from its handle.
		changes = append(changes, state.Put(f.anchor(t.Key(), w)), state.Remove(f.anchor(t.Given, w)))
	}
	return changes
}

func (f feeds) walk(w *walk) (plan.Outcome, error) {
	t, feed := w.target, f.Feed(w.target)
	knownShort := feed.NotSearchable
	defer f.tally.watch(t, feed.Progress)()
	var err error
	if t.TweetCount != nil && t.Fetch.FetchedAt.IsZero() {
		// What a paused first reading has stored spares it the proof of a search's end.
		feed.Counted, err = state.Counted(f.ctx, f.store, *t.TweetCount)
	}
	if err == nil {
		err = w.Feed(f.ctx, feed)
	}
	w.held.Read = make(map[extract.Part]interval.Set)
	for part, covered := range feed.Covered {
		w.held.Read[part] = covered.Remove(interval.Range{Until: feed.Settled})
	}
	if err != nil || feed.Cut || f.LeavesOlder(t) {
		return plan.Cut, err
	}
	if !f.Probe {
		// The server's clock may be behind ours.
		f.tally.settled(f.Policy, t, feed.Settled)
	}

	fetch := state.Fetch{
		Key: w.key, FetchedAt: f.Now, ItemCount: f.Kind.CountIn(feed.Account),
		TimelineFloor: interval.TimeOrZero(feed.Floor), DoubtedEnd: interval.TimeOrZero(feed.DoubtedEnd),
	}
	if f.Kind.ProfileCount == nil && feed.Empty() && feed.Wanted.Until == feed.Now && feed.Enough == 0 {
		fetch.ItemCount = new(int64)
	}
	changes, gaps := []schemas.Change{state.Put(fetch)}, feed.Gaps()
	switch {
	case len(gaps) == 0:
		changes = append(changes, w.setShortfall(nil)...)
	case knownShort:
	case feed.NotSearchable:
		short := &state.Shortfall{Expected: fetch.ItemCount, CheckedAt: cmp.Or(feed.SearchedAt, f.Now)}
		if short.Expected == nil && feed.Count != nil {
			short.Expected = &feed.Count.Tweets
		}
		short.Found, err = w.tweetsFound()
		changes = append(changes, w.setShortfall(short)...)
	default:
		// The endpoint does not go back that far, and no search can stand in for it.
		reason := "the API has nothing before " + interval.Time(gaps[len(gaps)-1].Until).Format(time.RFC3339)
		f.run.notes.warn("%s: %s: %s, so the range before that is not covered", f.Name, t.Name(), reason)
		changes = append(changes, unavailable(w.key, reason))
	}
	return w.outcome(), cmp.Or(err, f.run.stages.Change(changes...))
}
