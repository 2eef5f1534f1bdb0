package load

import (
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"sorsa-etl/schemas"
)

// group is the stored rows and the incoming changes that share a key.
type group struct {
	stored  []storedRow
	changes []schemas.Change
	// settled means that the changes are known to leave the stored rows alone.
	settled bool
}

type storedRow struct {
	schemas.Row
	rowID, part int64
}

// key is a row's key in a form that a map takes.
type key struct {
	numbers [3]int64
	texts   [3]string
}

func keyOf(table *schemas.Table, row schemas.Row) (k key) {
	numbers, texts := 0, 0
	for i, cell := range row[:table.KeyLen] {
		if table.Columns[i].Storage == schemas.AsText {
			k.texts[texts] = cell.Text
			texts++
		} else {
			k.numbers[numbers] = cell.Int
			numbers++
		}
	}
	return k
}

// groups is the changes of one table, by key and in order of first arrival.
type groups struct {
	table *schemas.Table
	all   []group
	index map[key]int
}

func groupByKey(table *schemas.Table, changes []schemas.Change) *groups {
	g := &groups{table: table, all: make([]group, 0, len(changes)), index: make(map[key]int, len(changes))}
	for i, change := range changes {
		k := keyOf(table, change.Row)
		if at, seen := g.index[k]; seen {
			g.all[at].changes = append(g.all[at].changes, change)
			continue
		}
		g.index[k] = len(g.all)
		g.all = append(g.all, group{changes: changes[i : i+1 : i+1]})
	}
	return g
}

func (g *groups) of(row schemas.Row) *group {
	if at, ok := g.index[keyOf(g.table, row)]; ok {
		return &g.all[at]
	}
	return nil
}

func (g *groups) keys() iter.Seq[schemas.Row] {
	return func(yield func(schemas.Row) bool) {
		for i := range g.all {
			if !yield(g.all[i].changes[0].Row) {
				return
			}
		}
	}
}

// merge reads the stored rows that changes touch, works out what they become,
// and writes the difference. DELETE and INSERT are several times faster in
// DuckDB than MERGE, and need no index.
func (tx *transaction) merge(table *schemas.Table, changes []schemas.Change) error {
	g := groupByKey(table, changes)
	if err := tx.readStored(g); err != nil {
		return err
	}
	rule, history := ruleFor(table)
	d := difference{table: table}
	for i := range g.all {
		if !g.all[i].settled {
			d.add(g.all[i].stored, g.all[i].outcome(rule))
		}
	}
	if err := tx.writeDifference(&d); err != nil {
		return err
	}
	return tx.writeHistory(history)
}

// outcome is the rows that the group's key has after its changes.
func (g *group) outcome(apply rule) []schemas.Row {
	var rows []schemas.Row
	for _, stored := range g.stored {
		rows = append(rows, stored.Row)
	}
	for _, change := range g.changes {
		if change.Remove {
			rows = nil
		} else {
			rows = apply(rows, change.Row, len(g.stored) > 0)
		}
	}
	return rows
}

func (tx *transaction) readStored(g *groups) error {
	table := g.table
	if size, err := tx.sizes.grow(tx.session, table, 0); err != nil || size == 0 {
		return err
	}
	from, err := tx.matching(table, searchedKeyLen(table), g.keys())
	if err != nil {
		return err
	}
	if table.Merge == schemas.Entity && allUndated(g) {
		// An undated copy cannot change a full row, so only its id is read.
		if err := tx.settle(g, "SELECT id"+from+" WHERE "+table.FullOnly+" IS NOT NULL"); err != nil {
			return err
		}
		from += " WHERE " + table.FullOnly + " IS NULL"
	}
	rows, err := tx.query("SELECT " + asCells(table.Stored()) + ", " + table.Name + ".rowid" + from)
	for _, row := range rows {
		if group, n := g.of(row), len(table.Columns); group != nil {
			group.stored = append(group.stored, storedRow{Row: row[:n:n], part: row[n].Int, rowID: row[n+1].Int})
		}
	}
	return err
}

func (tx *transaction) settle(g *groups, query string) error {
	rows, err := tx.query(query)
	for _, row := range rows {
		g.of(row).settled = true
	}
	return err
}

// searchedKeyLen is how much of the key is searched for. A leading id narrows
// the rows enough, and is far cheaper to stage and join than text.
func searchedKeyLen(table *schemas.Table) int {
	firstText := slices.IndexFunc(table.Columns[:table.KeyLen], func(c schemas.Column) bool { return c.Storage == schemas.AsText })
	if firstText > 0 {
		return firstText
	}
	return table.KeyLen
}

// difference is what must be written to turn stored rows into merged ones.
type difference struct {
	table    *schemas.Table
	deleted  []storedRow
	replaced []storedRow
	added    []schemas.Row
	updated  int64
}

func (d *difference) add(stored []storedRow, merged []schemas.Row) {
	identity := d.table.UniqueLen()
	for _, row := range merged {
		at := slices.IndexFunc(stored, func(s storedRow) bool { return slices.Equal(s.Row[:identity], row[:identity]) })
		if at < 0 {
			d.added = append(d.added, row)
			continue
		}
		if old := stored[at]; !slices.Equal(old.Row, row) {
			d.deleted = append(d.deleted, old)
			d.replaced = append(d.replaced, storedRow{Row: row, part: old.part})
			if contentDiffers(d.table, old.Row, row) {
				d.updated++
			}
		}
		stored = slices.Delete(stored, at, at+1)
	}
	d.deleted = append(d.deleted, stored...)
}

func contentDiffers(table *schemas.Table, a, b schemas.Row) bool {
	for i := range a {
		if name := table.Columns[i].Name; a[i] != b[i] && name != "first_seen_at" && name != "last_seen_at" {
			return true
		}
	}
	return false
}

var rowIDColumn = []schemas.Column{{Name: "row_id", Type: arrow.PrimitiveTypes.Int64, Storage: schemas.AsInt}}

func (tx *transaction) writeDifference(d *difference) error {
	if err := tx.deleteRows(d.table, d.deleted); err != nil {
		return err
	}
	if len(d.replaced)+len(d.added) == 0 {
		return nil
	}
	size, err := tx.sizes.grow(tx.session, d.table, int64(len(d.added)))
	if err != nil {
		return err
	}
	tx.count(d.table, Count{New: int64(len(d.added)), Updated: d.updated})

	return tx.insert(d.table.Name, d.table.Stored(), func(yield func(schemas.Row) bool) {
		var withPart schemas.Row
		put := func(row schemas.Row, number int64) bool {
			tx.dirty[part{d.table, number}] = true
			withPart = append(append(withPart[:0], row...), schemas.Int(number))
			return yield(withPart)
		}
		for _, row := range d.replaced {
			if !put(row.Row, row.part) {
				return
			}
		}
		for i, row := range d.added {
			if !put(row, (size+int64(i))/d.table.PartRows) {
				return
			}
		}
	})
}

func (tx *transaction) deleteRows(table *schemas.Table, rows []storedRow) error {
	if len(rows) == 0 {
		return nil
	}
	ids := make([]schemas.Row, len(rows))
	for i, row := range rows {
		ids[i] = schemas.Row{schemas.Int(row.rowID)}
		tx.dirty[part{table, row.part}] = true
	}
	if err := tx.stage("deleted_rows", rowIDColumn, slices.Values(ids)); err != nil {
		return err
	}
	return tx.exec("DELETE FROM " + table.Name + " WHERE rowid IN (SELECT row_id FROM deleted_rows)")
}
