package schemas

import (
	"math"
	"time"
)

// Cell is one value of a row. The zero Cell is NULL, and cells compare with ==.
type Cell struct {
	// Text holds text, or the JSON of a list or struct.
	Text string
	// Int holds integers, booleans, microseconds since 1970, and a float's bits.
	Int   int64
	Known bool
}

// Row holds a Cell for each column of a table, in order.
type Row []Cell

// Change is a row on its way into a table.
type Change struct {
	Table *Table
	Row   Row
	// Remove deletes the rows that have Row's key instead.
	Remove bool
}

// Put returns the change that merges a row of cells into t.
func (t *Table) Put(cells ...Cell) Change { return Change{Table: t, Row: t.NewRow(cells...)} }

// Remove returns the change that deletes the rows of t with this key.
func (t *Table) Remove(key ...Cell) Change { return Change{Table: t, Row: key, Remove: true} }

// Int makes an integer cell.
func Int(n int64) Cell { return Cell{Int: n, Known: true} }

// Float makes a floating-point cell.
func Float(f float64) Cell { return Int(int64(math.Float64bits(f))) }

// Bool makes a boolean cell.
func Bool(b bool) Cell {
	if b {
		return Int(1)
	}
	return Int(0)
}

// Text makes a text cell; empty text is NULL.
func Text(s string) Cell { return Cell{Text: s, Known: s != ""} }

// Time makes a time cell; the zero time is NULL.
func Time(t time.Time) Cell {
	if t.IsZero() {
		return Cell{}
	}
	return Int(t.UnixMicro())
}

// Time reads a time cell in UTC; NULL is the zero time.
func (c Cell) Time() time.Time {
	if !c.Known {
		return time.Time{}
	}
	return time.UnixMicro(c.Int).UTC()
}

// Float reads a floating-point cell.
func (c Cell) Float() float64 { return math.Float64frombits(uint64(c.Int)) }

// Bool reads a boolean cell; NULL is false.
func (c Cell) Bool() bool { return c.Int != 0 }
