package merge

import (
	"time"

	"sorsa-etl/load/duck"
	"sorsa-etl/schemas"
)

// ListEnd says that a full list was walked to its end.
type ListEnd struct {
	Table *schemas.Table
	// Owner is the column of Table that holds the target.
	Owner        string
	Kind, Target string
	// StartedAt is before every sighting of this walk.
	StartedAt time.Time
	// Count is the size that the profile or tweet showed, if known.
	Count *int64
	// MayBeCut marks a list whose end may be a cap, which a second walk would
	// meet again.
	MayBeCut bool
}

// walk is a row of etl.walks.
type walk struct {
	Kind, Target          string
	StartedAt, FinishedAt time.Time
	Size                  int64
	ItemCount             *int64
}

// FarShort reports whether a list's size is too far below a count for dropped
// items or suspended accounts to explain.
func FarShort(size int64, count *int64) bool {
	const aPage = 200
	return count != nil && size < *count*4/5 && *count-size > aPage
}

// Apply records the walk, and ends the spells that it missed.
func (end ListEnd) Apply(tx *Tx) error {
	open := end.Owner + " = $1::BIGINT AND ended_at IS NULL"
	spells, err := duck.One[struct{ Seen, Open int64 }](tx.Session,
		"SELECT count(*) FILTER (last_seen_at >= $2) AS seen, count(*) AS open FROM "+end.Table.Name+" WHERE "+open, end.Target, end.StartedAt)
	if err != nil {
		return err
	}
	earlier, err := duck.All[walk](tx.Session, `SELECT started_at, size, item_count FROM etl.walks
		WHERE kind = $1 AND target = $2 AND started_at < $3 ORDER BY started_at DESC LIMIT 1`, end.Kind, end.Target, end.StartedAt)
	if err != nil {
		return err
	}
	complete, missedSince := end.decide(spells.Seen, spells.Open, earlier)
	if !complete {
		return nil
	}
	finishedAt := time.UnixMicro(tx.writer.NextID())
	if !missedSince.IsZero() {
		ended, err := tx.Change(end.Table, "UPDATE "+end.Table.Name+" SET ended_at = $3 WHERE "+open+" AND last_seen_at < $2",
			end.Target, missedSince, finishedAt)
		if err != nil {
			return err
		}
		tx.count(end.Table, Count{Updated: ended})
	}
	return tx.Merge(schemas.Put(schemas.Walks, walk{end.Kind, end.Target, end.StartedAt, finishedAt, spells.Seen, end.Count}))
}

// decide says whether a walk that saw size accounts of the open spells counts as
// complete, and since when an account must have been missing for its spell to
// end. The zero time ends none. The earlier complete walks are newest first.
//
// The API drops items now and then, and a false unfollow is a wrong result. So
// one miss is enough only when the walk's size agrees with the count, or moved in
// step with it; otherwise the walk before must have missed the account too.
func (end ListEnd) decide(size, open int64, earlier []walk) (complete bool, missedSince time.Time) {
	switch {
	case FarShort(size, end.Count) && FarShort(size, &open):
		// Both the count and the stored spells say that most of the list was not shown.
		return false, time.Time{}
	case end.Count != nil && *end.Count == size:
		return true, end.StartedAt
	case len(earlier) == 0 || end.MayBeCut:
		return true, time.Time{}
	}
	last := earlier[0]
	// If neither moved, a short walk may just have dropped other accounts than the last.
	if moved := size - last.Size; moved != 0 && end.Count != nil && last.ItemCount != nil && moved == *end.Count-*last.ItemCount {
		return true, end.StartedAt
	}
	return true, last.StartedAt
}
