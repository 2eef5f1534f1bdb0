package merge

import (
	"cmp"
	"slices"

	"sorsa-etl/schemas"
)

// A history row is the entity's id, the time, and then the tracked values.
const (
	historyTime   = 1
	historyValues = 2
)

// history is the entries that one commit adds to a history table.
type history struct {
	table *schemas.Table
	packer
	// newest come after every stored entry, so they need no look-up.
	newest []packed
	// between may replace a stored entry, or make one redundant.
	between []packed
	// replaceable is the id and time of the last of newest, until between is added to.
	replaceable [historyValues]schemas.Cell
}

func (h *history) append(entry schemas.Row) {
	h.newest, h.replaceable = append(h.newest, h.pack(h.table, entry, false)), [historyValues]schemas.Cell(entry)
}

// insert adds an entry whose time may not be the latest. Entries of one entity
// arrive together, so a tie with this commit's own entry is settled here.
func (h *history) insert(entry schemas.Row) {
	if [historyValues]schemas.Cell(entry) == h.replaceable {
		h.newest[len(h.newest)-1] = h.pack(h.table, entry, false)
		return
	}
	h.between, h.replaceable = append(h.between, h.pack(h.table, entry, false)), [historyValues]schemas.Cell{}
}

func (h *history) write(tx *Tx) error {
	err := tx.insertRows(h.table, func(yield func(schemas.Row, int64) bool) {
		var row schemas.Row
		for _, entry := range h.newest {
			row = unpack(row[:0], entry.bytes)
			if !yield(row, newPart) {
				return
			}
		}
	})
	if err != nil || len(h.between) == 0 {
		return err
	}
	return mergeTable(tx, h.table, h.between)
}

// keepChanges puts an entry in its place in time, and drops the entries that
// only repeat the one before.
func keepChanges(rows []schemas.Row, incoming schemas.Row, _ bool) []schemas.Row {
	rows = slices.DeleteFunc(rows, func(row schemas.Row) bool { return row[historyTime] == incoming[historyTime] })
	rows = append(rows, incoming)
	slices.SortFunc(rows, func(a, b schemas.Row) int { return cmp.Compare(a[historyTime].Int, b[historyTime].Int) })
	return slices.CompactFunc(rows, func(a, b schemas.Row) bool {
		return a[historyTime].Known && b[historyTime].Known && slices.Equal(a[historyValues:], b[historyValues:])
	})
}
