package integration

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sorsa-etl/internal/sandbox"
	"sorsa-etl/test/binary"
)

// summary is the part of the --json summary that these tests read.
type summary struct {
	Status, Reason, Message string
	Requests                int
	Warnings                []string
	Sources                 []struct{ Since, Until time.Time }
}

func summaryOf(t *testing.T, result binary.Result) summary {
	t.Helper()
	return decode[summary](t, result.Stdout)
}

// duckdb returns the rows of a query from DuckDB's own command line. An empty
// database is one in memory.
func duckdb[Row any](t *testing.T, database, query string) []Row {
	t.Helper()
	args := []string{"-json", "-bail", "-c", "SET autoinstall_known_extensions = false; SET TimeZone = 'UTC'", "-c", query}
	if database != "" {
		args = append([]string{"-readonly", database}, args...)
	}
	home := t.TempDir()
	output := mustRun(t, home, []string{"HOME=" + home}, tool(t, enginesPrefix, "duckdb"), args...)
	return decode[[]Row](t, cmp.Or(strings.TrimSpace(output), "[]"))
}

// ids returns the one column of a query, which must be named id.
func ids(t *testing.T, query string) (values []int64) {
	t.Helper()
	for _, row := range duckdb[struct{ ID int64 }](t, "", query) {
		values = append(values, row.ID)
	}
	return values
}

func parquetTable(root, table string) string {
	return fmt.Sprintf("read_parquet('%s')", filepath.Join(root, table, "**", "*.parquet"))
}

// checkIDs fails on a missing, doubled or unknown id.
func checkIDs(t *testing.T, what string, got, want []int64) {
	t.Helper()
	if len(want) == 0 {
		t.Fatalf("%s: the sandbox has none, so nothing is tested", what)
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("%s: the %d ids are not the sandbox's %d", what, len(got), len(want))
	}
}

// checkSearch compares what a search loaded in a range with the ground truth.
func checkSearch(t *testing.T, api *sandbox.Server, root, word string, since, until time.Time) {
	t.Helper()
	var want []int64
	for _, tweet := range api.Search(word, since, until) {
		want = append(want, tweet.ID)
	}
	checkIDs(t, "tweets about "+word, ids(t, fmt.Sprintf(
		`SELECT id FROM %s JOIN %s ON id = tweet_id
		 WHERE kind = 'search' AND target = '%s' AND created_at >= '%s' AND created_at < '%s'`,
		parquetTable(root, "tweets"), parquetTable(root, "tweet_sources"), word, stamp(since), stamp(until))), want)
}

// checkFollowers compares an account's followers with the ground truth.
func checkFollowers(t *testing.T, api *sandbox.Server, root, handle string) {
	t.Helper()
	var want []int64
	for _, user := range api.Followers(handle) {
		want = append(want, user.ID)
	}
	account, _ := api.User(handle)
	checkIDs(t, "followers of "+handle, ids(t, fmt.Sprintf(
		"SELECT id FROM %s JOIN %s ON id = follower_id WHERE followed_id = %d AND ended_at IS NULL",
		parquetTable(root, "users"), parquetTable(root, "follows"), account.ID)), want)
}

// checkCovered wants the one feed of a warehouse to have exactly this range, in one piece.
func checkCovered(t *testing.T, root string, since, until time.Time) {
	t.Helper()
	type span struct{ Since, Until int64 }
	got := duckdb[span](t, "", "SELECT epoch(since)::BIGINT AS since, epoch(until)::BIGINT AS until FROM "+parquetTable(root, "etl.coverage"))
	if want := []span{{since.Unix(), until.Unix()}}; !slices.Equal(got, want) {
		t.Errorf("covered %v, want %v", got, want)
	}
}

func stamp(at time.Time) string { return at.UTC().Format(time.RFC3339) }

func parquetOf(p *binary.Program) string { return filepath.Join(p.Dir, "warehouse", "parquet") }

// elsewhere returns the program as a worker with an empty folder has it.
func elsewhere(p *binary.Program, env ...string) *binary.Program {
	worker := p.With(env...)
	worker.Dir = p.T.TempDir()
	return worker
}
