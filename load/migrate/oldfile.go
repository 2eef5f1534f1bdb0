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

// object is a table or a view of a DuckDB file.
type object struct {
	// Name is as schemas writes it, and Bare lacks the schema. NewBare is its name in the new file.
	Name, Schema, Bare, NewBare string
	IsView                      bool
}

func (o object) inSchema(bare string) string {
	return schemas.Identifier(o.Schema) + "." + schemas.Identifier(bare)
}

func (o object) inOldFile() string { return Old + "." + o.inSchema(o.Bare) }
func (o object) inNewFile() string { return o.inSchema(o.NewBare) }

// objectsOf lists a file's tables and views in order of creation, so that a foreign
// key comes after the table that it refers to.
func objectsOf(s *duck.Session, catalog string) ([]object, error) {
	return duck.All[object](s, `SELECT if(schema_name = 'main', '', schema_name || '.') || bare AS name, schema_name AS schema, bare, bare AS new_bare, is_view FROM (
			SELECT database_name, schema_name, table_name AS bare, false AS is_view, table_oid AS oid FROM duckdb_tables()
			UNION ALL
			SELECT database_name, schema_name, view_name, true, view_oid FROM duckdb_views() WHERE NOT internal
		) WHERE database_name = $1 ORDER BY oid`, catalog)
}

// OldFile returns the tables of the old file. One that was published and has
// been dropped from the file fails when it is read, so it is not taken for new.
func OldFile(s *duck.Session, format int, published []string) (Source, error) {
	objects, err := objectsOf(s, Old)
	for _, o := range objects {
		if !o.IsView && o.isOurs(format) {
			published = append(published, o.Name)
		}
	}
	source := Source{Format: format, Tables: make(map[string]string)}
	for _, name := range published {
		source.Tables[name] = Old + "." + name
	}
	return source, err
}

// definitions is what copyDefinitions has copied from a file of a format.
type definitions struct {
	format  int
	tables  []object
	renamed []Renamed
}

// copyDefinitions copies the old file's tables, views, macros, types, sequences
// and indexes, without rows. DuckDB copies only all of them at once.
func copyDefinitions(s *duck.Session) (definitions, error) {
	if err := s.Exec("COPY FROM DATABASE " + Old + " TO " + duck.Catalog + " (SCHEMA)"); err != nil {
		return definitions{}, err
	}
	objects, err := objectsOf(s, duck.Catalog)
	format := int64(schemas.FormatVersion)
	if slices.ContainsFunc(objects, func(o object) bool { return o.Name == schemas.Meta.Name }) {
		format, err = s.Number("SELECT format_version FROM " + Old + "." + schemas.Meta.Name)
	}
	if err != nil {
		return definitions{}, err
	}
	renamed, err := renameClashes(s, objects, int(format))
	return definitions{int(format), slices.DeleteFunc(objects, func(o object) bool { return o.IsView }), renamed}, err
}

// ShowUsersObjects lets queries read what users made in the old file, and its
// bookkeeping, with no copy of the rows.
func ShowUsersObjects(s *duck.Session) error {
	copied, err := copyDefinitions(s)
	if err != nil {
		return err
	}
	for _, table := range slices.Backward(copied.tables) {
		if err := s.Exec(fmt.Sprintf("DROP TABLE %[1]s; CREATE VIEW %[1]s AS FROM %[2]s", table.inNewFile(), table.inOldFile())); err != nil {
			return err
		}
	}
	return nil
}

// CopyUsersObjects copies what users made in the old file, with its rows.
func CopyUsersObjects(s *duck.Session) ([]Renamed, error) {
	copied, err := copyDefinitions(s)
	for _, table := range copied.tables {
		switch {
		case err != nil:
		case table.isOurs(copied.format):
			err = s.Exec("DROP TABLE " + table.inNewFile())
		default:
			err = copyRows(s, table)
		}
	}
	return copied.renamed, err
}

func copyRows(s *duck.Session, table object) error {
	columns, err := duck.Describe(s, "FROM "+table.inOldFile())
	if err != nil {
		return err
	}
	insert := func(names ...string) string {
		return fmt.Sprintf("INSERT INTO %[1]s (%[2]s) SELECT %[2]s FROM %[3]s", table.inNewFile(), schemas.Identifiers(names), table.inOldFile())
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
