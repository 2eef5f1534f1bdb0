package crash

import (
	"os"
	"path/filepath"
	"testing"

	"sorsa-etl/internal/sandbox"
)

func TestAMovedOrCopiedWarehouseIsNoticedAndMended(t *testing.T) {
	t.Parallel()
	copyAll := func(from, to string) error { return os.CopyFS(to, os.DirFS(from)) }
	for name, c := range map[string]struct {
		carry  func(from, to string) error
		rooted bool
	}{
		"moved":                      {carry: os.Rename},
		"copied":                     {carry: copyAll},
		"copied with its views root": {carry: copyAll, rooted: true},
		"copied without dot files": {carry: func(from, to string) error {
			_ = os.Remove(filepath.Join(from, ".views"))
			return copyAll(from, to)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, sandbox.Config{})
			first, elsewhere := []string{"pull", "users", "demo_a"}, filepath.Join(r.Dir, "elsewhere")
			if c.rooted {
				first = append(first, "--views-root", r.path("parquet"))
			}
			r.Must(0, first...)
			must(t, c.carry(r.path(), elsewhere))
			wantText(t, r.Must(1, "verify", "--warehouse", elsewhere).Stdout, "views.duckdb")
			r.Must(0, "pull", "users", "demo_b", "--warehouse", elsewhere)
			if users := r.numberIn(filepath.Join(elsewhere, "views.duckdb"), "SELECT count(*) FROM users"); users != 2 {
				t.Errorf("views.duckdb shows %d users, want 2", users)
			}
			// Another name for the same folder is no move.
			must(t, os.Symlink(elsewhere, filepath.Join(r.Dir, "link")))
			r.Must(0, "verify", "--warehouse", "link")
		})
	}
}

func TestABackslashInThePathIsRefusedAtOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t, sandbox.Config{})
	wantText(t, r.Must(2, "pull", "users", "demo_a", "--warehouse", `data\x`).Stderr, "backslash")
	if made, _ := os.ReadDir(r.Dir); len(made) > 0 || r.billed() > 0 {
		t.Errorf("it made %v, and %d requests", made, r.billed())
	}
}
