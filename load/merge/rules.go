package merge

import (
	"slices"

	"sorsa-etl/schemas"
)

// rule returns what a key's rows become when another arrives. It may change
// both in place. wasStored says whether the key had rows before this commit.
type rule func(rows []schemas.Row, incoming schemas.Row, wasStored bool) []schemas.Row

// ruleFor returns the table's rule, and the history that applying it gathers.
func ruleFor(table *schemas.Table, restoring bool) (rule, *history) {
	switch table.Merge {
	case schemas.KeepFirst:
		return keepFirst, nil
	case schemas.Entity:
		e := newEntityRule(table, restoring)
		return e.apply, &e.history
	case schemas.Changes:
		return keepChanges, nil
	case schemas.Spell:
		return extendSpell, nil
	case schemas.Ranges:
		return joinRanges, nil
	default:
		return replace, nil
	}
}

func replace(rows []schemas.Row, incoming schemas.Row, _ bool) []schemas.Row {
	return append(rows[:0], incoming)
}

func keepFirst(rows []schemas.Row, incoming schemas.Row, _ bool) []schemas.Row {
	if len(rows) > 0 {
		return rows
	}
	return append(rows, incoming)
}

var (
	spellFirstSeen = schemas.Follows.Index("first_seen_at")
	spellLastSeen  = schemas.Follows.Index("last_seen_at")
	spellEnded     = schemas.Follows.Index("ended_at")
)

// extendSpell extends the open spell, or opens one. A sighting that is no later
// than a stored one, as in a replay, has been counted already.
func extendSpell(rows []schemas.Row, incoming schemas.Row, _ bool) []schemas.Row {
	open := slices.IndexFunc(rows, func(row schemas.Row) bool { return !row[spellEnded].Known })
	counted := slices.ContainsFunc(rows, func(row schemas.Row) bool { return incoming[spellFirstSeen].Int <= row[spellLastSeen].Int })
	if open < 0 && !counted {
		return append(rows, incoming)
	}
	if open >= 0 && incoming[spellLastSeen].Int > rows[open][spellLastSeen].Int {
		rows[open][spellLastSeen] = incoming[spellLastSeen]
	}
	return rows
}

var coverageSince, coverageUntil = schemas.Coverage.Index("since"), schemas.Coverage.Index("until")

// joinRanges widens the incoming range by those that it touches. No two of the
// others touch, so one pass finds them all.
func joinRanges(rows []schemas.Row, incoming schemas.Row, _ bool) []schemas.Row {
	since, until := &incoming[coverageSince].Int, &incoming[coverageUntil].Int
	if *until <= *since {
		return rows
	}
	rows = slices.DeleteFunc(rows, func(row schemas.Row) bool {
		touches := row[coverageSince].Int <= *until && *since <= row[coverageUntil].Int
		if touches {
			*since, *until = min(*since, row[coverageSince].Int), max(*until, row[coverageUntil].Int)
		}
		return touches
	})
	return append(rows, incoming)
}
