package load

import (
	"slices"

	"sorsa-etl/schemas"
)

// carryOverOwnObjects copies what users made in the old file: tables with their
// rows, views, macros, types, sequences and indexes. DuckDB copies only all
// definitions at once, so the warehouse's own are dropped afterwards.
func carryOverOwnObjects(s *session) error {
	if err := s.exec("COPY FROM DATABASE old TO " + catalog + " (SCHEMA)"); err != nil {
		return err
	}
	ours := slices.Clone(bookkeepingTables)
	for _, table := range schemas.All {
		ours = append(ours, table.Name)
	}
	// In order of creation, so that a foreign key finds its rows.
	tables, err := s.query(`SELECT schema_name, table_name, if(schema_name = 'main', '', schema_name || '.') || table_name
		FROM duckdb_tables() WHERE database_name = $1 ORDER BY table_oid`, catalog)
	if err != nil {
		return err
	}
	for _, table := range tables {
		name := schemas.Identifier(table[0].Text) + "." + schemas.Identifier(table[1].Text)
		statement := "INSERT INTO " + catalog + "." + name + " FROM old." + name
		if slices.Contains(ours, table[2].Text) {
			statement = "DROP TABLE " + catalog + "." + name
		}
		if err := s.exec(statement); err != nil {
			return err
		}
	}
	return nil
}
