package docs_test

import (
	"database/sql"
	"errors"
	"path/filepath"
	"testing"
	"time"

	_ "github.com/duckdb/duckdb-go/v2"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
)

const cookbookJob = `
sources:
  - {name: topic, kind: search, targets: ["duckdb OR ducklake"], since: 30d}
  - {kind: followers, targets: [duckdb, demo_a], refresh: 0}
  - {kind: score, targets: [duckdb, demo_a, demo_star]}
  - {kind: tweets, refresh: 0, sql: "SELECT id FROM source_tweets WHERE source = 'topic'"}
  - {kind: replies, sql: "SELECT id FROM source_tweets WHERE source = 'topic' AND reply_count >= 10"}
`

// collectTwice gives a warehouse some history: likes that grew, a new follower and a lost one.
func collectTwice(r *apptest.Rig) {
	job := r.Write("job.yaml", cookbookJob)
	r.Must(pipeline.Done, "run", job)
	time.Sleep(time.Hour)
	err := errors.Join(
		r.API.SetCounts(r.Int("SELECT max(id) FROM source_tweets WHERE source = 'topic'"), sandbox.Counts{Likes: 1e6, Views: 1e8}),
		r.API.Unfollow(r.API.Followers("duckdb")[0].Username, "duckdb"),
		r.API.Follow("demo_b", "duckdb"))
	if err != nil {
		r.T.Fatal(err)
	}
	r.Must(pipeline.Done, "run", job)
}

func TestCookbookQueriesGiveRows(t *testing.T) {
	apptest.SimulateToday(t, sandbox.Config{}, func(r *apptest.Rig) {
		collectTwice(r)
		views := must(sql.Open("duckdb", filepath.Join(r.Warehouse, "views.duckdb")+"?access_mode=read_only&autoinstall_known_extensions=false"))
		defer func() { _ = views.Close() }()
		must(views.Exec("SET GLOBAL TimeZone = 'UTC'"))

		for title, section := range sections(read("docs/cookbook.md")) {
			queries := blocks(section, "sql")
			if len(queries) != 1 {
				r.T.Fatalf("%s: has %d queries, want 1", title, len(queries))
			}
			overTables := len(apptest.Decode[map[string]any](r, queries[0]))
			var overParquet int
			if err := views.QueryRow("SELECT count(*) FROM (" + queries[0] + ")").Scan(&overParquet); err != nil {
				r.T.Errorf("%s, over views.duckdb: %v", title, err)
			}
			if overTables == 0 || overParquet != overTables {
				r.T.Errorf("%s: gave %d rows over the tables, and %d over views.duckdb", title, overTables, overParquet)
			}
		}
	})
}
