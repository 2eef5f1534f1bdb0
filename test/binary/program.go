package binary

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
)

// Program runs the binary against one API on loopback.
type Program struct {
	T    testing.TB
	Path string
	// Dir is the working folder, so the default warehouse is Dir/warehouse.
	Dir string
	// BaseURL and Key are also in Env. The key is the test's own, because the
	// processes of a machine share each key's rate.
	BaseURL, Key string
	// Env is the whole environment. Of two values for one name, the last counts.
	Env []string
}

// New serves api on loopback until the test ends, and points the binary at it.
func New(t testing.TB, api http.Handler) *Program {
	t.Helper()
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	p := &Program{T: t, Path: Path(t), Dir: t.TempDir(), BaseURL: server.URL + "/v3", Key: "test-" + rand.Text()}
	p.Env = []string{"SORSA_BASE_URL=" + p.BaseURL, "SORSA_API_KEY=" + p.Key, "TMPDIR=" + t.TempDir()}
	return p
}

// With returns a copy that has more variables, each given as NAME=value.
func (p *Program) With(env ...string) *Program {
	with := *p
	with.Env = append(append([]string{}, p.Env...), env...)
	return &with
}

// Command returns a command that a test can adjust and give to StartCommand.
func (p *Program) Command(args ...string) *exec.Cmd {
	command := exec.Command(p.Path, args...)
	command.Dir, command.Env = p.Dir, p.Env
	return command
}

// Start starts the binary. It is killed when the test ends.
func (p *Program) Start(args ...string) *Process {
	p.T.Helper()
	return StartCommand(p.T, p.Command(args...))
}

// Run runs the binary to its end.
func (p *Program) Run(args ...string) Result {
	p.T.Helper()
	return p.Start(args...).Wait()
}

// Must runs the binary, and fails the test unless it exits with code.
func (p *Program) Must(code int, args ...string) Result {
	p.T.Helper()
	result := p.Run(args...)
	if result.Code != code {
		p.T.Fatalf("sorsa-etl %s: want exit %d, got %s", strings.Join(args, " "), code, result)
	}
	return result
}
