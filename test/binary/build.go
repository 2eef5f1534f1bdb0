// Package binary builds the real program and runs it, for tests that need
// signals, exit codes or a second process.
package binary

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// Root is the folder of the checkout.
func Root() string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(here), "..", "..")
}

// Path returns the program, which is built once for each run of the tests. It
// is named sorsa-etl, and any user may run it.
func Path(t testing.TB) string {
	t.Helper()
	return pin(t, plain)
}

// PathWith returns the program as built with more flags, such as -overlay.
func PathWith(t testing.TB, name string, flags ...string) string {
	t.Helper()
	return pin(t, newBuild(name, flags...))
}

var plain = newBuild("plain")

// build is a program at a lasting path, where go build does not link it again
// unless the code has changed.
type build struct {
	path string
	run  func() error
}

func newBuild(name string, flags ...string) build {
	checkout := sha256.Sum256([]byte(Root()))
	path := filepath.Join(os.TempDir(), fmt.Sprintf("sorsa-etl-test-%d-%x", os.Getuid(), checkout[:4]), name)
	return build{path, sync.OnceValue(func() error {
		command := exec.Command("go", append(append([]string{"build", "-buildvcs=false", "-ldflags=-s -w", "-o", path}, flags...), ".")...)
		command.Dir = Root()
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("%w\n%s", err, output)
		}
		return noteSources()
	})}
}

// pin links the program into a folder of the test's own, so that a build by
// another package's tests cannot replace it halfway.
func pin(t testing.TB, b build) string {
	t.Helper()
	shelf := filepath.Dir(b.path)
	if err := os.MkdirAll(shelf, 0o755); err != nil {
		t.Fatal(err)
	}
	folder, err := os.MkdirTemp(shelf, "in-use-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	lock, path := flock.New(b.path+".lock"), filepath.Join(folder, "sorsa-etl")
	if err := lock.Lock(); err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(b.run(), os.Link(b.path, path), os.Chmod(folder, 0o755), lock.Unlock()); err != nil {
		t.Fatalf("build sorsa-etl: %v", err)
	}
	return path
}

// noteSources looks at every source file. go test reuses a result until a file
// that the test itself looked at changes, and does not see what go build read.
func noteSources() error {
	return filepath.WalkDir(Root(), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && path != Root() && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case strings.HasSuffix(path, ".go"):
			_, _ = os.Stat(path)
		}
		return nil //nolint:nilerr // A folder that cannot be read holds no source of the build.
	})
}
