package merge

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"sorsa-etl/schemas"
)

// mergeTable reads the stored rows that changes touch, works out what they
// become, and writes the difference. DELETE and INSERT are several times faster
// in DuckDB than MERGE, and need no index.
func mergeTable(tx *Tx, table *schemas.Table, changes []packed) error {
	rule, history := ruleFor(table, tx.restoring)
	m := &merger{groups: groupByKey(table, changes), rule: rule, restoring: tx.restoring}
	if table == schemas.Users && tx.restoring {
		tx.writer.recent.forget()
	} else if table == schemas.Users {
		m.recent = &tx.writer.recent
		if err := m.recent.settleRepeats(tx, m.groups); err != nil {
			return err
		}
	}
	if err := m.readStored(tx); err != nil {
		return err
	}
	if err := tx.insertRows(table, m.written); err != nil {
		return err
	}
	if err := m.atPlaces(tx, m.touched, "UPDATE "+table.Name+" t SET last_seen_at = seen FROM places WHERE t.rowid = row_id"); err != nil {
		return err
	}
	tx.count(table, Count{Updated: m.updated})
	err := m.atPlaces(tx, m.deleted, "DELETE FROM "+table.Name+" WHERE rowid IN (SELECT row_id FROM places)")
	if err != nil || history == nil || tx.restoring {
		return err
	}
	return history.write(tx)
}

// merger turns each group's stored rows into its merged ones.
type merger struct {
	*groups
	rule      rule
	restoring bool
	// recent is set while sightings of users are merged.
	recent  *recentUsers
	deleted []place
	// touched were only seen again, which is an update of one column in place.
	touched []place
	updated int64

	// These are reused from group to group.
	cells          schemas.Row
	stored, merged []schemas.Row
}

// place is where a stored row is, and for a touched one when it was last seen.
type place struct{ part, rowID, lastSeen int64 }

// written yields each row that must be inserted, with its part, and gathers in
// deleted those that it replaces. A row is valid until the next.
func (m *merger) written(yield func(schemas.Row, int64) bool) {
	for _, group := range m.inPartOrder() {
		m.mergeGroup(group)
		if m.recent != nil {
			m.recent.remember(m.merged, m.rows[group.lastChange])
		}
		for _, row := range m.merged {
			if part, changed := m.supersede(row); changed && !yield(row, part) {
				return
			}
		}
		for _, left := range m.stored {
			m.deleted = append(m.deleted, m.placeOf(left))
		}
	}
}

func (m *merger) mergeGroup(group group) {
	m.cells, m.stored, m.merged = m.cells[:0], m.stored[:0], m.merged[:0]
	for stored := range m.chain(group.firstStored) {
		row := m.unpack(stored)
		m.stored, m.cells = append(m.stored, row), append(m.cells, row[:len(m.table.Columns)]...)
		m.merged = append(m.merged, slices.Clip(m.cells[len(m.cells)-len(m.table.Columns):]))
	}
	for change := range m.chain(group.firstChange) {
		if change.remove {
			m.merged = m.merged[:0]
		} else {
			m.merged = m.rule(m.merged, m.unpack(change), group.firstStored != 0 && !m.restoring)
		}
	}
}

func (m *merger) unpack(p packed) schemas.Row {
	start := len(m.cells)
	m.cells = unpack(m.cells, p.bytes)
	return slices.Clip(m.cells[start:])
}

func (m *merger) placeOf(stored schemas.Row) place {
	return place{part: stored[len(stored)-2].Int, rowID: stored[len(stored)-1].Int}
}

// supersede takes a merged row's predecessor out of the stored rows, and says
// whether the row must be written, and to which part.
func (m *merger) supersede(row schemas.Row) (part int64, changed bool) {
	identity := m.table.UniqueLen()
	at := slices.IndexFunc(m.stored, func(stored schemas.Row) bool { return slices.Equal(stored[:identity], row[:identity]) })
	if at < 0 {
		return newPart, true
	}
	old := m.stored[at]
	m.stored = slices.Delete(m.stored, at, at+1)
	where, seenAgain, content := m.placeOf(old), false, false
	for i := range row {
		switch name := m.table.Columns[i].Name; {
		case row[i] == old[i]:
		case name == "last_seen_at":
			seenAgain, where.lastSeen = true, row[i].Int
		default:
			changed, content = true, content || name != "first_seen_at"
		}
	}
	if changed {
		m.deleted = append(m.deleted, where)
	} else if seenAgain {
		m.touched = append(m.touched, where)
	}
	if content {
		m.updated++
	}
	return where.part, changed
}

var placeColumns = []schemas.Column{
	{Name: "row_id", Type: arrow.PrimitiveTypes.Int64, Storage: schemas.AsInt},
	{Name: "seen", Type: arrow.FixedWidthTypes.Timestamp_us, Storage: schemas.AsTime},
}

func stagePlaces(tx *Tx, places []place) error {
	return tx.Stage("places", placeColumns, func(yield func(schemas.Row) bool) {
		var row schemas.Row
		for _, at := range places {
			row = append(row[:0], schemas.Int(at.rowID), schemas.Int(at.lastSeen))
			if !yield(row) {
				return
			}
		}
	})
}

// atPlaces runs a statement that joins the table to the staged table "places".
func (m *merger) atPlaces(tx *Tx, places []place, statement string) error {
	if len(places) == 0 {
		return nil
	}
	for _, at := range places {
		tx.Mark(Part{m.table, at.part})
	}
	if err := stagePlaces(tx, places); err != nil {
		return err
	}
	return tx.Exec(statement)
}
