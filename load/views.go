package load

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"sorsa-etl/internal/durable"
	"sorsa-etl/schemas"
)

// parquetView defines a table's name over parquet/. A reader who sees the folder
// elsewhere runs SET VARIABLE parquet_root = '…'.
func parquetView(table *schemas.Table, root string) string {
	files := partPattern
	if table == schemas.Responses {
		files = "[0-9]*.parquet"
	}
	return fmt.Sprintf("%s AS FROM %s;\n", table.Name, readParquet(fmt.Sprintf(
		"coalesce(getvariable('parquet_root'), %s) || '/%s/%s'", schemas.Literal(globEscaper.Replace(root)), table.Name, files)))
}

// createParquetViews makes every name of the warehouse a view over parquet/.
// DuckDB checks a view as it makes it, so the session reads from where the files
// really are, whatever root the views store.
func (f Folder) createParquetViews(s *session, root string) error {
	var ddl strings.Builder
	ddl.WriteString("SET VARIABLE parquet_root = " + schemas.Literal(globEscaper.Replace(f.Parquet())) + "; CREATE SCHEMA etl;\n")
	for _, table := range append([]*schemas.Table{schemas.Responses}, schemas.All...) {
		ddl.WriteString("CREATE VIEW " + parquetView(table, root) + table.Comments("VIEW"))
	}
	return s.transact(func() error { return s.exec(ddl.String() + schemas.ViewsDDL()) })
}

// writeViews replaces views.duckdb by rename if its views or its root have
// changed. The old file is never opened, so whoever holds it blocks nothing.
func (w *Warehouse) writeViews() error {
	stampFile := w.Folder.path(".views")
	written, _ := os.ReadFile(stampFile)
	// A root that was given holds until another is, or any pull would undo the job's.
	_, remembered, _ := strings.Cut(string(written), "\x00")
	given := cmp.Or(w.options.ViewsRoot, remembered)
	root, stamp := cmp.Or(given, w.Folder.Parquet()), viewsDigest()+" "+w.Folder.Parquet()+"\x00"+given
	if string(written) == stamp && exists(w.Folder.views()) {
		return nil
	}
	temp := filepath.Join(w.Folder.temp(), "views.duckdb")
	if err := w.attach(temp, "views"); err != nil {
		return err
	}
	err := w.with(context.Background(), "views", func(s *session) error { return w.Folder.createParquetViews(s, root) })
	if err = cmp.Or(err, w.exec("CHECKPOINT views; DETACH views")); err != nil {
		return fmt.Errorf("write views.duckdb: %w", err)
	}
	// After a kill, the old stamp must not vouch for the new file.
	if err := removeIfThere(stampFile); err != nil {
		return err
	}
	if err := durable.Rename(temp, w.Folder.views()); err != nil {
		return err
	}
	return renameio.WriteFile(stampFile, []byte(stamp), 0o666, renameio.WithTempDir(w.Folder.temp()))
}
