package merge

import (
	"hash/maphash"

	"sorsa-etl/load/duck"
	"sorsa-etl/schemas"
)

// recentUsers remembers the last sighting of each account that a writer has merged.
// Authors come again and again, and are scattered all over their table. A sighting
// that only repeats the last can change nothing but last_seen_at, so the stored row
// need not be read.
type recentUsers map[int64]recentUser

type recentUser struct {
	// digest is that of the sighting at lastSeen, or 0 if that is not known.
	digest   uint64
	lastSeen int64
	// full rows are not changed by an undated copy.
	full bool
}

// maxRecentUsers take about 50 MB.
const maxRecentUsers = 1_000_000

var (
	digestSeed       = maphash.MakeSeed()
	userFullOnly     = schemas.Users.Index(schemas.Users.FullOnly)
	userMissingSince = schemas.Users.Index("missing_since")
	userLastSeen     = schemas.Users.Index("last_seen_at")
)

// remember takes the merged rows of an account, and the last change that went into them.
func (r recentUsers) remember(merged []schemas.Row, last packed) {
	id := last.firstNumber()
	delete(r, id)
	if len(merged) != 1 || len(r) >= maxRecentUsers {
		return
	}
	row := merged[0]
	user := recentUser{lastSeen: row[userLastSeen].Int, full: row[userFullOnly].Known}
	if content, at := last.sighting(); at != 0 && at == user.lastSeen && !row[userMissingSince].Known {
		user.digest = maphash.String(digestSeed, content)
	}
	r[id] = user
}

// afterRepeats returns what an account's changes make of it, if all are repeats.
func (user recentUser) afterRepeats(g *groups, group *group) (after recentUser, allRepeats bool) {
	for change := range g.chain(group.firstChange) {
		switch content, at := change.sighting(); {
		case !change.remove && !change.endsKnown && user.full:
		case at == 0 || at < user.lastSeen || maphash.String(digestSeed, content) != user.digest:
			return user, false
		default:
			user.lastSeen = at
		}
	}
	return user, true
}

// settleRepeats settles the groups that hold only repeats, and moves their last_seen_at on.
func (r recentUsers) settleRepeats(tx *Tx, g *groups) error {
	if len(r) == 0 {
		return nil
	}
	// The places are found by id, since DuckDB gives rows new row ids as it tidies up.
	var seenAgain []place
	for i := range g.all {
		group := &g.all[i]
		id := g.rows[group.firstChange].firstNumber()
		before, known := r[id]
		if !known {
			continue
		}
		after, allRepeats := before.afterRepeats(g, group)
		group.settled = allRepeats
		if allRepeats && after != before {
			r[id], seenAgain = after, append(seenAgain, place{rowID: id, lastSeen: after.lastSeen})
		}
	}
	if len(seenAgain) == 0 {
		return nil
	}
	if err := stagePlaces(tx, seenAgain); err != nil {
		return err
	}
	return duck.Each(tx.Session, `UPDATE users SET last_seen_at = seen FROM places WHERE id = row_id;
		SELECT DISTINCT _part FROM users SEMI JOIN places ON id = row_id`, func(number int64) { tx.Mark(Part{schemas.Users, number}) })
}
