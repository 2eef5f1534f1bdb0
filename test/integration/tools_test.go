// Package integration runs the real binary with real servers and engines, which
// .ci/integration installs.
package integration

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sorsa-etl/test/binary"
)

// The variables that name the folders in which tools are installed.
const (
	airflowPrefix = "SORSA_ETL_AIRFLOW"
	enginesPrefix = "SORSA_ETL_ENGINES"
)

// begin skips the test unless it was asked for, and runs it beside the others.
func begin(t *testing.T) {
	t.Helper()
	if os.Getenv("SORSA_ETL_INTEGRATION") != "1" {
		t.Skip("needs real servers and engines: run make test-integration")
	}
	t.Parallel()
}

// tool returns the path of a program in the folder that a variable names.
func tool(t *testing.T, prefix, name string) string {
	t.Helper()
	path := filepath.Join(os.Getenv(prefix), "bin", name)
	if _, err := os.Stat(path); err != nil || os.Getenv(prefix) == "" {
		t.Fatalf("%s must name a folder with bin/%s: run make test-integration", prefix, name)
	}
	return path
}

// mustRun returns a command's standard output. A nil env is this process's.
func mustRun(t *testing.T, dir string, env []string, name string, args ...string) string {
	t.Helper()
	result := run(t, dir, env, name, args...)
	if result.Code != 0 {
		t.Fatalf("%s %s: %s", name, strings.Join(args, " "), result)
	}
	return result.Stdout
}

func run(t *testing.T, dir string, env []string, name string, args ...string) binary.Result {
	t.Helper()
	command := exec.Command(name, args...)
	command.Dir, command.Env = dir, env
	return binary.StartCommand(t, command).Wait()
}

// decode keeps numbers as they were written, so that ids stay exact.
func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("read %.500q: %v", text, err)
	}
	return value
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// example returns a file of examples/, with each old text replaced by the new one after it.
func example(t *testing.T, name string, edits ...string) string {
	t.Helper()
	text := read(t, binary.Root(), "examples", name)
	for i := 0; i < len(edits); i += 2 {
		if !strings.Contains(text, edits[i]) {
			t.Fatalf("examples/%s no longer holds %q", name, edits[i])
		}
		text = strings.ReplaceAll(text, edits[i], edits[i+1])
	}
	return text
}
