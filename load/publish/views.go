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

// The files beside the Parquet folder. The stamp says how the views were made.
const (
	viewsName = "views.duckdb"
	stampName = ".views"
)

func (d Dir) beside(name string) string { return filepath.Join(filepath.Dir(string(d)), name) }

func (d Dir) hasViews() bool { return Dir(filepath.Dir(string(d))).Has(viewsName) }

type viewsStamp struct {
	digest string
	// dir is where the Parquet folder was, and root where its readers see it, if elsewhere.
	dir, root Dir
}

// readStamp returns the zero stamp if there is none.
func readStamp(dir Dir) viewsStamp {
	text, _ := os.ReadFile(dir.beside(stampName))
	digest, paths, _ := strings.Cut(string(text), " ")
	was, root, _ := strings.Cut(paths, "\x00")
	return viewsStamp{digest: digest, dir: Dir(was), root: Dir(root)}
}

func (s viewsStamp) write() error {
	return durable.WriteFile(s.dir.beside(stampName), fmt.Appendf(nil, "%s %s\x00%s", s.digest, s.dir, s.root))
}

// leftBehind reports whether the views read the place that dir was moved or copied
// from. A root that names another place is the user's choice.
func (s viewsStamp) leftBehind(dir Dir) bool {
	return !sameFolder(s.dir, dir) && (s.root == "" || sameFolder(s.root, s.dir))
}

func sameFolder(a, b Dir) bool {
	first, firstErr := os.Stat(string(a))
	second, secondErr := os.Stat(string(b))
	return a == b || firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// ViewsAreMisplaced reports whether views.duckdb was made for another folder, or
// for an unknown one.
func (d Dir) ViewsAreMisplaced() bool { return d.hasViews() && readStamp(d).leftBehind(d) }

// Views replaces views.duckdb, beside dir, if its views or its root have changed.
// The old file is never opened, so whoever holds it blocks nothing. root is where
// its readers see dir; once given it holds, or any pull would undo the job's.
func Views(engine *duck.Engine, dir Dir, root, tempDir string) error {
	written := readStamp(dir)
	stamp := viewsStamp{digest: schemas.Digest(), dir: dir, root: Dir(root)}
	if root == "" && !written.leftBehind(dir) {
		stamp.root = written.root
	}
	if written == stamp && dir.hasViews() {
		return nil
	}
	temp := filepath.Join(tempDir, viewsName)
	if err := engine.Attach(temp, "views"); err != nil {
		return err
	}
	// DuckDB checks a view as it makes it, so the session reads from where the files
	// really are, whatever root the views store.
	ddl := "USE views; SET VARIABLE parquet_root = " + schemas.Literal(dir.Glob()) + "; CREATE SCHEMA etl;\n"
	for _, table := range append([]*schemas.Table{schemas.Responses}, schemas.All...) {
		ddl += "CREATE VIEW " + View(table, cmp.Or(stamp.root, dir)) + table.Comments("VIEW")
	}
	err := engine.With(context.Background(), func(s *duck.Session) error {
		return s.Transact(func() error { return s.Exec(ddl + schemas.ViewsDDL()) })
	})
	if err := cmp.Or(err, engine.Exec("CHECKPOINT views; DETACH views")); err != nil {
		return fmt.Errorf("write views.duckdb: %w", err)
	}
	// After a kill, the old stamp must not vouch for the new file.
	if err := durable.Remove(dir.beside(stampName)); err != nil {
		return err
	}
	if err := durable.Rename(temp, dir.beside(viewsName)); err != nil {
		return err
	}
	return stamp.write()
}
