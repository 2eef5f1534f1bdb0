package state

import (
	"cmp"
	"context"
	"time"

	"sorsa-etl/load/duck"
	"sorsa-etl/schemas"
)

// Overlooked is an account that was on a list before the walk that first showed it.
type Overlooked struct {
	Key
	UserID int64
}

func (Overlooked) table() *schemas.Table { return schemas.Overlooked }

// Members is what the complete walks of a list of accounts have shown.
type Members struct {
	// Walks counts them, and FirstLacked is how far the first was below its count, if it had one.
	Walks       int64
	FirstLacked *int64
	// Overlooked counts the accounts that have since turned out to be among those.
	Overlooked int64
	// Known holds the present members as of the last, in the order of their ids.
	Known []int64
	// An unfinished walk has seen KnownSeen of those, and the others in NewSeen.
	KnownSeen int64
	NewSeen   []int64
}

// ReadMembers reads a list from its table of spells, whose column owner holds the
// target. resumed is when its unfinished walk started, or now.
func ReadMembers(ctx context.Context, store Store, key Key, table *schemas.Table, owner string, resumed time.Time) (m Members, err error) {
	member := table.Columns[0].Name
	if member == owner {
		member = table.Columns[1].Name
	}
	const ofTarget = " WHERE kind = $1 AND target = $2"
	err = store.Read(ctx, func(s *duck.Session) (err error) {
		m, err = duck.One[Members](s, `SELECT count(*) AS walks, first(item_count - size ORDER BY started_at) AS first_lacked,
			(SELECT count(*) FROM etl.overlooked`+ofTarget+`) AS overlooked FROM etl.walks`+ofTarget, key.Kind, key.Target)
		if m.Walks == 0 {
			return err
		}
		type spell struct {
			ID          int64
			Known, Seen bool
		}
		return cmp.Or(err, duck.Each(s, "SELECT "+member+` AS id, last_seen_at >= $3 AS seen,
			first_seen_at <= (SELECT max(finished_at) FROM etl.walks`+ofTarget+`) AS known
			FROM `+table.Name+" WHERE "+owner+" = $2::VARCHAR::BIGINT AND ended_at IS NULL ORDER BY id", func(spell spell) {
			switch {
			case spell.Known && spell.Seen:
				m.Known, m.KnownSeen = append(m.Known, spell.ID), m.KnownSeen+1
			case spell.Known:
				m.Known = append(m.Known, spell.ID)
			case spell.Seen:
				m.NewSeen = append(m.NewSeen, spell.ID)
			}
		}, key.Kind, key.Target, resumed))
	})
	return m, err
}
