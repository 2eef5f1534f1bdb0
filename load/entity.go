package load

import (
	"slices"

	"sorsa-etl/schemas"
)

// entityRule merges the sightings of users or tweets. The newest wins, but what
// it lacks is kept, and a partial copy changes only the columns that history
// tracks. An undated copy fills the blanks of a partial row and nothing else.
type entityRule struct {
	fullOnly, firstSeen, lastSeen int
	// tracked holds the positions of the columns that history keeps.
	tracked   []int
	isTracked []bool
	columns   []schemas.Column
	history   history
}

func newEntityRule(table *schemas.Table) *entityRule {
	e := &entityRule{
		fullOnly: table.Index(table.FullOnly), firstSeen: table.Index("first_seen_at"), lastSeen: table.Index("last_seen_at"),
		columns: table.Columns, isTracked: make([]bool, len(table.Columns)), history: history{table: table.History},
	}
	for _, column := range table.History.Columns[historyValues:] {
		i := table.Index(column.Name)
		e.tracked, e.isTracked[i] = append(e.tracked, i), true
	}
	return e
}

func (e *entityRule) apply(rows []schemas.Row, seen schemas.Row, wasStored bool) []schemas.Row {
	if len(rows) == 0 {
		first := e.firstRow(seen)
		e.history.append(e.snapshot(first, first[e.lastSeen]))
		return append(rows, first)
	}
	current := rows[0]
	at, last := seen[e.lastSeen], current[e.lastSeen]
	newer := at.Int >= last.Int && (at.Known || !wasStored)
	next := e.combine(current, seen, newer)
	switch {
	case at.Int > last.Int:
		if !last.Known || e.trackedDiffer(current, next) {
			e.history.append(e.snapshot(next, at))
		}
	case at.Known && !newer:
		// A late arrival goes between two entries, and what followed it stays.
		e.history.insert(e.snapshot(e.combine(current, seen, true), at))
		e.history.insert(e.snapshot(next, last))
	case e.trackedDiffer(current, next):
		e.history.insert(e.snapshot(next, last))
	}
	rows[0] = next
	return rows
}

// combine returns current with what it takes from seen.
func (e *entityRule) combine(current, seen schemas.Row, newer bool) schemas.Row {
	currentFull, seenFull, dated := current[e.fullOnly].Known, seen[e.fullOnly].Known, seen[e.lastSeen].Known
	next := slices.Clone(current)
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
			next[i] = e.stored(i, cell)
		}
	}
	if first := seen[e.firstSeen]; first.Known && (!current[e.firstSeen].Known || first.Int < current[e.firstSeen].Int) {
		next[e.firstSeen] = first
	}
	if newer {
		next[e.lastSeen] = seen[e.lastSeen]
	}
	return next
}

// stored turns the "" that clears a text into the NULL that the table holds.
func (e *entityRule) stored(column int, cell schemas.Cell) schemas.Cell {
	if e.columns[column].Clearable {
		return schemas.Text(cell.Text)
	}
	return cell
}

func (e *entityRule) firstRow(seen schemas.Row) schemas.Row {
	for i, cell := range seen {
		seen[i] = e.stored(i, cell)
	}
	return seen
}

func (e *entityRule) trackedDiffer(a, b schemas.Row) bool {
	return slices.ContainsFunc(e.tracked, func(i int) bool { return a[i] != b[i] })
}

// snapshot is the history row for an entity at a time.
func (e *entityRule) snapshot(entity schemas.Row, at schemas.Cell) schemas.Row {
	row := e.history.table.NewRow(entity[0], at)
	for n, i := range e.tracked {
		row[historyValues+n] = entity[i]
	}
	return row
}

func allUndated(g *groups) bool {
	lastSeen := g.table.Index("last_seen_at")
	return !slices.ContainsFunc(g.all, func(group group) bool {
		return slices.ContainsFunc(group.changes, func(c schemas.Change) bool { return c.Row[lastSeen].Known })
	})
}
