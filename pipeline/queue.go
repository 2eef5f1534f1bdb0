package pipeline

import (
	"cmp"
	"context"
	"maps"
	"time"

	"sorsa-etl/internal/targets"
	"sorsa-etl/load/state"
	"sorsa-etl/pipeline/plan"
)

// queue is a source's targets in the order of work. It reads their state for the policy.
type queue struct {
	plan.Policy
	store state.Store
	list  *state.List
	// second is the subject or the query that goes with each target's id.
	second targets.Target
	// outcomes counts the targets as the policy judged them at the start.
	outcomes map[plan.Outcome]int64
	listed   int64
}

// readSecond settles the kind's second input. If it is a handle that must be
// looked up first, it returns that.
func (q *queue) readSecond(ctx context.Context) (handle string, err error) {
	given, err := q.SecondInput()
	if err != nil || given == "" {
		return "", err
	}
	second := targets.FromKey(given, q.Kind.SecondIs, q.Kind.SecondIs)
	q.second = targets.Target{Subject: second.ID, Text: second.Text}
	if second.Handle == "" {
		return "", nil
	}
	known, err := state.ReadHandle(ctx, q.store, second.Handle)
	if !q.TrustsHandle(known.ResolvedAt) {
		return second.Handle, err
	}
	q.second.Subject = known.UserID
	return "", err
}

// targetOf returns the target of an id.
func (q *queue) targetOf(id int64) targets.Target {
	return targets.Target{ID: id, Subject: q.second.Subject, Text: q.second.Text}
}

// sort puts the list in order, and counts what is due.
func (q *queue) sort(ctx context.Context) error {
	decide := func(l state.Latest) plan.Outcome { return q.Decide(q.NewTarget(state.Entry{Latest: l})) }
	if err := q.list.Sort(ctx, q.second.Suffix(), func(l state.Latest) bool { return decide(l) == plan.Due }); err != nil {
		return err
	}
	groups, err := q.list.Groups(ctx)
	q.outcomes = make(map[plan.Outcome]int64)
	for _, group := range groups {
		q.outcomes[decide(group.Latest)] += group.Targets
		q.listed += group.Targets
	}
	return err
}

// nameTroubled lists the targets that are left alone for being short or failing.
func (q *queue) nameTroubled(ctx context.Context, tally *tally) error {
	if q.outcomes[plan.Short]+q.outcomes[plan.Failed] == 0 {
		return nil
	}
	entries, err := q.list.Troubled(ctx)
	var troubled []*plan.Target
	for _, entry := range entries {
		if t := q.NewTarget(entry); q.Decide(t) != plan.Due {
			troubled = append(troubled, t)
		}
	}
	err = cmp.Or(err, q.readState(ctx, troubled))
	for _, t := range troubled {
		tally.name(q.Decide(t), t)
	}
	return err
}

// largeChunk is how many targets are handled at once where none is bought.
const largeChunk = 10_000

// eachDue calls work with the targets that may be due, in order, size at a time.
func (q *queue) eachDue(ctx context.Context, size int, work func([]*plan.Target) error) error {
	var chunk []*plan.Target
	for left, read := q.outcomes[plan.Due], 0; left > 0; {
		entries, err := q.list.Entries(ctx, read)
		if err != nil || len(entries) == 0 {
			return err
		}
		read += len(entries)
		for _, entry := range entries {
			t := q.NewTarget(entry)
			if q.Decide(t) != plan.Due {
				continue
			}
			chunk, left = append(chunk, t), left-1
			if len(chunk) < size && left > 0 {
				continue
			}
			if err := work(chunk); err != nil {
				return err
			}
			chunk = nil
		}
	}
	return nil
}

func keysOf(chunk []*plan.Target) []string {
	keys := make([]string, len(chunk))
	for i, t := range chunk {
		keys[i] = t.Key()
	}
	return keys
}

// readState completes what is known of targets.
func (q *queue) readState(ctx context.Context, chunk []*plan.Target) error {
	if len(chunk) == 0 {
		return nil
	}
	keys := keysOf(chunk)
	for _, t := range chunk {
		if t.ByHandle {
			keys = append(keys, t.Given)
		}
	}
	known, err := state.ReadKnown(ctx, q.store, q.Kind.Name, keys)
	if err != nil {
		return err
	}
	for _, t := range chunk {
		t.Known, t.Complete, t.Unfinished = *known[t.Key()], true, false
		t.Coverage, t.Halves = maps.Clone(t.Coverage), maps.Clone(t.Halves)
		if t.ByHandle {
			// An age can have been fixed while the account was only a handle. Its own comes first.
			t.Anchors = maps.Clone(known[t.Given].Anchors)
			maps.Copy(t.Anchors, known[t.Key()].Anchors)
		}
	}
	return cmp.Or(q.readCounts(ctx, chunk), q.readHandles(ctx, chunk), q.readHolders(ctx, chunk), q.readLimits(ctx, chunk))
}

func idsOf(chunk []*plan.Target) []int64 {
	ids := make([]int64, len(chunk))
	for i, t := range chunk {
		ids[i] = t.ID
	}
	return ids
}

// readHandles spares a timeline that is listed by id a look-up before each search.
func (q *queue) readHandles(ctx context.Context, chunk []*plan.Target) error {
	if !q.Kind.HasReplies {
		return nil
	}
	handles, err := state.RecentHandles(ctx, q.store, idsOf(chunk), q.Now.Add(-24*time.Hour))
	for _, t := range chunk {
		t.RecentHandle = handles[t.ID]
	}
	return err
}

// readHolders adds what history tells of the targets' handles. It is called before a
// look-up, which overwrites when a handle was last seen, and after it for a new handle.
func (q *queue) readHolders(ctx context.Context, chunk []*plan.Target) error {
	if !q.Kind.NeedsHandle || len(chunk) == 0 {
		return nil
	}
	present := make([]string, len(chunk))
	for i, t := range chunk {
		present[i] = t.Account.Handle
	}
	holders, err := state.HandleHolders(ctx, q.store, idsOf(chunk), present)
	for _, t := range chunk {
		t.Holders = append(t.Holders, holders[t.ID]...)
	}
	return err
}

func (q *queue) readCounts(ctx context.Context, chunk []*plan.Target) error {
	if q.Kind.Count == "" {
		return nil
	}
	counts, err := state.StoredCounts(ctx, q.store, q.Kind.Lookup().Table, q.Kind.Count, idsOf(chunk))
	byID := make(map[int64]state.StoredCount, len(counts))
	for _, c := range counts {
		byID[c.ID] = c
	}
	for _, t := range chunk {
		if c, known := byID[t.ID]; known {
			t.Count, t.CountedAt = &c.Count, c.LastSeenAt
		}
	}
	return err
}

// readLimits counts stored tweets towards a feed's limit, so that running it
// again buys what is new and not the next pages down.
func (q *queue) readLimits(ctx context.Context, chunk []*plan.Target) error {
	if !q.Kind.IsFeed() || q.Limit == 0 || q.Refetch {
		return nil
	}
	untils := make([]int64, len(chunk))
	for i, t := range chunk {
		untils[i] = q.Wanted(t).Until
	}
	nth, err := state.NthNewest(ctx, q.store, q.Kind.Name, keysOf(chunk), untils, q.Limit)
	for _, t := range chunk {
		if second, full := nth[t.Key()]; full {
			t.LimitedSince = second + 1
		}
	}
	return err
}
