package schemas

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// Identifier quotes a name for SQL.
func Identifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Identifiers quotes names for SQL, and joins them with commas.
func Identifiers(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = Identifier(name)
	}
	return strings.Join(quoted, ", ")
}

// Literal quotes text for the places in SQL that take no parameter.
func Literal(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }

// Definitions lists columns with their types, as CREATE TABLE takes them.
func Definitions(columns []Column) string {
	definitions := make([]string, len(columns))
	for i, c := range columns {
		definitions[i] = Identifier(c.Name) + " " + SQLType(c.Type)
	}
	return strings.Join(definitions, ", ")
}

// Stored lists the table's columns followed by PartColumn.
func (t *Table) Stored() []Column {
	if t.NoParts {
		return t.Columns
	}
	return append(t.Columns[:len(t.Columns):len(t.Columns)], columnOf(own(PartColumn, bigint, partComment)))
}

// DDL creates the table. It has no primary key, whose index would have to fit
// in memory; the loader keeps keys unique, and verify checks them.
func (t *Table) DDL() string {
	return fmt.Sprintf("CREATE TABLE %s (%s);\n", t.Name, Definitions(t.Stored())) + t.Comments("TABLE")
}

// Comments describes the TABLE or VIEW that has the table's name.
func (t *Table) Comments(object string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "COMMENT ON %s %s IS %s;\n", object, t.Name, Literal(t.Comment))
	for _, c := range t.Stored() {
		fmt.Fprintf(&b, "COMMENT ON COLUMN %s.%s IS %s;\n", t.Name, Identifier(c.Name), Literal(c.Comment))
	}
	return b.String()
}

// PandasMetadata is the value of Parquet's "pandas" key. Without it pandas
// reads an id column that has a NULL as floats, which rounds the ids.
func (t *Table) PandasMetadata() string {
	var columns []string
	for _, c := range t.Stored() {
		if c.Storage == AsInt {
			columns = append(columns, fmt.Sprintf(
				`{"name":%[1]q,"field_name":%[1]q,"pandas_type":"int64","numpy_type":"Int64","metadata":null}`, c.Name))
		}
	}
	return `{"index_columns":[],"column_indexes":[],"pandas_version":"2.0.0","columns":[` + strings.Join(columns, ",") + `]}`
}

// Digest changes when any table or view does.
func Digest() string {
	ddl := ViewsDDL()
	for _, table := range All {
		ddl += table.DDL()
	}
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(ddl)))
}
