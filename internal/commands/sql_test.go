package commands_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/pipeline"
)

func TestSQLRefusesWhatIsNotOneQuery(t *testing.T) {
	simulate(t, func(r *apptest.Rig) {
		r.Must(pipeline.Done, "import", samplePage)
		made := filepath.Join(r.Dir, "made")
		for _, query := range []string{
			"INSERT INTO users (id) VALUES (1)", "DELETE FROM users", "DROP TABLE users", "COPY users TO '" + made + "'", "ATTACH '" + made + "'",
			"EXPORT DATABASE '" + made + "'", "SELECT 1; SELECT 2", "SELECT 1; DELETE FROM users", "SET threads = 1", "", "-- only a comment",
			"PIVOT tweets ON lang; COPY users TO '" + made + "'", "COPY (PIVOT tweets ON lang) TO '" + made + "'",
		} {
			if result := r.Must(pipeline.Invalid, "sql", query); !isOneLine(result.Stderr) || result.Stdout != "" {
				r.T.Errorf("%s: got %+v", query, result)
			}
		}
		expectText(r.T, r.Must(pipeline.Invalid, "sql", "FROM user").Stderr, `Did you mean "users"?`)
		expectRows(r, "SELECT count(*) FROM users", "3")
		if _, err := os.Stat(made); err == nil {
			r.T.Error("a query wrote a file")
		}
	})
}

func TestSQLTakesAnyQuery(t *testing.T) {
	simulate(t, func(r *apptest.Rig) {
		r.Must(pipeline.Done, "import", samplePage)
		for query, want := range map[string]string{
			"DESCRIBE users":  "followers_count,BIGINT",
			"SHOW TABLES":     "\ntweet_details\n",
			"SUMMARIZE users": "followers_count,BIGINT,37,48210,",
			"PIVOT (SELECT lang FROM tweets) ON lang IN ('en', 'fr')": "en,fr\n3,1\n",
			"SELECT 'it''s' AS a;":                        "a\nit's\n",
			"-- first\nSELECT /* ; */ 1 AS a; -- last":    "a\n1\n",
			"--limit the rows\nSELECT 1 AS a":             "a\n1\n",
			"SELECT 1 AS a, 2 AS a":                       "a,a_1\n1,2\n",
			"SELECT id, lang FROM tweets WHERE false":     "id,lang\n",
			"SELECT min(created_at) AS first FROM tweets": "2026-06-01T09:00:01Z",
		} {
			expectText(r.T, r.Must(pipeline.Done, "sql", query, "--format", "csv").Stdout, want)
		}
		r.Stdin = "\uFEFFSELECT count(*) AS n\r\nFROM tweets;\r\n"
		expectText(r.T, r.Must(pipeline.Done, "sql", "-", "--format=json").Stdout, `{"n":4}`)

		const rows = 300_000
		lines := strings.Fields(r.Must(pipeline.Done, "sql", "--format", "csv", "SELECT i * 7919 % 300000 AS n FROM range(300000) t(i) ORDER BY n DESC").Stdout)
		if len(lines) != rows+1 {
			r.T.Fatalf("got %d lines", len(lines))
		}
		for i, line := range lines[1:] {
			if line != strconv.Itoa(rows-1-i) {
				r.T.Fatalf("row %d is %s", i, line)
			}
		}
	})
}

func TestAWarehouseCanHaveAnyPath(t *testing.T) {
	simulate(t, func(r *apptest.Rig) {
		r.Warehouse = filepath.Join(r.Dir, "id=7", `it's "my" data a=b&c %20 #1 [x] {y,z} *é`)
		next := r.Must(pipeline.Done, "import", samplePage).Stdout
		expectText(r.T, next, `--warehouse '`+strings.ReplaceAll(r.Warehouse, "'", `'\''`)+"'\n")
		r.Must(pipeline.Done, "verify")
		if err := os.Remove(filepath.Join(r.Warehouse, "sorsa.duckdb")); err != nil {
			r.T.Fatal(err)
		}
		expectRows(r, "SELECT min(id), count(*) FROM users", "101 3")
		r.Must(pipeline.Done, "rebuild", "--replay")
		expectRows(r, "SELECT min(id), count(*), (SELECT count(*) FROM responses) FROM users", "101 3 1")
	})
}
