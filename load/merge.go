package load

import (
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"sorsa-etl/schemas"
)

// merge reads the stored rows that changes touch, works out what they become,
// and writes the difference. DELETE and INSERT are several times faster in
// DuckDB than MERGE, and need no index.
func (tx *transaction) merge(table *schemas.Table, changes []packed) error {
	g := groupByKey(table, changes)
	if err := tx.readStored(g); err != nil {
		return err
	}
	m := &merger{groups: g}
	var history *history
	m.rule, history = ruleFor(table)
	if err := tx.insertRows(table, m.written); err != nil {
		return err
	}
	if err := tx.touchRows(table, m.touched); err != nil {
		return err
	}
	tx.count(table, Count{Updated: m.updated})
	if err := tx.deleteRows(table, m.deleted); err != nil {
		return err
	}
	return tx.writeHistory(history)
}

// merger turns each group's stored rows into its merged ones.
type merger struct {
	*groups
	rule    rule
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

// newPart stands for the part that a new row is given.
const newPart = -1

// written yields each row that must be inserted, with its part, and gathers in
// deleted those that it replaces. A row is valid until the next.
func (m *merger) written(yield func(schemas.Row, int64) bool) {
	for _, group := range m.all {
		if group.settled {
			continue
		}
		m.mergeGroup(group)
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
		m.stored = append(m.stored, m.unpack(stored))
		m.merged = append(m.merged, m.unpack(stored)[:len(m.table.Columns)])
	}
	for change := range m.chain(group.firstChange) {
		if change.remove {
			m.merged = m.merged[:0]
		} else {
			m.merged = m.rule(m.merged, m.unpack(change), group.firstStored != 0)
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

// insertRows appends rows to their parts, and new ones to the last.
func (tx *transaction) insertRows(table *schemas.Table, rows iter.Seq2[schemas.Row, int64]) error {
	size, err := tx.sizes.grow(tx.session, table, 0)
	if err != nil {
		return err
	}
	var added int64
	err = tx.insert(table.Name, table.Stored(), func(yield func(schemas.Row) bool) {
		var withPart schemas.Row
		marked := int64(newPart)
		for row, number := range rows {
			if number == newPart {
				number = (size + added) / table.PartRows
				added++
			}
			if number != marked {
				tx.dirty[part{table, number}], marked = true, number
			}
			if withPart = append(append(withPart[:0], row...), schemas.Int(number)); !yield(withPart) {
				return
			}
		}
	})
	if err != nil {
		return err
	}
	tx.count(table, Count{New: added})
	_, err = tx.sizes.grow(tx.session, table, added)
	return err
}

var placeColumns = []schemas.Column{
	{Name: "row_id", Type: arrow.PrimitiveTypes.Int64, Storage: schemas.AsInt},
	{Name: "seen", Type: arrow.FixedWidthTypes.Timestamp_us, Storage: schemas.AsTime},
}

// atPlaces runs a statement that joins table to the staged table "places".
func (tx *transaction) atPlaces(table *schemas.Table, places []place, statement string) error {
	if len(places) == 0 {
		return nil
	}
	err := tx.stage("places", placeColumns, func(yield func(schemas.Row) bool) {
		row := make(schemas.Row, len(placeColumns))
		for _, at := range places {
			tx.dirty[part{table, at.part}] = true
			if row[0], row[1] = schemas.Int(at.rowID), schemas.Int(at.lastSeen); !yield(row) {
				return
			}
		}
	})
	if err != nil {
		return err
	}
	return tx.exec(statement)
}

func (tx *transaction) touchRows(table *schemas.Table, rows []place) error {
	return tx.atPlaces(table, rows, "UPDATE "+table.Name+" t SET last_seen_at = seen FROM places WHERE t.rowid = row_id")
}

func (tx *transaction) deleteRows(table *schemas.Table, rows []place) error {
	return tx.atPlaces(table, rows, "DELETE FROM "+table.Name+" WHERE rowid IN (SELECT row_id FROM places)")
}
