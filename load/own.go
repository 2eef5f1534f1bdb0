package load

import (
	"fmt"
	"slices"
	"strings"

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
		if slices.Contains(ours, table[2].Text) {
			err = s.exec("DROP TABLE " + catalog + "." + name)
		} else {
			err = copyOwnRows(s, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func copyOwnRows(s *session, table string) error {
	columns, err := s.query("SELECT column_name FROM (DESCRIBE old." + table + ")")
	if err != nil {
		return err
	}
	insert := func(names ...string) string {
		return fmt.Sprintf("INSERT INTO %s.%s (%s) SELECT %[3]s FROM old.%[2]s", catalog, table, schemas.Identifiers(names))
	}
	var stored []string
	for _, column := range columns {
		// The catalog does not say which columns are generated, but they refuse an INSERT.
		if err := s.exec("EXPLAIN " + insert(column[0].Text)); err == nil || !strings.Contains(err.Error(), "generated column") {
			stored = append(stored, column[0].Text)
		}
	}
	return s.exec(insert(stored...))
}
