package merge

import (
	"cmp"
	"iter"
	"slices"

	"sorsa-etl/load/duck"
	"sorsa-etl/schemas"
)

// group is the stored rows and the incoming changes that share a key. Each is a
// chain of positions in groups.rows, which 0 ends.
type group struct {
	firstChange, lastChange, firstStored int32
	// part is that of a stored row.
	part int32
	// settled means that the changes are known to leave the stored rows alone.
	settled bool
}

// groups is the changes of one table, by key and in order of first arrival.
type groups struct {
	table *schemas.Table
	all   []group
	index map[string]int32
	rows  []packed
	next  []int32
	// unpacked and scratch are reused from row to row.
	scratch  []byte
	unpacked schemas.Row
	packer
}

func groupByKey(table *schemas.Table, changes []packed) *groups {
	g := &groups{
		table: table, all: make([]group, 0, len(changes)), index: make(map[string]int32, len(changes)),
		rows: append([]packed{{}}, changes...), next: make([]int32, len(changes)+1),
	}
	for i, change := range changes {
		position := int32(i + 1)
		if at, seen := g.index[change.key()]; seen {
			g.next[g.all[at].lastChange], g.all[at].lastChange = position, position
			continue
		}
		g.index[change.key()] = int32(len(g.all))
		g.all = append(g.all, group{firstChange: position, lastChange: position})
	}
	return g
}

// of returns the group with the key that row starts with, or nil.
func (g *groups) of(row schemas.Row) *group {
	g.scratch = appendCells(g.scratch[:0], row[:g.table.KeyLen])
	if at, ok := g.index[string(g.scratch)]; ok {
		return &g.all[at]
	}
	return nil
}

func (g *groups) addStored(row schemas.Row) {
	if group := g.of(row); group != nil {
		g.rows, g.next = append(g.rows, g.pack(g.table, row, false)), append(g.next, group.firstStored)
		group.firstStored, group.part = int32(len(g.rows)-1), int32(row[len(g.table.Columns)].Int)
	}
}

// inPartOrder returns the groups that are not settled. Those with stored rows come
// first, by part, so that a publish finds the rows of each part side by side.
func (g *groups) inPartOrder() []group {
	var stored, added []group
	for _, group := range g.all {
		switch {
		case group.settled:
		case group.firstStored != 0:
			stored = append(stored, group)
		default:
			added = append(added, group)
		}
	}
	slices.SortFunc(stored, func(a, b group) int {
		return cmp.Or(cmp.Compare(a.part, b.part), cmp.Compare(a.firstStored, b.firstStored))
	})
	return append(stored, added...)
}

func (g *groups) chain(first int32) iter.Seq[packed] {
	return func(yield func(packed) bool) {
		for at := first; at != 0 && yield(g.rows[at]); at = g.next[at] {
		}
	}
}

// keys yields each key that is not settled, in a row that it reuses.
func (g *groups) keys() iter.Seq[schemas.Row] {
	return func(yield func(schemas.Row) bool) {
		var key schemas.Row
		for _, group := range g.all {
			key = unpack(key[:0], g.rows[group.firstChange].key())
			if !group.settled && !yield(key) {
				return
			}
		}
	}
}

// readStored finds the stored rows of each group. Each is packed with its part
// and its row id after its columns.
func (g *groups) readStored(tx *Tx) error {
	table := g.table
	from, found, err := g.matching(tx)
	if err != nil || !found {
		return err
	}
	dated := func(change packed) bool { return change.endsKnown }
	if table.Merge == schemas.Entity && !tx.restoring && !slices.ContainsFunc(g.rows, dated) {
		if anyLeft, err := g.settleFullRows(tx, from); err != nil || !anyLeft {
			return err
		}
		from, _, err = g.matching(tx)
		if err != nil {
			return err
		}
	}
	return tx.EachRow("SELECT "+duck.AsCells(table.Stored())+", "+table.Name+".rowid"+from, g.addStored)
}

// matching returns the FROM clause for the stored rows of the groups that are not
// settled, unless there are surely none.
func (g *groups) matching(tx *Tx) (from string, found bool, err error) {
	size, err := tx.grow(g.table, 0)
	if err != nil || size == 0 || !slices.ContainsFunc(g.all, func(group group) bool { return !group.settled }) {
		return "", false, err
	}
	from, err = tx.Matching(g.table, searchedKeyLen(g.table), g.keys())
	if err != nil || g.table.Merge != schemas.Entity || size <= g.table.PartRows {
		return from, true, err
	}
	// A search reads the other columns wherever a key might match. Reading the keys
	// alone takes a twentieth of that, and rules most parts out.
	parts, err := duck.One[string](tx.Session, "SELECT string_agg(DISTINCT _part, ', ')"+from)
	return from + " WHERE _part IN (" + parts + ")", parts != "", err
}

// settleFullRows spares reading whole rows for undated copies. Those cannot change
// a full row, except by a better text. It reports whether any stored row is left.
func (g *groups) settleFullRows(tx *Tx, from string) (anyLeft bool, err error) {
	isTweets := g.table == schemas.Tweets
	columns := "id, " + g.table.FullOnly + " IS NOT NULL"
	if isTweets {
		columns += ", full_text"
	}
	err = tx.EachRow("SELECT "+columns+from, func(row schemas.Row) {
		group, full := g.of(row), row[1].Bool()
		group.settled = full && (!isTweets || !g.bringsOtherText(group, row[2]))
		anyLeft = anyLeft || !group.settled
	})
	return anyLeft, err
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
