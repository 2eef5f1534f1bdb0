package migrate

import (
	"fmt"
	"slices"
	"strings"

	"sorsa-etl/load/duck"
	"sorsa-etl/schemas"
)

// Old is the name under which the old DuckDB file is attached.
const Old = "old"

// storedTable is a table of a DuckDB file.
type storedTable struct {
	// Name is as schemas writes it, and Quoted has its schema too.
	Name, Quoted string
}

func (t storedTable) isAmong(tables ...[]*schemas.Table) bool {
	return slices.ContainsFunc(slices.Concat(tables...), func(table *schemas.Table) bool { return table.Name == t.Name })
}

// tablesOf lists a file's tables in order of creation, so that a foreign key
// comes after the table that it refers to.
func tablesOf(s *duck.Session, catalog string) ([]storedTable, error) {
	return duck.All[storedTable](s, `SELECT if(schema_name = 'main', '', schema_name || '.') || table_name AS name,
		format('"{}"."{}"', replace(schema_name, '"', '""'), replace(table_name, '"', '""')) AS quoted
		FROM duckdb_tables() WHERE database_name = $1 ORDER BY table_oid`, catalog)
}

// OldFile returns the tables of the old file. One that was published and has
// been dropped from the file fails when it is read, so it is not taken for new.
func OldFile(s *duck.Session, format int, published []string) (Source, error) {
	tables, err := tablesOf(s, Old)
	for _, table := range tables {
		published = append(published, table.Name)
	}
	source := Source{Format: format, Tables: make(map[string]string)}
	for _, name := range published {
		source.Tables[name] = Old + "." + name
	}
	return source, err
}

// copyDefinitions copies the old file's tables, views, macros, types, sequences
// and indexes, without rows. DuckDB copies only all of them at once.
func copyDefinitions(s *duck.Session) ([]storedTable, error) {
	if err := s.Exec("COPY FROM DATABASE " + Old + " TO " + duck.Catalog + " (SCHEMA)"); err != nil {
		return nil, err
	}
	return tablesOf(s, duck.Catalog)
}

// ShowUsersObjects lets queries read what users made in the old file, and its
// bookkeeping, with no copy of the rows.
func ShowUsersObjects(s *duck.Session) error {
	tables, err := copyDefinitions(s)
	for _, table := range slices.Backward(tables) {
		if err := s.Exec(fmt.Sprintf("DROP TABLE %[1]s; CREATE VIEW %[1]s AS FROM %[2]s.%[1]s", table.Quoted, Old)); err != nil {
			return err
		}
	}
	return err
}

// CopyUsersObjects copies what users made in the old file, with its rows.
func CopyUsersObjects(s *duck.Session) error {
	tables, err := copyDefinitions(s)
	if err != nil {
		return err
	}
	for _, table := range tables {
		if table.isAmong(schemas.All, schemas.Bookkeeping) {
			err = s.Exec("DROP TABLE " + table.Quoted)
		} else {
			err = copyRows(s, table.Quoted)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func copyRows(s *duck.Session, table string) error {
	columns, err := duck.Describe(s, "FROM "+Old+"."+table)
	if err != nil {
		return err
	}
	insert := func(names ...string) string {
		return fmt.Sprintf("INSERT INTO %[1]s (%[2]s) SELECT %[2]s FROM %[3]s.%[1]s", table, schemas.Identifiers(names), Old)
	}
	var stored []string
	for _, column := range columns {
		// The catalog does not say which columns are generated, but they refuse an INSERT.
		if err := s.Exec("EXPLAIN " + insert(column.Name)); err == nil || !strings.Contains(err.Error(), "generated column") {
			stored = append(stored, column.Name)
		}
	}
	return s.Exec(insert(stored...))
}
