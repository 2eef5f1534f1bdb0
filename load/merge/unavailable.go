package merge

import "sorsa-etl/schemas"

// clearable pairs the rows of etl.unavailable that a sighting can clear with the
// table that holds sightings and the condition that matches one. A protected
// account's timeline stays unavailable however often its profile is seen.
var clearable = []struct{ rows, table, same string }{
	{"kind = 'tweets'", "tweets", "seen.id = try_cast(target AS BIGINT)"},
	{"kind = 'users'", "users", "seen.id = try_cast(target AS BIGINT)"},
	{"starts_with(target, '@')", "users", "'@' || lower(seen.username) = target"},
}

// ClearUnavailable forgets that a target was unavailable once it has been seen.
func ClearUnavailable(tx *Tx) error {
	for _, s := range clearable {
		candidates, err := tx.Number("SELECT count(*) FROM etl.unavailable WHERE "+s.rows+
			" AND $1 IN (SELECT table_name FROM etl.unpublished)", s.table)
		if err == nil && candidates > 0 {
			_, err = tx.Change(schemas.Unavailable, "DELETE FROM etl.unavailable USING "+s.table+" seen WHERE "+
				s.rows+" AND "+s.same+" AND seen.last_seen_at > checked_at")
		}
		if err != nil {
			return err
		}
	}
	return nil
}
