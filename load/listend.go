package load

import (
	"fmt"
	"time"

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
	// Count is the size that the profile or tweet showed.
	Count schemas.Cell
	// MayBeCut marks a list whose end may be a cap, which a second walk would
	// meet again.
	MayBeCut bool
}

// FarShort reports whether a list's size is too far below a count for dropped
// items or suspended accounts to explain.
func FarShort(size int64, count schemas.Cell) bool {
	const aPage = 200
	return count.Known && size < count.Int*4/5 && count.Int-size > aPage
}

// endSpells ends the spells that a complete walk missed. The API drops items now
// and then, and a false unfollow is a wrong result. So one miss is enough only
// when the walk's size agrees with the count, or moved in step with it;
// otherwise the walk before must have missed the account too.
func (tx *transaction) endSpells(end ListEnd, finishedAt time.Time) error {
	open := fmt.Sprintf("%s = $1::BIGINT AND ended_at IS NULL", end.Owner)
	spells, err := tx.queryRow("SELECT count(*) FILTER (last_seen_at >= $2), count(*) FROM "+end.Table.Name+" WHERE "+open, end.Target, end.StartedAt)
	if err != nil {
		return err
	}
	size := spells[0].Int
	// Both the count and the stored spells say that most of the list was not shown.
	if FarShort(size, end.Count) && FarShort(size, spells[1]) {
		return nil
	}
	earlier, err := tx.query(`SELECT started_at, size, item_count FROM etl.walks
		WHERE kind = $1 AND target = $2 AND started_at < $3 ORDER BY started_at DESC LIMIT 1`, end.Kind, end.Target, end.StartedAt)
	if err != nil {
		return err
	}
	if missedSince := end.missedSince(size, earlier); !missedSince.IsZero() {
		ended, err := tx.change(end.Table, "UPDATE "+end.Table.Name+" SET ended_at = $3 WHERE "+open+" AND last_seen_at < $2",
			end.Target, missedSince, finishedAt)
		if err != nil {
			return err
		}
		tx.count(end.Table, Count{Updated: ended})
	}
	return tx.apply([]schemas.Change{schemas.Walks.Put(schemas.Text(end.Kind), schemas.Text(end.Target),
		schemas.Time(end.StartedAt), schemas.Time(finishedAt), schemas.Int(size), end.Count)})
}

// missedSince returns the time since which an account must have been missing
// for its spell to end, or the zero time if this walk can end none.
func (end ListEnd) missedSince(size int64, earlier []schemas.Row) time.Time {
	if end.Count == schemas.Int(size) {
		return end.StartedAt
	}
	if len(earlier) == 0 || end.MayBeCut {
		return time.Time{}
	}
	startedAt, earlierSize, earlierCount := earlier[0][0].Time(), earlier[0][1].Int, earlier[0][2]
	// If neither moved, a short walk may just have dropped other accounts than the last.
	if moved := size - earlierSize; moved != 0 && end.Count.Known && earlierCount.Known && moved == end.Count.Int-earlierCount.Int {
		return end.StartedAt
	}
	return startedAt
}
