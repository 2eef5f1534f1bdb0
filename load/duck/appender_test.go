package duck_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/duckdb/duckdb-go/v2"

	"sorsa-etl/load/duck"
	"sorsa-etl/schemas"
)

func TestInsertedCellsAreReadBackByTheDriver(t *testing.T) {
	var columns []schemas.Column
	for i, of := range []arrow.DataType{
		arrow.PrimitiveTypes.Int64, arrow.PrimitiveTypes.Float64, arrow.FixedWidthTypes.Boolean,
		arrow.FixedWidthTypes.Timestamp_us, arrow.BinaryTypes.String, arrow.ListOf(arrow.BinaryTypes.String),
	} {
		columns = append(columns, schemas.Column{Name: string(rune('a' + i)), Type: of, Storage: schemas.StorageOf(of)})
	}
	dice := rand.New(rand.NewPCG(1, 1))
	var rows []schemas.Row
	for n := range 3*duckdb.GetDataChunkCapacity() + 1 {
		text := strings.Repeat("é", dice.IntN(9)) + strings.Repeat("\x00z", dice.IntN(2)) + strings.Repeat("y", dice.IntN(2))
		if n%1500 == 7 {
			text = strings.Repeat("long ", 300_000)
		}
		row := schemas.Row{
			schemas.Int(int64(dice.Uint64())), schemas.Float(dice.NormFloat64()), schemas.Bool(n%3 == 0),
			schemas.Time(time.UnixMicro(dice.Int64N(2e15))), {Text: text, Known: true}, schemas.Text([]string{"[]", `["a","twelve bytes and more"]`}[n%2]),
		}
		row[dice.IntN(len(row))] = schemas.Cell{}
		rows = append(rows, row)
	}
	broken := schemas.Row{{}, {}, {}, {}, schemas.Text("caf\xe9"), {}}

	s := session(t)
	if err := s.Stage("cells", columns, slices.Values(append(rows, broken))); err != nil {
		t.Fatal(err)
	}
	want := append(rows, make(schemas.Row, len(columns)))
	var got []schemas.Row
	err := s.EachRow("SELECT "+duck.AsCells(columns)+" FROM cells", func(row schemas.Row) { got = append(got, slices.Clone(row)) })
	if err != nil || !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("%d rows came back for %d, or they differ: %v", len(got), len(want), err)
	}
	if err := s.Insert("absent", columns, slices.Values(rows[:1])); err == nil || !strings.Contains(err.Error(), "absent") {
		t.Errorf("an insert into no table gave %v", err)
	}
}
