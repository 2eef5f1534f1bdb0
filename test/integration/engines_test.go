package integration

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sorsa-etl/internal/sandbox"
	"sorsa-etl/schemas"
	"sorsa-etl/test/binary"
)

// A zone with an odd offset shows up any time that is taken for a local one.
const farZone = "TZ=Asia/Kathmandu"

var published = append(slices.Clone(schemas.All), schemas.Responses)

func TestEngines(t *testing.T) {
	begin(t)
	w := fill(t)
	t.Run("DuckDB", w.testDuckDB)
	t.Run("pandas", w.testPandas)
	t.Run("Spark", w.testSpark)
}

func (w filled) testDuckDB(t *testing.T) {
	pairs := map[string][2]string{}
	for _, table := range schemas.All {
		own := selectAll(table, table.Name)
		pairs[table.Name+" in Parquet"] = [2]string{own, selectAll(table, parquetTable(w.parquet, table.Name))}
		pairs[table.Name+" in views.duckdb"] = [2]string{own, selectAll(table, "views."+table.Name)}
	}
	views := filepath.Join(w.folder, "views.duckdb")
	w.checkSame(t, fmt.Sprintf("ATTACH '%s' (READ_ONLY);", views), pairs)
	w.checkTweets(t, w.database)
	w.checkTweets(t, views)
	checkFollowers(t, w.api, w.parquet, sandbox.StarHandle)
}

// checkTweets ties the tables, with which the other engines are compared, to the ground truth.
func (w filled) checkTweets(t *testing.T, database string) {
	type tweet struct{ ID, Author, Quoted, Created, Media int64 }
	tweets := duckdb[tweet](t, database, `SELECT id, user_id AS author, quoted_tweet_id AS quoted,
		epoch(created_at)::BIGINT AS created, len(media) AS media FROM source_tweets WHERE source IN ('search', 'quotes')`)
	quotes := 0
	for _, got := range tweets {
		truth, _ := w.api.Tweet(got.ID)
		if want := (tweet{truth.ID, truth.UserID, truth.QuotedID, truth.CreatedAt.Unix(), int64(len(truth.Media))}); got != want {
			t.Fatalf("%s has %+v, want %+v", database, got, want)
		}
		if got.Quoted > 1<<53 {
			quotes++
		}
	}
	if quotes == 0 || quotes == len(tweets) {
		t.Errorf("%d of %d tweets quote an id too large for a float, so no nullable id is tested", quotes, len(tweets))
	}
}

func (w filled) testPandas(t *testing.T) {
	dir := t.TempDir()
	mustRun(t, dir, []string{"HOME=" + dir, farZone, "AWS_EC2_METADATA_DISABLED=true"},
		tool(t, enginesPrefix, "python"), script("pandas_dump.py"), w.parquet)
	w.checkDump(t, dir)
}

// checkDump compares every value that an engine wrote to dir/<table>.jsonl with the warehouse's.
func (w filled) checkDump(t *testing.T, dir string) {
	t.Helper()
	pairs := map[string][2]string{}
	for _, table := range published {
		var types []string
		for _, column := range table.Columns {
			types = append(types, schemas.Identifier(column.Name)+": "+schemas.Literal(strings.Replace(schemas.SQLType(column.Type), "BLOB", "VARCHAR", 1)))
		}
		own := table.Name
		dumped := fmt.Sprintf("read_json('%s.jsonl', format = 'nd', columns = {%s})", filepath.Join(dir, table.Name), strings.Join(types, ", "))
		if table == schemas.Responses {
			own, dumped = parquetTable(w.parquet, table.Name), "(SELECT * REPLACE (unhex(body) AS body) FROM "+dumped+")"
		}
		pairs[table.Name] = [2]string{selectAll(table, own), selectAll(table, dumped)}
	}
	w.checkSame(t, "", pairs)
}

func selectAll(table *schemas.Table, from string) string {
	var names []string
	for _, column := range table.Columns {
		names = append(names, schemas.Identifier(column.Name))
	}
	return "SELECT " + strings.Join(names, ", ") + " FROM " + from
}

func script(name string) string {
	return filepath.Join(binary.Root(), "test", "integration", "testdata", name)
}
