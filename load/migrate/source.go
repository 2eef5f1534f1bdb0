package migrate

import (
	"fmt"
	"slices"
	"strings"

	"sorsa-etl/internal/failpoint"
	"sorsa-etl/load/archive"
	"sorsa-etl/load/duck"
	"sorsa-etl/load/merge"
	"sorsa-etl/schemas"
)

// Source is the tables of a warehouse, in a DuckDB file or in Parquet. The zero
// Source has no rows.
type Source struct {
	Format int
	// Tables holds, by name, the SQL that reads each table that it has.
	Tables map[string]string
}

// Copy fills today's empty tables with the source's rows, each in its old part.
func (src Source) Copy(s *duck.Session) error {
	for _, table := range schemas.All {
		if from, has := src.Tables[table.Name]; has {
			if err := s.Exec("INSERT INTO " + table.Name + " BY NAME FROM " + from); err != nil {
				return fmt.Errorf("copy %s: %w", table.Name, err)
			}
			failpoint.Reach(failpoint.AfterCopiedTable)
		}
	}
	return nil
}

// Upgrade runs the steps that the copied rows lack.
func (src Source) Upgrade(tx *merge.Tx) error {
	for _, step := range src.steps() {
		for _, fill := range step.fills {
			if _, err := tx.InsertQuery(fill.table, fill.sql); err != nil {
				return fmt.Errorf("fill %s for format %d: %w", fill.table.Name, step.format, err)
			}
		}
		for _, mend := range step.mends {
			if _, err := tx.Change(mend.table, mend.sql); err != nil {
				return fmt.Errorf("mend %s for format %d: %w", mend.table.Name, step.format, err)
			}
		}
	}
	return nil
}

// Reread returns the work that follows Upgrade, and needs the warehouse's archive.
func (src Source) Reread(responses archive.Archive) func(*merge.Tx) error {
	return func(tx *merge.Tx) error {
		for _, step := range src.steps() {
			for _, reread := range step.rereads {
				if err := reread(tx, responses); err != nil {
					return fmt.Errorf("mend rows for format %d: %w", step.format, err)
				}
			}
		}
		return nil
	}
}

// Show makes today's tables and views as views over the source, which it leaves
// as it is. New tables are filled, but nothing is mended.
func (src Source) Show(s *duck.Session) error {
	var ddl strings.Builder
	ddl.WriteString("CREATE SCHEMA IF NOT EXISTS etl;")
	view := func(table *schemas.Table, query string) {
		fmt.Fprintf(&ddl, "CREATE OR REPLACE VIEW %s AS %s;\n%s", table.Name, query, table.Comments("VIEW"))
	}
	for _, table := range schemas.All {
		switch from, has := src.Tables[table.Name]; {
		case !has:
			view(table, noRows(table))
		case src.Format < schemas.FormatVersion:
			view(table, Widen(table, from))
		default:
			view(table, "FROM "+from)
		}
	}
	for _, step := range src.steps() {
		for _, fill := range step.fills {
			view(fill.table, Widen(fill.table, "("+fill.sql+")"))
		}
	}
	return s.Transact(func() error { return s.Exec(ddl.String() + schemas.ViewsDDL()) })
}

// steps returns the steps after the source's format, without the fills of tables
// that an interrupted upload has brought already.
func (src Source) steps() (needed []step) {
	for _, step := range steps {
		if step.format > src.Format && len(src.Tables) > 0 {
			step.fills = slices.DeleteFunc(slices.Clone(step.fills), func(fill tableSQL) bool { return src.Tables[fill.table.Name] != "" })
			needed = append(needed, step)
		}
	}
	return needed
}

// Widen is the query that reads rows of any format with today's columns, in
// today's order.
func Widen(table *schemas.Table, from string) string {
	return fmt.Sprintf("SELECT %s FROM (%s UNION ALL BY NAME FROM %s)", schemas.Identifiers(schemas.Names(table.Stored())), noRows(table), from)
}

func noRows(table *schemas.Table) string {
	var columns []string
	for _, c := range table.Stored() {
		columns = append(columns, "NULL::"+schemas.SQLType(c.Type)+" AS "+schemas.Identifier(c.Name))
	}
	return "SELECT " + strings.Join(columns, ", ") + " WHERE false"
}
