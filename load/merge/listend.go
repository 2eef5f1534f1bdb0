package merge

import (
	"time"

	"sorsa-etl/load/duck"
	"sorsa-etl/schemas"
)

// ListEnd says that a full list was walked to its end, and is not far short of its count.
type ListEnd struct {
	Table *schemas.Table
	// Owner is the column of Table that holds the target.
	Owner        string
	Kind, Target string
	// StartedAt is before every sighting of this walk, and FinishedAt after.
	StartedAt, FinishedAt time.Time
	// Count is the size that the profile or tweet showed, if known.
	Count *int64
	// MayBeCut marks a list whose end may be a cap, which a second walk would
	// meet again.
	MayBeCut bool
	// Cap is the size from which the API is known to cut this kind of list, or 0.
	Cap int64
}

// walk is a row of etl.walks.
type walk struct {
	Kind, Target          string
	StartedAt, FinishedAt time.Time
	Size                  int64
	ItemCount             *int64
}

// apply records the walk, and ends the spells that it missed.
func (end ListEnd) apply(tx *Tx) error {
	open := end.Owner + " = $1::BIGINT AND ended_at IS NULL"
	spells, err := duck.One[spellCounts](tx.Session, `SELECT count(*) FILTER (last_seen_at >= $2) AS seen,
		count(*) FILTER (last_seen_at < $2) AS missed, min(last_seen_at) AS oldest FROM `+end.Table.Name+" WHERE "+open, end.Target, end.StartedAt)
	if err != nil {
		return err
	}
	earlier, err := duck.All[walk](tx.Session, `SELECT started_at, finished_at, size, item_count FROM etl.walks
		WHERE kind = $1 AND target = $2 AND started_at < $3 ORDER BY started_at DESC`, end.Kind, end.Target, end.StartedAt)
	if err != nil {
		return err
	}
	if missedSince := end.missedSince(spells, earlier); !missedSince.IsZero() {
		ended, err := tx.Change(end.Table, "UPDATE "+end.Table.Name+" SET ended_at = $3 WHERE "+open+" AND last_seen_at < $2",
			end.Target, missedSince, end.FinishedAt)
		if err != nil {
			return err
		}
		tx.count(end.Table, Count{Updated: ended})
	}
	return tx.Merge(schemas.Put(schemas.Walks, walk{end.Kind, end.Target, end.StartedAt, end.FinishedAt, spells.Seen, end.Count}))
}

// spellCounts is a list's open spells: those that the walk saw, those that it
// missed, and the oldest sighting of any.
type spellCounts struct {
	Seen, Missed int64
	Oldest       time.Time
}

// missedSince returns since when an account must have been missing for its spell
// to end. The zero time ends none. The earlier walks are newest first.
//
// The API drops items now and then, and a false unfollow is a wrong result. So
// one miss is enough only when the walk's size equals the count, and the walk before
// did not differ from its own. Otherwise that walk must have missed the account
// too, and no cap may explain that.
func (end ListEnd) missedSince(spells spellCounts, earlier []walk) time.Time {
	countsHold := len(earlier) == 0 || earlier[0].ItemCount == nil || *earlier[0].ItemCount == earlier[0].Size
	switch {
	case end.Count != nil && *end.Count == spells.Seen && countsHold:
		return end.StartedAt
	case len(earlier) == 0 || end.MayBeCut || end.mayHaveMetCap(spells, earlier):
		return time.Time{}
	default:
		return earlier[0].StartedAt
	}
}

// smallestCap is the least size at which the API is thought to cut a list.
const smallestCap = 100

// mayHaveMetCap reports whether the missing accounts may only have been pushed
// past the newest so many, which is all that the API gives of a long list.
func (end ListEnd) mayHaveMetCap(spells spellCounts, earlier []walk) bool {
	size := spells.Seen
	if end.Cap > 0 && size >= end.Cap {
		return true
	}
	if last := earlier[0].Size; end.Count == nil && spells.Missed > max(20, size/4) && (size == 0 || 20*max(size-last, last-size) > size) {
		// Much of the list is gone, and the two walks do not agree on how much.
		return true
	}
	if size < smallestCap && (end.Count == nil || *end.Count <= 2*size) {
		// No cap is so small, but a walk can die halfway.
		return false
	}
	for _, before := range earlier {
		if before.FinishedAt.Before(spells.Oldest) {
			// The walks from the one that last saw a missing account tell why it went.
			break
		}
		switch counted := end.Count != nil && before.ItemCount != nil; {
		case counted && 2*((*end.Count-size)-(*before.ItemCount-before.Size)) >= spells.Missed:
			// The count still holds them.
			return true
		case size == before.Size && size > 0 && size%smallestCap == 0:
			return true
		case !counted && size >= 10*smallestCap && 100*max(size-before.Size, before.Size-size) <= size:
			// A long list keeps its size, though accounts come and go.
			return true
		}
	}
	return false
}
