package crash

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"sorsa-etl/internal/failpoint"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/test/binary"
)

// rig is the binary, a sandbox, and a DuckDB of the test's own to look with.
type rig struct {
	*binary.Program
	*inspector
	t     *testing.T
	api   *sandbox.Server
	meter *meter
}

func newRig(t *testing.T, config sandbox.Config) *rig {
	t.Helper()
	api := sandbox.New(config)
	m := &meter{api: api}
	return &rig{Program: binary.New(t, m), inspector: newInspector(t), t: t, api: api, meter: m}
}

// path names something in the warehouse.
func (r *rig) path(names ...string) string {
	return filepath.Join(append([]string{r.Dir, "warehouse"}, names...)...)
}

func (r *rig) database() string { return r.path("sorsa.duckdb") }

func (r *rig) billed() int { return r.api.Stats().Billed }

func (r *rig) killedAt(step failpoint.Step, n string) *binary.Program {
	return r.With(failpoint.Variable + "=" + string(step) + ":" + n)
}

// frugal runs on one thread, which on so few rows takes a third less CPU. It is
// for commands that only check.
func (r *rig) frugal() *binary.Program { return r.With("GOMAXPROCS=1") }

// meter stands before the sandbox, so that a test can act on the nth request.
type meter struct {
	api *sandbox.Server

	mu sync.Mutex
	// arrived counts the requests that cost money, and abandoned those whose
	// client was gone before the answer.
	arrived, abandoned, open int
	before                   func(n int)
}

func (m *meter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if strings.HasSuffix(r.URL.Path, "/key-usage-info") {
		m.api.ServeHTTP(w, r)
		return
	}
	m.mu.Lock()
	m.arrived++
	m.open++
	n, before := m.arrived, m.before
	m.mu.Unlock()
	defer func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.open--; r.Context().Err() != nil {
			m.abandoned++
		}
	}()
	if before != nil {
		before(n)
	}
	m.api.ServeHTTP(w, r)
}

// from calls act before the nth request from now, and before each later one.
func (m *meter) from(n int, act func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	first := m.arrived + n
	m.before = func(number int) {
		if number >= first {
			act()
		}
	}
}

// settled returns the counts once no request is being served.
func (m *meter) settled() (arrived, abandoned int) {
	for {
		m.mu.Lock()
		arrived, abandoned, open := m.arrived, m.abandoned, m.open
		m.mu.Unlock()
		if open == 0 {
			return arrived, abandoned
		}
		time.Sleep(time.Millisecond)
	}
}

// startHeld starts a command, and returns once its nth request has arrived. That
// and later ones get no answer until release.
func (r *rig) startHeld(n int, args ...string) (process *binary.Process, release func()) {
	r.t.Helper()
	reached, released := make(chan struct{}), make(chan struct{})
	reach, release := sync.OnceFunc(func() { close(reached) }), sync.OnceFunc(func() { close(released) })
	r.t.Cleanup(release)
	r.meter.from(n, func() {
		reach()
		<-released
	})
	process = r.Start(args...)
	select {
	case <-reached:
	case <-process.Done():
		r.t.Fatalf("it ended before request %d: %s", n, process.Wait())
	}
	return process, release
}

// await polls for what no event announces. The deadline only ends a hung test.
func await(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !happened(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func copyFile(t *testing.T, from, to string) {
	t.Helper()
	content, err := os.ReadFile(from)
	must(t, err)
	must(t, os.MkdirAll(filepath.Dir(to), 0o777))
	must(t, os.WriteFile(to, content, 0o666))
}

func wantText(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

func wantNone(t *testing.T, problems []string) {
	t.Helper()
	for _, problem := range problems {
		t.Error(problem)
	}
}
