package duck_test

import (
	"database/sql"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"sorsa-etl/load/duck"
	"sorsa-etl/schemas"
)

func session(t *testing.T) *duck.Session {
	t.Helper()
	engine, err := duck.Start(t.TempDir())
	if err == nil {
		err = engine.Attach(":memory:", duck.Catalog)
	}
	if err != nil {
		t.Fatal(err)
	}
	s, err := engine.Session(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = s.Close(), engine.Close() })
	return s
}

type key struct{ Kind, Target string }

type cursor struct {
	Pages int
	key
	Cursor    string
	StartedAt time.Time
	Items     int64
	ItemCount *int64
	Frontier  *time.Time
}

func TestStructsAreWrittenAndReadByName(t *testing.T) {
	s, at := session(t), time.Date(2026, 1, 2, 3, 4, 5, 6000, time.UTC)
	want := []cursor{
		{key: key{"followers", "1"}, Cursor: "c", StartedAt: at, Pages: 2, Items: 400, ItemCount: new(int64(0)), Frontier: &at},
		{key: key{"followers", "2"}, ItemCount: new(int64(7))},
		{key: key{"followers", "3"}},
	}
	var rows []schemas.Row
	for _, c := range want {
		rows = append(rows, schemas.Put(schemas.Cursors, c).Row)
	}
	if err := s.Stage("cursors", schemas.Cursors.Columns, slices.Values(rows)); err != nil {
		t.Fatal(err)
	}
	got, err := duck.All[cursor](s, "SELECT frontier, item_count, items, pages, started_at, cursor, target, kind FROM cursors ORDER BY target")
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
	nulls, err := s.Number("SELECT count(*) FROM cursors WHERE cursor IS NULL AND started_at IS NULL AND restarts IS NULL AND items = 0")
	if err != nil || nulls != 2 {
		t.Errorf("%d rows have NULL for what is empty and 0 for 0, want 2: %v", nulls, err)
	}
	if removal := schemas.Remove(schemas.Cursors, key{"followers", "1"}); !removal.Remove || !slices.Equal(removal.Row, rows[0][:2]) {
		t.Errorf("the removal is %+v", removal)
	}
}

func TestReadingRefusesWhatDoesNotFit(t *testing.T) {
	s := session(t)
	if _, err := duck.All[key](s, "SELECT 'a' AS kind, 1 AS extra WHERE false"); err == nil || !strings.Contains(err.Error(), "extra") {
		t.Errorf("a column with no field gave %v", err)
	}
	if all, err := duck.All[key](s, "SELECT 'a' AS kind WHERE false"); err != nil || all == nil {
		t.Errorf("no rows gave %#v, %v", all, err)
	}
	if _, err := duck.One[key](s, "SELECT 'a' AS kind WHERE false"); !errors.Is(err, sql.ErrNoRows) {
		t.Errorf("one of no rows gave %v", err)
	}
	type numbers struct {
		Sum   int64
		Mean  float64
		Found bool
	}
	if got, err := duck.One[numbers](s, "SELECT sum(range) AS sum, 2 AS mean, true AS found FROM range(4)"); err != nil || got != (numbers{6, 2, true}) {
		t.Errorf("got %+v, %v", got, err)
	}
}
