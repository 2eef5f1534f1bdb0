package load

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
	// newest come after every stored entry, so they need no look-up.
	newest []schemas.Row
	// between may replace a stored entry, or make one redundant.
	between []schemas.Change
}

func (h *history) append(entry schemas.Row) { h.newest = append(h.newest, entry) }

// insert adds an entry whose time may not be the latest. Entries of one entity
// arrive together, so a tie with this commit's own entry is settled here.
func (h *history) insert(entry schemas.Row) {
	last := len(h.newest) - 1
	if last >= 0 && slices.Equal(h.newest[last][:historyValues], entry[:historyValues]) && !h.awaits(entry) {
		h.newest[last] = entry
		return
	}
	h.between = append(h.between, schemas.Change{Table: h.table, Row: entry})
}

// awaits reports whether an earlier entry of the same entity is among between.
func (h *history) awaits(entry schemas.Row) bool {
	return len(h.between) > 0 && h.between[len(h.between)-1].Row[0] == entry[0]
}

func (tx *transaction) writeHistory(h *history) error {
	if h == nil {
		return nil
	}
	if err := tx.writeDifference(&difference{table: h.table, added: h.newest}); err != nil || len(h.between) == 0 {
		return err
	}
	return tx.merge(h.table, h.between)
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
