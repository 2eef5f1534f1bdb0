package schemas_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"sorsa-etl/schemas"
)

func TestOnlyEmptyTextAndTheZeroTimeAreNull(t *testing.T) {
	for _, c := range []struct {
		name string
		cell schemas.Cell
		null bool
	}{
		{"empty text", schemas.Text(""), true},
		{"the zero time", schemas.Time(time.Time{}), true},
		{"a space", schemas.Text(" "), false},
		{"the start of 1970", schemas.Time(time.Unix(0, 0)), false},
		{"0", schemas.Int(0), false},
		{"0.0", schemas.Float(0), false},
		{"false", schemas.Bool(false), false},
	} {
		if isNull := c.cell == (schemas.Cell{}); isNull != c.null || c.cell.Known == c.null {
			t.Errorf("%s is %#v", c.name, c.cell)
		}
	}
	if null := (schemas.Cell{}); null.Bool() || !null.Time().IsZero() {
		t.Errorf("NULL reads as %v and %v", null.Bool(), null.Time())
	}
}

func TestCellsGiveBackTheirValues(t *testing.T) {
	for _, f := range []float64{0, -1.5, 0.1, math.MaxFloat64, math.Inf(-1)} {
		if got := schemas.Float(f).Float(); got != f {
			t.Errorf("%v came back as %v", f, got)
		}
	}
	for _, b := range []bool{true, false} {
		if got := schemas.Bool(b).Bool(); got != b {
			t.Errorf("%v came back as %v", b, got)
		}
	}
	at := time.Date(2026, 6, 1, 11, 30, 0, 123456789, time.FixedZone("", 2*60*60))
	if got, want := schemas.Time(at).Time().Format(time.RFC3339Nano), "2026-06-01T09:30:00.123456Z"; got != want {
		t.Errorf("%v came back as %s, want %s", at, got, want)
	}
}

func TestPutFillsARowWithNulls(t *testing.T) {
	key := schemas.Int(7)
	want := make(schemas.Row, len(schemas.Users.Columns))
	want[0] = key
	if put := schemas.Users.Put(key); put.Table != schemas.Users || put.Remove || !slices.Equal(put.Row, want) {
		t.Errorf("Put gave %v", put)
	}
	if remove := schemas.Users.Remove(key); remove.Table != schemas.Users || !remove.Remove || !slices.Equal(remove.Row, want[:1]) {
		t.Errorf("Remove gave %v", remove)
	}
}
