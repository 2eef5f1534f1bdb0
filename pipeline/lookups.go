package pipeline

import (
	"fmt"
	"strconv"
	"time"

	"sorsa-etl/extract"
	"sorsa-etl/internal/targets"
	"sorsa-etl/load"
	"sorsa-etl/load/state"
	"sorsa-etl/pipeline/plan"
	"sorsa-etl/schemas"
)

// lookups fetches profiles or tweets a hundred at a time. The other fetchers use
// it for handles and profiles.
type lookups struct{ *source }

func (l lookups) fetch() error {
	// Sources of one lookup kind take turns, so that a target on two lists is fresh for the second.
	turn, err := l.awaitClaim(state.Key{Kind: l.Kind.Name})
	if err != nil {
		return err
	}
	defer turn.Release()
	defer l.workers.Wait()
	if err := l.begin(); err != nil {
		return err
	}
	// Handles and ids cannot share a batch, so each fills its own, by Resolve.
	batches := make(map[bool][]*plan.Target)
	send := func(least int) error {
		for _, handles := range []bool{true, false} {
			if waiting := batches[handles]; len(waiting) >= least {
				n := min(len(waiting), extract.BatchSize)
				batches[handles] = waiting[n:]
				if err := l.workers.Start(l.ctx, nil, func() { l.tally.count(plan.Fetched, len(l.lookUp(l.Kind, waiting[:n]))) }); err != nil {
					return err
				}
			}
		}
		return nil
	}
	err = l.eachDue(l.ctx, extract.BatchSize, func(chunk []*plan.Target) error {
		for _, t := range chunk {
			batches[t.Resolve] = append(batches[t.Resolve], t)
		}
		return send(extract.BatchSize)
	})
	if err != nil {
		return err
	}
	return send(1)
}

// lookUp fetches the profiles or tweets of targets, and returns those that exist;
// the others are counted. The targets are all handles to resolve, or all ids.
// A profile counts as a fetch of users, whichever kind needed it.
func (l lookups) lookUp(as *plan.Kind, asked []*plan.Target) (found []*plan.Target) {
	if len(asked) == 0 {
		return nil
	}
	endpoint, names := as.Endpoint, make([]string, len(asked))
	if asked[0].Resolve {
		endpoint = extract.InfoByHandles
	}
	failedBefore := true
	for i, t := range asked {
		names[i], failedBefore = lookupName(t), failedBefore && t.Failure.Failures > 0
	}
	items, err := l.walker(l.share, batch{l.source, as, asked, time.Now()}, failedBefore).Lookup(l.ctx, endpoint, names)
	if err != nil {
		l.endWith(err, asked...)
		return nil
	}
	for i, t := range asked {
		item, exists := items[names[i]]
		l.reportHandleChange(t, item.ID)
		if !exists {
			l.tally.problem(plan.Unavailable, t.Name(), missingReasons[as.Takes])
			continue
		}
		t.Target, t.Resolve, t.Unresolved, t.Account = l.targetOf(item.ID), false, false, item.Account
		found = append(found, t)
	}
	return found
}

// lookUpSubject fetches the account or tweet that a check is about.
func (l lookups) lookUpSubject(as *plan.Kind, endpoint extract.Endpoint, name string) (extract.Item, error) {
	found, err := l.walker(l.share, batch{source: l.source, as: as, startedAt: time.Now()}, false).Lookup(l.ctx, endpoint, []string{name})
	if err == nil && len(found) == 0 {
		err = fmt.Errorf("the subject %s: %s", name, missingReasons[as.Takes])
	}
	return found[name], err
}

// reportHandleChange says when a handle no longer means the account that it did.
// The new account has state of its own, and inherits nothing.
func (l lookups) reportHandleChange(t *plan.Target, now int64) {
	switch {
	case !t.Resolve || t.ID == 0 || t.ID == now:
	case now == 0:
		l.run.notes.warn("%s no longer means account %d, which was renamed, suspended or deleted; list it by id to keep following it", t.Given, t.ID)
	default:
		l.run.notes.warn("%s now means account %d, and no longer %d; list an id to follow an account through a rename", t.Given, now, t.ID)
	}
}

func lookupName(t *plan.Target) string {
	if t.Resolve {
		return t.Given
	}
	return strconv.FormatInt(t.ID, 10)
}

var missingReasons = map[targets.Type]string{
	targets.Account: "no such account: it is missing, renamed or suspended",
	targets.Tweet:   "no such tweet: it is deleted, or its author is protected or suspended",
}

// batch takes the pages of one look-up.
type batch struct {
	source    *source
	as        *plan.Kind
	asked     []*plan.Target
	startedAt time.Time
}

func (b batch) Send(page extract.Page) error {
	var changes []schemas.Change
	for name, item := range page.Found {
		if targets.IsHandle(name) {
			changes = append(changes, state.Put(state.Handle{Handle: name, UserID: item.ID, ResolvedAt: b.startedAt}))
			b.source.run.movedOn.Store(true)
		}
	}
	for _, t := range b.asked {
		if page.Found == nil {
			break
		}
		id := page.Found[lookupName(t)].ID
		changes = append(changes, b.changes(t, id)...)
		if s := b.source; !s.list.SavesUntried() && !s.Probe {
			changes = append(changes, state.Put(state.SourceTarget{Source: s.Name, Key: s.Key(t), Listed: true}))
		}
		// A target that is still to be walked keeps its failures.
		if t.Failure.Failures > 0 && (b.as == b.source.Kind || t.Unresolved || id == 0) {
			changes = append(changes, state.Remove(state.Failure{Key: b.source.Key(t)}))
		}
	}
	return b.source.send(page, b.as, targets.Target{}, load.Page{Changes: changes})
}

// changes returns what the answer means for one target. Its id is 0 if it was left out.
func (b batch) changes(t *plan.Target, id int64) []schemas.Change {
	s := b.source
	given := state.Key{Kind: s.Kind.Name, Target: t.Given}
	switch {
	case id == 0 && t.Resolve:
		return []schemas.Change{unavailable(given, missingReasons[b.as.Takes]), state.Remove(state.Handle{Handle: t.Given})}
	case id == 0:
		return []schemas.Change{unavailable(s.Key(t), missingReasons[b.as.Takes])}
	}
	changes := []schemas.Change{state.Put(state.Fetch{Key: state.Key{Kind: b.as.Name, Target: strconv.FormatInt(id, 10)}, FetchedAt: b.startedAt})}
	if t.ID == id || s.Probe {
		return changes
	}
	resolved := state.Key{Kind: s.Kind.Name, Target: s.targetOf(id).Key()}
	return append(changes, state.Remove(state.SourceTarget{Source: s.Name, Key: given}), state.Put(state.SourceTarget{Source: s.Name, Key: resolved, Listed: true}))
}
