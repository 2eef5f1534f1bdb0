package binary

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
)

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
