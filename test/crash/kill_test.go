package crash

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sorsa-etl/internal/failpoint"
	"sorsa-etl/test/binary"
)

func TestKillAtEachStep(t *testing.T) {
	t.Parallel()
	r := newRound(t)
	r.Must(75, runBriefly(8)...)
	for _, step := range failpoint.Steps {
		k := kill{args: runBriefly(8), step: step, n: 1}
		switch step {
		case failpoint.AfterTable, failpoint.AfterStagedFile, failpoint.AfterMovedFile:
			k.n = 4
		case failpoint.AfterInbox:
			// A run's last commit goes straight to the tables.
			k.args = runBriefly(jobRate * 3 / 2)
		case failpoint.BeforeReplacedDB:
			k.args = []string{"rebuild"}
		}
		if !r.attempt(k) {
			t.Errorf("%s: it never got there", k)
		}
	}
	r.finish()
	wantNone(t, r.problems)
}

func TestKillWhileTheWarehouseIsNew(t *testing.T) {
	t.Parallel()
	r := newRound(t)
	for _, k := range []kill{
		{args: runJob, step: failpoint.BeforeReplacedDB, n: 1},
		{args: runBriefly(8), step: failpoint.AfterMovedFile, n: 3},
		{args: runJob, n: 60},
	} {
		if !r.attempt(k) {
			t.Errorf("%s: it never got there", k)
		}
	}
	r.finish()
	wantNone(t, r.problems)
}

func TestKillAtRandom(t *testing.T) {
	t.Parallel()
	r := newRound(t)
	r.attempt(kill{args: runJob, n: 50, delay: jobLatency})
	r.killAtRandom(5)
	r.finish()
	wantNone(t, r.problems)
}

// stateFirst is a fault to plant: it commits each page's state before its rows.
const stateFirst = `package stages

import (
	"slices"

	"sorsa-etl/load"
	"sorsa-etl/schemas"
)

func stateFirst(w *load.Warehouse, in <-chan load.Page) <-chan load.Page {
	out := make(chan load.Page)
	go func() {
		defer close(out)
		for page := range in {
			state := slices.DeleteFunc(slices.Clone(page.Changes), func(c schemas.Change) bool { return !slices.Contains(schemas.State, c.Table) })
			if err := w.Commit(state...); err != nil {
				panic(err)
			}
			out <- page
		}
	}()
	return out
}
`

func buildMutant(t *testing.T) string {
	t.Helper()
	folder, pipeline := t.TempDir(), filepath.Join(binary.Root(), "pipeline", "stages")
	source, err := os.ReadFile(filepath.Join(pipeline, "stages.go"))
	must(t, err)
	const call = "w.Load(pages,"
	if strings.Count(string(source), call) != 1 {
		t.Fatalf("pipeline/stages/stages.go no longer has one %q to plant the fault in", call)
	}
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for name, text := range map[string]string{
		"stages.go": strings.Replace(string(source), call, "w.Load(stateFirst(w.(*load.Warehouse), pages),", 1),
		"mutant.go": stateFirst,
	} {
		overlay.Replace[filepath.Join(pipeline, name)] = filepath.Join(folder, name)
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o666))
	}
	encoded, err := json.Marshal(overlay)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(folder, "overlay.json"), encoded, 0o666))
	return binary.PathWith(t, "state-first", "-overlay", filepath.Join(folder, "overlay.json"))
}

func TestHarnessCatchesACursorCommittedBeforeItsRows(t *testing.T) {
	t.Parallel()
	r := newRound(t)
	r.Path = buildMutant(t)
	// Past the look-ups of handles, every commit holds pages of walks.
	r.Must(75, runBriefly(12)...)
	wantNone(t, r.checkTables())

	r.attempt(kill{args: runJob, step: failpoint.BeforeSpool, n: 2})
	wantText(t, strings.Join(r.problems, "\n"), "tweets are lost inside covered ranges")
	r.finish()
	wantText(t, strings.Join(r.problems, "\n"), "tweets of the ground truth are lost", "in an undisturbed run")
}
