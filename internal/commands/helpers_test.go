package commands_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
)

const samplePage = "../../testdata/search-tweets.json"

func simulate(t *testing.T, test func(*apptest.Rig)) {
	t.Helper()
	t.Parallel()
	apptest.Simulate(t, sandbox.Config{}, test)
}

// undated stands for an import without --observed-at.
const undated = 0

// importOn imports lines as observed on a day of June 2026.
func importOn(r *apptest.Rig, day int, lines ...string) pipeline.Summary {
	r.T.Helper()
	args := []string{"import", r.Write("saved.jsonl", strings.Join(lines, "\n"))}
	if day != undated {
		args = append(args, "--observed-at", time.Date(2026, 6, day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly))
	}
	return r.Collect(pipeline.Done, args...)
}

// rowsOf gives each row of a query as its cells with spaces between, sorted.
func rowsOf(r *apptest.Rig, query string) (rows []string) {
	r.T.Helper()
	for _, row := range apptest.Decode[struct{ Text string }](r, "SELECT concat_ws(' ', unpack(coalesce(COLUMNS(*)::VARCHAR, 'NULL'))) AS text FROM ("+query+")") {
		rows = append(rows, row.Text)
	}
	slices.Sort(rows)
	return rows
}

func expectRows(r *apptest.Rig, query string, want ...string) {
	r.T.Helper()
	if got := rowsOf(r, query); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		r.T.Errorf("%s\n got %q\nwant %q", query, got, want)
	}
}

func expectText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func isOneLine(text string) bool { return text != "" && strings.Index(text, "\n") == len(text)-1 }

func oneJSONLine[V any](t *testing.T, text string) (value V) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil || !isOneLine(text) {
		t.Errorf("not one line of JSON: %q", text)
	}
	return value
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// profile is a full copy of an account.
func profile(id int, handle string, followers int, bio string) string {
	return fmt.Sprintf(`{"id":"%d","username":%q,"description":%q,"followers_count":%d,"favourites_count":1}`, id, handle, bio, followers)
}

// post is a tweet, with any more members.
func post(id int, text string, more ...string) string {
	return fmt.Sprintf(`{%s}`, strings.Join(append([]string{fmt.Sprintf(`"id":"%d","full_text":%q`, id, text)}, more...), ","))
}
