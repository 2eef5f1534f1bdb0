package binary

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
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

// Killed is the Code of a process that SIGKILL ended.
const Killed = -int(syscall.SIGKILL)

// Result is how a process ended.
type Result struct {
	// Code is the exit code, or minus the signal that ended the process.
	Code           int
	Stdout, Stderr string
}

func (r Result) String() string { return fmt.Sprintf("exit %d\n%s%s", r.Code, r.Stdout, r.Stderr) }

// Process is a running program.
type Process struct {
	command        *exec.Cmd
	stdout, stderr transcript
	done           chan struct{}
}

// StartCommand starts a command and collects its output. It is killed when the
// test ends.
func StartCommand(t testing.TB, command *exec.Cmd) *Process {
	t.Helper()
	p := &Process{command: command, done: make(chan struct{})}
	p.stdout.grew, p.stderr.grew = make(chan struct{}), make(chan struct{})
	command.Stdout, command.Stderr = &p.stdout, &p.stderr
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(p.done)
		// Wait reports how it ended.
		_ = command.Wait()
	}()
	t.Cleanup(func() { p.Kill() })
	return p
}

// PID is the id of the process.
func (p *Process) PID() int { return p.command.Process.Pid }

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal os.Signal) { _ = p.command.Process.Signal(signal) }

// Kill sends SIGKILL, and waits.
func (p *Process) Kill() Result {
	p.Signal(os.Kill)
	return p.Wait()
}

// Wait waits for the process to end.
func (p *Process) Wait() Result {
	<-p.done
	result := Result{Code: p.command.ProcessState.ExitCode()}
	if status, ok := p.command.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		result.Code = -int(status.Signal())
	}
	result.Stdout, _ = p.stdout.read()
	result.Stderr, _ = p.stderr.read()
	return result
}

// Logs waits until standard error holds text, or the process ends without it.
func (p *Process) Logs(text string) bool {
	for {
		logged, grew := p.stderr.read()
		if strings.Contains(logged, text) {
			return true
		}
		select {
		case <-grew:
		case <-p.done:
			return strings.Contains(p.Wait().Stderr, text)
		}
	}
}

// transcript is output that can be read while it is being written.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
	grew chan struct{}
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	close(t.grew)
	t.grew = make(chan struct{})
	return t.text.Write(p)
}

// read returns the text so far, and a channel that is closed when there is more.
func (t *transcript) read() (string, <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String(), t.grew
}
