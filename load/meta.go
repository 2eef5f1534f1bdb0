package load

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"sorsa-etl/schemas"
)

// These two tables describe the DuckDB file itself, so they are not published.
const bookkeepingDDL = `
CREATE TABLE etl.meta (format_version BIGINT, warehouse VARCHAR, generation BIGINT, views VARCHAR);
COMMENT ON TABLE etl.meta IS 'One row that describes this file.';
COMMENT ON COLUMN etl.meta.format_version IS 'The layout of the warehouse. A program refuses one newer than its own.';
COMMENT ON COLUMN etl.meta.warehouse IS 'A random id that parquet/manifest.json shares.';
COMMENT ON COLUMN etl.meta.generation IS 'The last publish that this file began.';
COMMENT ON COLUMN etl.meta.views IS 'A hash of the views, which are made again when it changes.';
CREATE TABLE etl.unpublished (commit_id BIGINT, table_name VARCHAR, part BIGINT);
COMMENT ON TABLE etl.unpublished IS 'One row for each Parquet file that a commit has left behind.';
COMMENT ON COLUMN etl.unpublished.commit_id IS 'The commit.';
COMMENT ON COLUMN etl.unpublished.table_name IS 'The table.';
COMMENT ON COLUMN etl.unpublished.part IS 'The number of the file.';
`

var bookkeepingTables = []string{"etl.meta", "etl.unpublished"}

type meta struct {
	warehouse  string
	generation int64
	views      string
}

func readMeta(s *session) (meta, error) {
	version, err := s.number("SELECT format_version FROM etl.meta")
	if err != nil {
		return meta{}, fmt.Errorf("sorsa.duckdb is not a sorsa-etl warehouse: %w", err)
	}
	if err := checkFormat(version); err != nil {
		return meta{}, err
	}
	row, err := s.queryRow("SELECT warehouse, generation, views FROM etl.meta")
	if err != nil {
		return meta{}, err
	}
	return meta{warehouse: row[0].Text, generation: row[1].Int, views: row[2].Text}, nil
}

// createTables makes every table and view, empty.
func createTables(s *session, warehouse string, generation int64) error {
	var ddl strings.Builder
	ddl.WriteString("CREATE SCHEMA IF NOT EXISTS etl;" + bookkeepingDDL)
	for _, table := range schemas.All {
		ddl.WriteString(table.DDL())
	}
	ddl.WriteString(schemas.ViewsDDL())
	return s.transact(func() error {
		return s.exec(ddl.String()+"INSERT INTO etl.meta VALUES ($1, $2, $3, $4)", schemas.FormatVersion, warehouse, generation, viewsDigest())
	})
}

func viewsDigest() string {
	sum := sha256.Sum256([]byte(schemas.ViewsDDL()))
	return hex.EncodeToString(sum[:8])
}
