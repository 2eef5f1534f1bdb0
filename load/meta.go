package load

import (
	"context"
	"fmt"
	"slices"

	"sorsa-etl/load/duck"
	"sorsa-etl/load/migrate"
	"sorsa-etl/load/publish"
	"sorsa-etl/schemas"
)

// meta is the row of etl.meta.
type meta struct {
	FormatVersion int
	Warehouse     string
	Generation    int64
	Views         string
}

func readMeta(engine *duck.Engine, catalog string) (m meta, err error) {
	err = engine.With(context.Background(), func(s *duck.Session) (err error) {
		// Only this column is sure to be in a newer format.
		format, err := s.Number("SELECT format_version FROM " + catalog + ".etl.meta")
		if err != nil {
			return fmt.Errorf("sorsa.duckdb is not a sorsa-etl warehouse: %w", err)
		}
		if err := migrate.Check(int(format)); err != nil {
			return err
		}
		m, err = duck.One[meta](s, "FROM "+catalog+".etl.meta")
		return err
	})
	return m, err
}

// isBehind reports whether the file is an old copy of what was published.
func (m meta) isBehind(published publish.Manifest) bool {
	return m.Warehouse == published.Warehouse && m.Generation < published.Generation
}

// source returns the tables of the file, which is attached as migrate.Old.
func (m meta) source(s *duck.Session, published publish.Manifest) (migrate.Source, error) {
	var tables []string
	for _, file := range published.Files {
		tables = append(tables, file.Table)
	}
	return migrate.OldFile(s, m.FormatVersion, tables)
}

// createTables makes every table and view of today's format, empty.
func (m meta) createTables(s *duck.Session) error {
	ddl := "CREATE SCHEMA IF NOT EXISTS etl;"
	for _, table := range slices.Concat(schemas.Bookkeeping, schemas.All) {
		ddl += table.DDL()
	}
	m.FormatVersion, m.Views = schemas.FormatVersion, schemas.Digest()
	return s.Transact(func() error {
		if err := s.Exec(ddl + schemas.ViewsDDL()); err != nil {
			return err
		}
		return s.Insert(schemas.Meta.Name, schemas.Meta.Columns, slices.Values([]schemas.Row{schemas.Put(schemas.Meta, m).Row}))
	})
}
