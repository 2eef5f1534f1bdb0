package pipeline

import (
	"strconv"
	"time"

	"sorsa-etl/extract"
	"sorsa-etl/load"
	"sorsa-etl/schemas"
)

// lookUpAll fetches a lookup kind in full batches. Handles and ids cannot share one.
func (c *collector) lookUpAll(plan *load.Plan) error {
	var handles, ids []*target
	send := func(batch *[]*target, least int) error {
		if len(*batch) < least {
			return nil
		}
		targets := *batch
		*batch = nil
		return c.lane.await(c.ctx, func() { c.tally.count(fetched, len(c.lookUp(c.Kind, targets))) })
	}
	err := plan.Each(c.ctx, extract.BatchSize, func(chunk []load.Due) error {
		for _, t := range targetsOf(chunk) {
			batch := &ids
			if t.Resolve {
				batch = &handles
			}
			*batch = append(*batch, t)
			if err := send(batch, extract.BatchSize); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = send(&handles, 1)
	}
	if err == nil {
		err = send(&ids, 1)
	}
	return err
}

// lookUp fetches a batch of profiles or tweets for targets, and returns those
// that exist; the others are settled. The targets are all handles to resolve, or
// all ids. A profile counts as a fetch of users, whichever kind needed it.
func (c *collector) lookUp(as *Kind, targets []*target) (found []*target) {
	if len(targets) == 0 {
		return nil
	}
	endpoint, startedAt := as.Endpoint, time.Now()
	if targets[0].Resolve {
		endpoint = extract.InfoByHandles
	}
	names := make([]string, len(targets))
	for i, t := range targets {
		names[i] = t.lookupName()
	}
	items, err := c.walker(as, "", c.share, func(page extract.Page, state *load.Page) {
		if page.Found == nil {
			return
		}
		for _, t := range targets {
			item, exists := page.Found[t.lookupName()]
			state.Changes = append(state.Changes, c.lookupState(as, t, item, exists, startedAt)...)
		}
	}).Lookup(c.ctx, endpoint, names)
	if err != nil {
		c.endWith(err, targets...)
		return nil
	}
	for _, t := range targets {
		item, exists := items[t.lookupName()]
		c.reportHandleChange(t, item)
		if !exists {
			c.tally.problem(unavailable, t.name(), missingReason(as))
			continue
		}
		t.Target, t.Resolve, t.account = strconv.FormatInt(item.ID, 10)+c.suffix, false, item.Account
		found = append(found, t)
	}
	return found
}

func (t *target) lookupName() string {
	if t.Resolve {
		return t.Given
	}
	return strconv.FormatInt(t.id(), 10)
}

func missingReason(as *Kind) string {
	if as == usersKind {
		return "no such account: it is missing, renamed or suspended"
	}
	return "no such tweet: it is deleted, or its author is protected or suspended"
}

// lookupState returns what a batch's answer means for one target.
func (c *collector) lookupState(as *Kind, t *target, item extract.Item, exists bool, startedAt time.Time) (changes []schemas.Change) {
	id := strconv.FormatInt(item.ID, 10)
	switch {
	case !exists && t.Resolve:
		return []schemas.Change{unavailableRow(c.Kind, t.Given, missingReason(as)), schemas.Handles.Remove(schemas.Text(t.Given))}
	case !exists:
		return []schemas.Change{unavailableRow(c.Kind, t.Target, missingReason(as))}
	case t.Resolve:
		changes = append(changes, handleRow(t.Given, item.ID, startedAt))
		if t.Target != id+c.suffix && !c.probe {
			changes = append(changes, schemas.Targets.Remove(c.listing(t.Given)...), schemas.Targets.Put(c.listing(id+c.suffix, schemas.Bool(true))...))
		}
	}
	return append(changes, schemas.Fetches.Put(stateKey(as, id, schemas.Time(startedAt))...))
}

// reportHandleChange says when a handle no longer means the account that it did.
// The new account has state of its own, and inherits nothing.
func (c *collector) reportHandleChange(t *target, now extract.Item) {
	switch was := t.id(); {
	case !t.Resolve || was == 0 || was == now.ID:
	case now.ID == 0:
		c.r.warn("%s no longer means account %d, which was renamed, suspended or deleted; list it by id to keep following it", t.Given, was)
	default:
		c.r.warn("%s now means account %d, and no longer %d; list an id to follow an account through a rename", t.Given, now.ID, was)
	}
}
