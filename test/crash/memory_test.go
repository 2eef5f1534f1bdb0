package crash

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"sorsa-etl/internal/sandbox"
	"sorsa-etl/test/binary"
	"sorsa-etl/test/format1"
)

func longText(id int, word string, characters int) string {
	return strconv.Itoa(id) + strings.Repeat(word, characters/len([]rune(word)))
}

// writeLongTweets saves every step-th of 3,000 tweets of 25,000 characters.
func writeLongTweets(t *testing.T, word string, step, likes int) string {
	t.Helper()
	var lines strings.Builder
	for id := 1000; id < 4000; id += step {
		fmt.Fprintf(&lines, `{"id":"%d","full_text":"%s","likes_count":%d,"entities":[],"user":{"id":"7","username":"writer"}}`+"\n", id, longText(id, word, 25_000), likes)
	}
	path := filepath.Join(t.TempDir(), "long.jsonl")
	must(t, os.WriteFile(path, []byte(lines.String()), 0o666))
	return path
}

func wantAnswer(t *testing.T, p *binary.Program, query, want string) {
	t.Helper()
	if _, got, _ := strings.Cut(p.Must(0, "sql", "--format", "csv", query).Stdout, "\n"); got != want+"\n" {
		t.Errorf("%s gave %q, want %q", query, got, want)
	}
}

func TestLongTweetsLoadPublishAndRebuild(t *testing.T) {
	for threads, word := range map[string]string{"1": "word ", "4": "長い文章", "16": "word "} {
		t.Run(threads+" threads", func(t *testing.T) {
			r := newRig(t, sandbox.Config{})
			p := r.With("GOMAXPROCS=" + threads)
			p.Must(0, "import", writeLongTweets(t, word, 1, 1), "--observed-at", "2026-06-01")
			// A later run rewrites long rows that it did not bring.
			p.Must(0, "import", writeLongTweets(t, word, 3, 2), "--observed-at", "2026-06-02")
			p.Must(0, "rebuild", "--replay")
			p.Must(0, "verify")
			wantAnswer(t, p, "SELECT count(*), sum(likes_count), min(length(full_text)) FROM tweets", "3000,4000,25004")
			if groups := r.number("SELECT count(DISTINCT row_group_id) FROM parquet_metadata('" + r.path("parquet", "tweets", "*.parquet") + "')"); groups < 2 {
				t.Errorf("all the text is in %d row group", groups)
			}
		})
	}
}

func TestManyArticlesLoad(t *testing.T) {
	api := sandbox.New(sandbox.Config{})
	p := binary.New(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/article") {
			api.ServeHTTP(w, r)
			return
		}
		_, _ = fmt.Fprintf(w, `{"full_text":"%s","author":{"id":"7","username":"writer"}}`, longText(1, "word ", 40_000))
	}))
	p.Must(0, "pull", "article", "--sql", "SELECT 1900000000000000001 + range FROM range(5000)", "--rate", "5000", "--max-requests", "6000")
	p.Must(0, "rebuild")
	wantAnswer(t, p, "SELECT count(*), min(length(full_text)) FROM articles", "5000,40001")
}

func TestAWarehouseWithUnpublishedLongTweetsRecovers(t *testing.T) {
	r := newRig(t, format1.Config)
	format1.Unpack(t, r.path())
	r.edit(r.database(), `INSERT INTO tweets (id, full_text, _part) SELECT range + 1000000, range || repeat('長い文章', 6250), 0 FROM range(3000)`)
	r.Must(0, "pull", "users", "demo_a")
	wantAnswer(t, r.Program, "SELECT count(*) FROM '"+r.path("parquet", "tweets", "*.parquet")+"' WHERE length(full_text) > 25000", "3000")
}

func TestQueriesTakeTheMemoryThatTheyNeed(t *testing.T) {
	// An aggregate of text cannot spill, and this one holds 300 MB and its copies.
	const large = "SELECT strlen(string_agg(repeat('x', 1000) || range % 10, '')) AS n FROM range(300000)"
	for _, threads := range []string{"1", "4", "16"} {
		t.Run(threads+" threads", func(t *testing.T) {
			p := newRig(t, sandbox.Config{}).With("GOMAXPROCS=" + threads)
			p.Must(0, "pull", "timeline", "demo_a", "--rate", "1000", "--limit", "100")
			wantAnswer(t, p, large, "300300000")
			p.Must(0, "pull", "users", "--sql", "SELECT 'demo_b' FROM ("+large+") WHERE n > (SELECT count(*) FROM interactions)")
			wantAnswer(t, p, "SELECT count(*) FROM etl.fetches WHERE kind = 'users' AND target = (SELECT id::VARCHAR FROM users WHERE username = 'demo_b')", "1")
		})
	}
}
