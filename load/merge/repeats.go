package merge

import (
	"encoding/binary"
	"hash/maphash"

	"sorsa-etl/load/duck"
	"sorsa-etl/schemas"
)

// recentUsers remembers the last sighting of each account that a writer has merged.
// Authors come again and again, and are scattered all over their table. A sighting
// that only repeats the last can change nothing but last_seen_at, so the stored row
// need not be read.
type recentUsers struct {
	byID map[int64]recentUser
	// latest is the time of the newest sighting that is remembered.
	latest int64
}

type recentUser struct {
	// digest is that of the sighting at its last_seen_at, or zero if that is not known.
	digest digest
	// full rows are not changed by an undated copy.
	full bool
}

// maxRecentUsers take about 55 MB.
const maxRecentUsers = 2_000_000

// digest leaves a byte of its word to the rest of a recentUser.
type digest [7]byte

var digestSeed = maphash.MakeSeed()

func digestOf(content string) digest {
	return digest(binary.LittleEndian.AppendUint64(make([]byte, 0, 8), maphash.String(digestSeed, content)))
}

var (
	userFullOnly     = schemas.Users.Index(schemas.Users.FullOnly)
	userMissingSince = schemas.Users.Index("missing_since")
	userLastSeen     = schemas.Users.Index("last_seen_at")
)

func (r *recentUsers) forget() { *r = recentUsers{} }

// remember takes the merged rows of an account, and the last change that went into them.
func (r *recentUsers) remember(merged []schemas.Row, last packed) {
	if r.byID == nil {
		r.byID = make(map[int64]recentUser)
	}
	id := last.firstNumber()
	delete(r.byID, id)
	if len(merged) != 1 || len(r.byID) >= maxRecentUsers {
		return
	}
	row := merged[0]
	user := recentUser{full: row[userFullOnly].Known}
	if content, at := last.sighting(); at != 0 && at == row[userLastSeen].Int && !row[userMissingSince].Known {
		user.digest, r.latest = digestOf(content), max(r.latest, at)
	}
	r.byID[id] = user
}

// lastRepeat reports whether all of an account's changes are repeats, and gives the
// time of the last, which is 0 if none is dated.
func (r *recentUsers) lastRepeat(g *groups, group *group) (lastSeen int64, allRepeats bool) {
	user, known := r.byID[g.rows[group.firstChange].firstNumber()]
	for change := range g.chain(group.firstChange) {
		switch content, at := change.sighting(); {
		case user.full && !change.remove && !change.endsKnown:
		case !known || at == 0 || at < max(r.latest, lastSeen) || digestOf(content) != user.digest:
			return 0, false
		default:
			lastSeen = at
		}
	}
	return lastSeen, true
}

// settleRepeats settles the groups that hold only repeats, and moves their last_seen_at on.
func (r *recentUsers) settleRepeats(tx *Tx, g *groups) error {
	// The places are found by id, since DuckDB gives rows new row ids as it tidies up.
	var seenAgain []place
	latest := r.latest
	for i := range g.all {
		group := &g.all[i]
		var lastSeen int64
		lastSeen, group.settled = r.lastRepeat(g, group)
		if lastSeen != 0 {
			seenAgain, latest = append(seenAgain, place{rowID: g.rows[group.firstChange].firstNumber(), lastSeen: lastSeen}), max(latest, lastSeen)
		}
	}
	r.latest = latest
	if len(seenAgain) == 0 {
		return nil
	}
	if err := stagePlaces(tx, seenAgain); err != nil {
		return err
	}
	const later = "id = row_id AND last_seen_at < seen"
	parts, err := duck.All[int64](tx.Session, "SELECT DISTINCT _part FROM users JOIN places ON "+later)
	if err != nil || len(parts) == 0 {
		return err
	}
	for _, number := range parts {
		tx.Mark(Part{schemas.Users, number})
	}
	return tx.Exec("UPDATE users SET last_seen_at = seen FROM places WHERE " + later)
}
