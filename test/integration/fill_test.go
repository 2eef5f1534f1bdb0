package integration

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sorsa-etl/internal/sandbox"
	"sorsa-etl/test/binary"
)

// everyKind returns a job with a source of each kind that pull's help lists.
func everyKind(t *testing.T, p *binary.Program, api *sandbox.Server) string {
	star, tweet := sandbox.StarHandle, api.PopularTweetID()
	targets := func(target any) string { return fmt.Sprintf(`targets: ["%v"]`, target) }
	about := func(subject any) string { return fmt.Sprintf(`%s, subject: "%v"`, targets("demo_a"), subject) }
	special := map[string]string{
		"users": "targets: [duckdb, " + sandbox.MissingHandle + "]", "search": targets("duckdb"), "user-search": targets("demo"),
		"tweets": targets(tweet), "replies": targets(tweet), "quotes": targets(tweet), "retweeters": targets(tweet),
		"article": targets(api.ArticleID()), "trends": targets(sandbox.WOEID), "space": targets(sandbox.SpaceID),
		"list-tweets": targets(sandbox.ListID), "list-members": targets(sandbox.ListID), "list-followers": targets(sandbox.ListID),
		"community-tweets": targets(sandbox.CommunityID), "community-members": targets(sandbox.CommunityID),
		"community-search": targets(sandbox.CommunityID) + ", query: duckdb",
		"check-follow":     about(star), "check-member": about(sandbox.CommunityID),
		"check-reply": about(tweet), "check-retweet": about(tweet), "check-quote": about(tweet),
	}
	job := "rate: 500\nsources:\n"
	for _, match := range regexp.MustCompile(`(?m)^ {5}([a-z-]+) .*\((feed|refresh \w+)\)$`).FindAllStringSubmatch(p.Must(0, "pull", "--help").Stdout, -1) {
		kind := match[1]
		settings, ok := special[kind]
		if !ok {
			settings = targets(star)
		}
		delete(special, kind)
		job += fmt.Sprintf("  - {name: %s, kind: %s, %s}\n", kind, kind, settings)
	}
	if len(special) > 0 {
		t.Fatalf("the help does not list these kinds: %v", special)
	}
	return job
}

// filled is a warehouse with rows in every table.
type filled struct {
	api               *sandbox.Server
	folder            string
	database, parquet string
}

func fill(t *testing.T) filled {
	api := sandbox.New(sandbox.Config{})
	p := binary.New(t, api)
	p.Must(0, "run", write(t, filepath.Join(p.Dir, "job.yaml"), everyKind(t, p, api)))
	// These leave a row in etl.failures, shortfalls, cursors, refetches and rejects.
	api.SetFailing("demo_b", true)
	p.Must(3, "pull", "about", "demo_b")
	api.SetFailing("demo_b", false)
	api.SetFollowerCap(200)
	p.Must(0, "pull", "followers", "demo_a")
	api.SetFollowerCap(0)
	p.Must(75, "pull", "followers", "duckdb", "--max-requests", "2", "--refetch")
	// And these in etl.overlooked and audits.
	followers := api.Followers("demo_c")
	leftOut := followers[len(followers)/2].Username
	api.SetDropped(leftOut, true)
	p.Must(0, "pull", "followers", "demo_c")
	api.SetDropped(leftOut, false)
	p.Must(0, "pull", "followers", "demo_c", "--refetch")
	p.Must(0, "audit", "--only", "search", "--max-requests", "5")
	p.Run("import", write(t, filepath.Join(p.Dir, "bad.json"), `{"tweets": [{"id": "none", "full_text": "no id"}]}`))
	folder := filepath.Join(p.Dir, "warehouse")
	return filled{api, folder, filepath.Join(folder, "sorsa.duckdb"), parquetOf(p)}
}

// checkSame runs in the DuckDB file, after setup. It wants each table's pair of queries to give the same rows, and some.
func (w filled) checkSame(t *testing.T, setup string, pairs map[string][2]string) {
	t.Helper()
	var counts []string
	for table, pair := range pairs {
		counts = append(counts, fmt.Sprintf(`SELECT '%[1]s' AS name, (SELECT count(*) FROM (%[2]s)) AS total,
			(SELECT count(*) FROM ((%[2]s) EXCEPT ALL (%[3]s))) AS missing,
			(SELECT count(*) FROM ((%[3]s) EXCEPT ALL (%[2]s))) AS extra`, table, pair[0], pair[1]))
	}
	type count struct {
		Name                  string
		Total, Missing, Extra int
	}
	got := duckdb[count](t, w.database, setup+strings.Join(counts, " UNION ALL "))
	if len(got) != len(pairs) {
		t.Fatalf("compared %d tables of %d", len(got), len(pairs))
	}
	for _, c := range got {
		if c.Total == 0 || c.Missing+c.Extra > 0 {
			t.Errorf("%s has %d rows: %d are missing, and %d others were read", c.Name, c.Total, c.Missing, c.Extra)
		}
	}
}
