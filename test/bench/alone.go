package main

import (
	"cmp"
	"context"
	"database/sql"
	"os"
	"os/exec"

	// The engine is the one that the program itself links.
	_ "github.com/duckdb/duckdb-go/v2"

	"sorsa-etl/schemas"
)

// loadAlone is what DuckDB needs to turn saved pages into tweets and users without
// repeats, and those into Parquet. It keeps no history and no archive, finds no
// hashtags, and leaves out the tweets inside others.
const loadAlone = `
CREATE TEMP TABLE sightings AS
    SELECT unnest(page.tweets, max_depth := 2) FROM read_ndjson('pages.jsonl') page;
CREATE TABLE tweets AS
    SELECT DISTINCT ON (id) * EXCLUDE ("user", quoted_status, retweeted_status)
               REPLACE (CAST(id AS BIGINT) AS id, strptime(created_at, '%a %b %d %H:%M:%S %z %Y') AS created_at),
           CAST("user".id AS BIGINT) AS user_id, CAST(quoted_status.id AS BIGINT) AS quoted_tweet_id
    FROM sightings;
CREATE TABLE users AS SELECT DISTINCT ON ("user".id) "user".* FROM sightings;
COPY users TO 'users.parquet' (FORMAT parquet, COMPRESSION zstd);
COPY tweets TO 'tweets.parquet' (FORMAT parquet, COMPRESSION zstd);`

// copyAlone is DuckDB's own export of a warehouse's tweets, to a pipe like the program's.
func copyAlone(database string) string {
	return "ATTACH " + schemas.Literal(database) + " AS warehouse (READ_ONLY); COPY warehouse.tweets TO '/dev/stdout' (FORMAT csv)"
}

// alone times statements in a process that has nothing but DuckDB. With no database, it works in memory.
// DuckDB's command line is used if it is installed, since its build is the faster one.
func alone(dir, database, statements string) usage {
	if commandLine, err := exec.LookPath("duckdb"); err == nil {
		return measure(dir, nil, commandLine, cmp.Or(database, ":memory:"), "-c", "SET autoinstall_known_extensions = false; SET TimeZone = 'UTC';"+statements)
	}
	return measure(dir, nil, must(os.Executable()), "alone", database, statements)
}

func runAlone(database, statements string) {
	db := must(sql.Open("duckdb", database+"?autoinstall_known_extensions=false&autoload_known_extensions=false"))
	must(db.ExecContext(context.Background(), "SET TimeZone = 'UTC';"+statements))
	check(db.Close())
}
