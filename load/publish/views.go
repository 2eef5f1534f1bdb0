package publish

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"sorsa-etl/internal/durable"
	"sorsa-etl/load/archive"
	"sorsa-etl/load/duck"
	"sorsa-etl/schemas"
)

// View defines a table's name over a Parquet folder. A reader who sees the folder
// elsewhere runs SET VARIABLE parquet_root = '…'.
func View(table *schemas.Table, root Dir) string {
	read := fmt.Sprintf("read_parquet(coalesce(getvariable('parquet_root'), %s) || '/%s/", schemas.Literal(root.Glob()), table.Name)
	if table != schemas.Responses {
		return fmt.Sprintf("%s AS FROM %s%s', hive_partitioning = false);\n", table.Name, read, PartPattern)
	}
	return fmt.Sprintf("%s AS SELECT * EXCLUDE (filename) FROM %s[0-9]*.parquet', hive_partitioning = false, filename = true) WHERE regexp_matches(filename, %s);\n",
		table.Name, read, schemas.Literal(archive.NamePattern))
}

// Views replaces views.duckdb, beside dir, if its views or its root have changed.
// The old file is never opened, so whoever holds it blocks nothing. root is where
// its readers see dir; once given it holds, or any pull would undo the job's.
func Views(engine *duck.Engine, dir Dir, root, tempDir string) error {
	warehouse := Dir(filepath.Dir(string(dir)))
	const file, stampFile = "views.duckdb", ".views"
	written, _ := os.ReadFile(warehouse.Path(stampFile))
	_, remembered, _ := strings.Cut(string(written), "\x00")
	root = cmp.Or(root, remembered)
	stamp := schemas.Digest() + " " + string(dir) + "\x00" + root
	if string(written) == stamp && warehouse.Has(file) {
		return nil
	}
	temp := filepath.Join(tempDir, file)
	if err := engine.Attach(temp, "views"); err != nil {
		return err
	}
	// DuckDB checks a view as it makes it, so the session reads from where the files
	// really are, whatever root the views store.
	ddl := "USE views; SET VARIABLE parquet_root = " + schemas.Literal(dir.Glob()) + "; CREATE SCHEMA etl;\n"
	for _, table := range append([]*schemas.Table{schemas.Responses}, schemas.All...) {
		ddl += "CREATE VIEW " + View(table, cmp.Or(Dir(root), dir)) + table.Comments("VIEW")
	}
	err := engine.With(context.Background(), func(s *duck.Session) error {
		return s.Transact(func() error { return s.Exec(ddl + schemas.ViewsDDL()) })
	})
	if err := cmp.Or(err, engine.Exec("CHECKPOINT views; DETACH views")); err != nil {
		return fmt.Errorf("write views.duckdb: %w", err)
	}
	// After a kill, the old stamp must not vouch for the new file.
	if err := durable.Remove(warehouse.Path(stampFile)); err != nil {
		return err
	}
	if err := durable.Rename(temp, warehouse.Path(file)); err != nil {
		return err
	}
	return durable.WriteFile(warehouse.Path(stampFile), []byte(stamp))
}
