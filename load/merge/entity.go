package merge

import (
	"slices"

	"sorsa-etl/schemas"
)

// entityRule merges the sightings of users or tweets. The newest wins, but what
// it lacks is kept, and a partial copy changes only the columns that history
// tracks. An undated copy fills the blanks of a partial row and nothing else.
// A tweet's text and media follow settleText instead.
type entityRule struct {
	columns                                     []schemas.Column
	fullOnly, missingSince, firstSeen, lastSeen int
	// tracked holds the positions of the columns that history keeps.
	tracked   []int
	isTracked []bool
	history   history
	// isTweets says which table it is, and restoring that the rows were stored once.
	isTweets, restoring bool
	// before and entry are reused from row to row.
	before, entry schemas.Row
}

func newEntityRule(table *schemas.Table, restoring bool) *entityRule {
	e := &entityRule{
		isTweets: table == schemas.Tweets, restoring: restoring,
		columns: table.Columns, isTracked: make([]bool, len(table.Columns)), history: history{table: table.History},
		fullOnly: table.Index(table.FullOnly), missingSince: table.Index("missing_since"),
		firstSeen: table.Index("first_seen_at"), lastSeen: table.Index("last_seen_at"),
	}
	for _, column := range table.History.Columns[historyValues:] {
		i := table.Index(column.Name)
		e.tracked, e.isTracked[i] = append(e.tracked, i), true
	}
	return e
}

func (e *entityRule) apply(rows []schemas.Row, seen schemas.Row, wasStored bool) []schemas.Row {
	if len(rows) == 0 {
		for i := range seen {
			seen[i] = e.stored(i, seen[i])
		}
		e.history.append(e.snapshot(seen, seen[e.lastSeen]))
		return append(rows, seen)
	}
	current := rows[0]
	winsUndated := !wasStored
	if e.isTweets {
		// The time of a stub is worked out from its id, and must not replace one that the API gave.
		winsUndated = winsUndated && (seen[tweetText].Known || e.restoring)
		settleText(current, seen, e.restoring)
	}
	e.before = append(e.before[:0], current...)
	at, last := seen[e.lastSeen], current[e.lastSeen]
	newer := at.Int >= last.Int && (at.Known || winsUndated)
	e.absorb(current, seen, newer)
	changed := slices.ContainsFunc(e.tracked, func(i int) bool { return current[i] != e.before[i] })
	switch {
	case at.Int > last.Int:
		if changed || !last.Known {
			e.history.append(e.snapshot(current, at))
		}
	case at.Known && !newer:
		// A late arrival goes between two entries, and what followed it stays.
		e.absorb(e.before, seen, true)
		e.history.insert(e.snapshot(e.before, at))
		e.history.insert(e.snapshot(current, last))
	case changed:
		e.history.insert(e.snapshot(current, last))
	}
	return rows
}

// absorb changes current by what it takes from seen.
func (e *entityRule) absorb(current, seen schemas.Row, newer bool) {
	currentFull, seenFull, dated := current[e.fullOnly].Known, seen[e.fullOnly].Known, seen[e.lastSeen].Known
	for i, cell := range seen[:e.firstSeen] {
		var take bool
		switch {
		case !cell.Known:
		case !current[i].Known:
			// A blank in a full row may have been cleared by its owner.
			take = newer || !currentFull
		case e.isTracked[i] || currentFull == seenFull:
			take = newer
		default:
			take = seenFull && (newer || dated)
		}
		if take {
			current[i] = e.stored(i, cell)
		}
	}
	if first := seen[e.firstSeen]; first.Known && (!current[e.firstSeen].Known || first.Int < current[e.firstSeen].Int) {
		current[e.firstSeen] = first
	}
	if newer {
		current[e.lastSeen] = seen[e.lastSeen]
	}
	if seen[e.lastSeen].Int > current[e.missingSince].Int {
		current[e.missingSince] = schemas.Cell{}
	}
}

// stored turns the "" that clears a text into the NULL that the table holds.
func (e *entityRule) stored(column int, cell schemas.Cell) schemas.Cell {
	if e.columns[column].Clearable {
		return schemas.Text(cell.Text)
	}
	return cell
}

// snapshot is the history row for an entity at a time. It is valid until the next.
func (e *entityRule) snapshot(entity schemas.Row, at schemas.Cell) schemas.Row {
	e.entry = append(e.entry[:0], entity[0], at)
	for _, i := range e.tracked {
		e.entry = append(e.entry, entity[i])
	}
	return e.entry
}
