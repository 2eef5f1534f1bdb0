package crash

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/duckdb/duckdb-go/v2"

	"sorsa-etl/schemas"
)

// inspector reads a warehouse as a user would, without the product's code.
type inspector struct {
	test *testing.T
	db   *sql.DB
}

func newInspector(t *testing.T) *inspector {
	t.Helper()
	connector, err := duckdb.NewConnector("?autoinstall_known_extensions=false&autoload_known_extensions=false&threads=1", nil)
	must(t, err)
	in := &inspector{test: t, db: sql.OpenDB(connector)}
	// One connection, so that USE and SET last.
	in.db.SetMaxOpenConns(1)
	t.Cleanup(func() { must(t, in.db.Close()) })
	in.exec("SET TimeZone = 'UTC'")
	return in
}

func (in *inspector) exec(statements string) {
	in.test.Helper()
	if _, err := in.db.Exec(statements); err != nil {
		in.test.Fatalf("%.300s: %v", statements, err)
	}
}

func (in *inspector) text(query string) string {
	in.test.Helper()
	var value sql.NullString
	if err := in.db.QueryRow(query).Scan(&value); err != nil {
		in.test.Fatalf("%.300s: %v", query, err)
	}
	return value.String
}

func (in *inspector) number(query string) (n int) {
	in.test.Helper()
	if err := in.db.QueryRow(query).Scan(&n); err != nil {
		in.test.Fatalf("%.300s: %v", query, err)
	}
	return n
}

// open makes a database file the one that queries name, and holds it until the
// returned function is called.
func (in *inspector) open(path, mode string) (closeFile func()) {
	in.test.Helper()
	in.exec(fmt.Sprintf("ATTACH %s AS sorsa (%s); USE sorsa", schemas.Literal(path), mode))
	return func() { in.exec("USE memory; DETACH sorsa") }
}

func (in *inspector) numberIn(path, query string) int {
	in.test.Helper()
	defer in.open(path, "READ_ONLY")()
	return in.number(query)
}

func (in *inspector) edit(path, statements string) {
	in.test.Helper()
	defer in.open(path, "READ_WRITE")()
	in.exec(statements)
}

// content is a count and a checksum of rows, by the name of their table.
type content map[string]string

func (in *inspector) checksum(rows string) string {
	in.test.Helper()
	return in.text("SELECT count(*) || ' rows, sum ' || coalesce(sum(hash(r)), 0) FROM (" + rows + ") r")
}

// tables sums up every column of every table in a database file.
func (in *inspector) tables(path string) content {
	in.test.Helper()
	defer in.open(path, "READ_ONLY")()
	all := content{}
	for _, table := range schemas.All {
		all[table.Name] = in.checksum("FROM " + table.Name)
	}
	return all
}

// published is tables for a Parquet folder.
func (in *inspector) published(parquet string) content {
	in.test.Helper()
	all := content{}
	for _, table := range schemas.All {
		all[table.Name] = in.checksum("FROM " + glob(parquet, table))
	}
	return all
}

func glob(parquet string, table *schemas.Table) string {
	return "read_parquet(" + schemas.Literal(filepath.Join(parquet, table.Name, "**", "*.parquet")) + ")"
}

// timeless selects what two runs of one job agree on, whenever they ran.
var timeless = map[string]string{
	"users":           "SELECT * EXCLUDE (first_seen_at, last_seen_at, _part) FROM users",
	"tweets":          "SELECT * EXCLUDE (first_seen_at, last_seen_at, _part) FROM tweets",
	"user_history":    "SELECT DISTINCT user_id FROM user_history",
	"tweet_history":   "SELECT DISTINCT tweet_id FROM tweet_history",
	"tweet_sources":   "SELECT tweet_id, kind, target FROM tweet_sources",
	"follows":         "SELECT follower_id, followed_id, ended_at FROM follows",
	"etl.cursors":     "SELECT kind, target FROM etl.cursors",
	"etl.fetches":     "SELECT kind, target FROM etl.fetches",
	"etl.targets":     "SELECT source, kind, target, listed FROM etl.targets",
	"etl.unavailable": "SELECT kind, target FROM etl.unavailable",
}

func (in *inspector) collected(path string) content {
	in.test.Helper()
	defer in.open(path, "READ_ONLY")()
	all := content{}
	for name, rows := range timeless {
		all[name] = in.checksum(rows)
	}
	return all
}

// differences names the tables in which c is not what another source has.
func (c content) differences(source string, other content) (problems []string) {
	for name, want := range other {
		if c[name] != want {
			problems = append(problems, fmt.Sprintf("%s has %s, but %s in %s", name, c[name], want, source))
		}
	}
	return problems
}

// insert fills a table of the inspector's own with rows of SQL values.
func (in *inspector) insert(table string, rows []string) {
	in.test.Helper()
	in.exec("INSERT INTO memory." + table + " VALUES (" + strings.Join(rows, "), (") + ")")
}
