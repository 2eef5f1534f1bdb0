package schemas_test

import (
	"database/sql"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	_ "github.com/duckdb/duckdb-go/v2"

	"sorsa-etl/schemas"
)

// openDuckDB returns a database in memory in which these statements have run.
func openDuckDB(t *testing.T, statements string) *sql.DB {
	t.Helper()
	db, err := sql.Open("duckdb", "?autoinstall_known_extensions=false")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	if _, err := db.Exec(statements); err != nil {
		t.Fatal(err)
	}
	return db
}

func allDDL() string {
	ddl := "CREATE SCHEMA etl;"
	for _, table := range everyTable {
		ddl += table.DDL()
	}
	return ddl + schemas.ViewsDDL()
}

// wantRows compares the rows of a query, each with its values joined by spaces.
func wantRows(t *testing.T, db *sql.DB, query string, want ...string) {
	t.Helper()
	rows, err := db.Query("SELECT concat_ws(' ', *COLUMNS(*)) FROM (" + query + ")")
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	defer func() { _ = rows.Close() }()
	var got []string
	for rows.Next() {
		var row string
		if err := rows.Scan(&row); err != nil {
			t.Fatal(err)
		}
		got = append(got, row)
	}
	if err := rows.Err(); err != nil || !slices.Equal(got, want) {
		t.Errorf("%s: got %q, %v; want %q", query, got, err, want)
	}
}

func TestDuckDBMakesEveryTableAsDeclared(t *testing.T) {
	db := openDuckDB(t, allDDL())
	for _, table := range everyTable {
		where := " WHERE replace(schema_name || '.', 'main.', '') || table_name = " + schemas.Literal(table.Name)
		wantRows(t, db, "SELECT comment FROM duckdb_tables()"+where, table.Comment)
		var columns []string
		for _, column := range table.Stored() {
			columns = append(columns, column.Name+" "+column.Comment)
		}
		wantRows(t, db, "SELECT column_name, comment FROM duckdb_columns()"+where+" ORDER BY column_index", columns...)
		if hasPart := strings.HasPrefix(columns[len(columns)-1], schemas.PartColumn+" "); hasPart == (table == schemas.Responses) {
			t.Errorf("%s ends with %s: %v", table.Name, schemas.PartColumn, hasPart)
		}
	}
	for _, view := range schemas.Views {
		wantRows(t, db, "SELECT count(*) FROM "+view.Name, "0")
		wantRows(t, db, "SELECT comment FROM duckdb_views() WHERE view_name = "+schemas.Literal(view.Name), view.Comment)
	}
}

func TestTypes(t *testing.T) {
	db, text := openDuckDB(t, "SELECT 1"), arrow.BinaryTypes.String
	pair := arrow.StructOf(arrow.Field{Name: "order", Type: text}, arrow.Field{Name: "ids", Type: arrow.ListOf(arrow.PrimitiveTypes.Int64)})
	for _, c := range []struct {
		arrow   arrow.DataType
		duckDB  string
		storage schemas.Storage
	}{
		{arrow.PrimitiveTypes.Int64, "BIGINT", schemas.AsInt},
		{arrow.PrimitiveTypes.Float64, "DOUBLE", schemas.AsFloat},
		{arrow.FixedWidthTypes.Boolean, "BOOLEAN", schemas.AsBool},
		{arrow.FixedWidthTypes.Timestamp_us, "TIMESTAMP WITH TIME ZONE", schemas.AsTime},
		{text, "VARCHAR", schemas.AsText},
		{arrow.BinaryTypes.Binary, "BLOB", schemas.AsText},
		{arrow.ListOf(text), "VARCHAR[]", schemas.AsJSON},
		{pair, `STRUCT("order" VARCHAR, ids BIGINT[])`, schemas.AsJSON},
		{arrow.ListOf(pair), `STRUCT("order" VARCHAR, ids BIGINT[])[]`, schemas.AsJSON},
	} {
		wantRows(t, db, "SELECT typeof(NULL::"+schemas.SQLType(c.arrow)+")", c.duckDB)
		if got := schemas.StorageOf(c.arrow); got != c.storage {
			t.Errorf("%s is stored as %d, want %d", c.arrow, got, c.storage)
		}
	}
}

func TestAwkwardNamesAndTextSurviveQuoting(t *testing.T) {
	db := openDuckDB(t, "SELECT 1")
	for _, text := range []string{"select", "two words", `a"b`, `""`, "it's", `back\`, "a.b, c", "x'); SELECT 1; --", `x"; SELECT 1; --`, "$1 ?", "line\nbreak", "池"} {
		wantRows(t, db, "SELECT "+schemas.Literal(text), text)
		wantRows(t, db, "SELECT column_name FROM (DESCRIBE FROM (VALUES (1, 2)) v("+schemas.Identifiers([]string{text, "next"})+"))", text, "next")
	}
}
