package crash

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"sorsa-etl/internal/sandbox"
	"sorsa-etl/schemas"
	"sorsa-etl/test/binary"
)

func TestExitCodes(t *testing.T) {
	t.Parallel()
	r := newRig(t, sandbox.Config{UnpaidKeys: []string{"unpaid-key-of-the-exit-codes"}})
	r.Must(2, "pull", "users", "demo_a", "--no-such-flag")
	r.Must(2, "pull", "no-such-kind", "demo_a")
	r.Must(2, "sql", "SELECT 1")
	r.With("SORSA_API_KEY=").Must(2, "pull", "users", "demo_a")
	r.With("SORSA_API_KEY=unpaid-key-of-the-exit-codes").Must(77, "pull", "users", "demo_a")
	if r.billed() > 0 {
		t.Errorf("refused commands cost %d requests", r.billed())
	}
	r.Must(0, "pull", "users", "demo_a", sandbox.MissingHandle)
	r.Must(75, "pull", "search", "duckdb", "--max-requests", "1")

	must(t, os.WriteFile(filepath.Join(r.Dir, "accounts.txt"), []byte("demo_b\nnot a handle!\ndemo_c\n"), 0o666))
	r.Must(3, "pull", "users", "--file", "accounts.txt")
	if n := r.numberIn(r.database(), "SELECT count(*) FROM users WHERE lower(username) IN ('demo_a', 'demo_b', 'demo_c')"); n != 3 {
		t.Errorf("%d of the three valid accounts are loaded", n)
	}
}

func TestKeyThatA401EchoesAppearsNowhere(t *testing.T) {
	t.Parallel()
	r := newRig(t, sandbox.Config{})
	refusing := sandbox.New(sandbox.Config{Keys: []string{"another-key"}, EchoKey: true})
	r.Program = binary.New(t, refusing)
	result := r.Must(77, "pull", "users", "demo_a", "--json", "--metrics-file", "metrics.prom")

	seen := result.String() + r.Must(0, "status", "--json").String() + r.text("SELECT string_agg(r::VARCHAR || decode(body)) FROM "+glob(r.path("parquet"), schemas.Responses)+" r")
	for _, table := range schemas.All {
		seen += r.text("SELECT string_agg(r::VARCHAR) FROM " + glob(r.path("parquet"), table) + " r")
	}
	if wantText(t, seen, "key_refused"); strings.Contains(seen, r.Key) {
		t.Errorf("the key is in the output or a row:\n%s", seen)
	}
	for _, path := range r.files(r.Dir, "") {
		if content, _ := os.ReadFile(filepath.Join(r.Dir, path)); bytes.Contains(content, []byte(r.Key)) {
			t.Errorf("the key is in %s", path)
		}
	}
}

// files lists the files under root whose names end so.
func (r *rig) files(root, ending string) (paths []string) {
	r.t.Helper()
	must(r.t, fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.HasSuffix(path, ending) {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

// wantFewFiles allows one file for each table, and the archive's empty and filling ones.
func (r *rig) wantFewFiles() {
	r.t.Helper()
	if files := r.files(r.path("parquet"), ".parquet"); len(files) > len(schemas.All)+2 {
		r.t.Errorf("%d Parquet files hold what fits in one for each table: %q", len(files), files)
	}
}

func TestManySmallRunsMakeFewFiles(t *testing.T) {
	t.Parallel()
	const runs, rows = 96, 20
	r := newRig(t, sandbox.Config{Users: runs * rows})
	for users := range slices.Chunk(r.api.Crowd(runs*rows), rows) {
		args := []string{"pull", "users", "--rate", "1000"}
		for _, user := range users {
			args = append(args, strconv.FormatInt(user.ID, 10))
		}
		r.Must(0, args...)
	}
	if n := r.number("SELECT count(*) FROM " + glob(r.path("parquet"), schemas.Users)); n != runs*rows {
		t.Errorf("Parquet has %d users, want %d", n, runs*rows)
	}
	r.wantFewFiles()
}

func TestBackfillOfManyDaysMakesFewFiles(t *testing.T) {
	t.Parallel()
	const days = 3000
	r := newRig(t, sandbox.Config{Now: until, Topics: []sandbox.Topic{{Word: "launch", Tweets: days, Span: days * 24 * time.Hour}}})
	r.Must(0, "pull", "search", "launch", "--rate", "1000", "--since", until.AddDate(0, 0, -days-1).Format(time.DateOnly))
	if n := r.number("SELECT count(*) FROM " + glob(r.path("parquet"), schemas.TweetSources)); n != days {
		t.Errorf("Parquet has %d found tweets, want %d", n, days)
	}
	r.wantFewFiles()
}

func TestTimeZoneAndLocaleChangeNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, sandbox.Config{Now: until, Topics: []sandbox.Topic{{Word: "launch", Tweets: 300}}})
	observe := func(name string, env ...string) content {
		p, folder := r.With(env...), filepath.Join(r.Dir, name)
		// Dates without an offset, so that a local midnight would show.
		p.Must(0, "pull", "search", "launch", "--rate", "1000", "--warehouse", folder,
			"--since", until.AddDate(0, 0, -5).Format(time.DateOnly), "--until", until.AddDate(0, 0, -1).Format(time.DateOnly))
		seen := r.collected(filepath.Join(folder, "sorsa.duckdb"))
		seen["files"] = strings.Join(slices.DeleteFunc(r.files(folder, ".parquet"), func(path string) bool { return strings.Contains(path, "responses") }), " ")
		for _, query := range []string{
			"FROM etl.coverage",
			"SELECT bool_and(epoch(day) % 86400 = 0) FROM etl.spend",
			"SELECT created_at::DATE, year(max(created_at)), max(created_at), avg(likes_count) FROM tweets GROUP BY 1 ORDER BY 1",
		} {
			seen[query] = p.Must(0, "sql", "--warehouse", folder, "--format", "csv", query).Stdout
		}
		return seen
	}
	utc := observe("utc", "TZ=UTC", "LC_ALL=C")
	// A Thai locale brings the Buddhist calendar with it.
	elsewhere := observe("elsewhere", "TZ=Pacific/Chatham", "LC_ALL=th_TH.UTF-8", "LANG=th_TH.UTF-8")
	if wantNone(t, elsewhere.differences("UTC", utc)); strings.HasPrefix(utc["tweets"], "0 rows") {
		t.Error("no tweets were loaded")
	}
}
