package crash

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"sorsa-etl/internal/sandbox"
	"sorsa-etl/test/binary"
)

// manyRows is far more than a pipe holds.
var manyRows = []string{"sql", "--format", "csv", "SELECT id, range FROM users, range(200000)"}

// startUnread starts a command, and returns once it has begun to print.
func startUnread(t *testing.T, command *exec.Cmd) io.Closer {
	t.Helper()
	output, err := command.StdoutPipe()
	must(t, err)
	must(t, command.Start())
	t.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
	_, err = bufio.NewReader(output).ReadString('\n')
	must(t, err)
	return output
}

func newUserRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	r := newRig(t, sandbox.Config{})
	r.Must(0, "pull", "users", "demo_a")
	return r
}

func TestUnreadOutputBlocksNoRun(t *testing.T) {
	r := newUserRig(t)
	startUnread(t, r.Command(manyRows...))
	r.Must(0, "pull", "users", "demo_b", "--lock-wait", "0s")
}

func TestAQueryCanFeedARun(t *testing.T) {
	r := newUserRig(t)
	query := r.Command("sql", "--format", "csv", "SELECT 'demo_b' AS handle FROM users, range(200000)")
	pull := r.Command("pull", "users", "--file", "-", "--lock-wait", "0s")
	output, err := query.StdoutPipe()
	must(t, err)
	pull.Stdin = output
	must(t, query.Start())
	result := binary.StartCommand(t, pull).Wait()
	must(t, output.Close())
	if err := query.Wait(); result.Code != 0 || err != nil {
		t.Fatalf("the query ended with %v, and the run with %s", err, result)
	}
	wantAnswer(t, r.Program, "SELECT count(*) FROM users", "2")
}

func TestQueriesLeaveNoTemporaryFiles(t *testing.T) {
	r, temp := newUserRig(t), t.TempDir()
	p := r.With("TMPDIR=" + temp)
	wantLeft := func(when string, want int) {
		t.Helper()
		if left, _ := os.ReadDir(temp); len(left) != want {
			t.Errorf("%s, the temporary folder holds %v", when, left)
		}
	}
	var complaints strings.Builder
	head := p.Command(manyRows...)
	head.Stderr = &complaints
	must(t, startUnread(t, head).Close())
	if _ = head.Wait(); head.ProcessState.ExitCode() != 141 || complaints.Len() > 0 {
		t.Errorf("without its reader it ended with %s: %s", head.ProcessState, &complaints)
	}
	wantLeft("after its reader has gone", 0)

	killed := p.Command(manyRows...)
	startUnread(t, killed)
	p.Must(0, "status")
	wantLeft("while a query runs", 1)
	must(t, killed.Process.Kill())
	_ = killed.Wait()
	p.Must(0, "status")
	wantLeft("after a kill and another command", 0)
}

func TestReadingNeedsNoTemporaryFolder(t *testing.T) {
	r := newUserRig(t)
	p := r.With("TMPDIR=" + filepath.Join(os.DevNull, "absent"))
	p.Must(0, "status")
	p.Must(0, "verify")
	p.Must(0, "pull", "users", "demo_b", "--dry-run")
	p.Must(0, "pull", "users", "demo_b", "--dry-run", "--warehouse", "new")
	// This would spill.
	wantAnswer(t, p, "SELECT count(*) FROM (SELECT DISTINCT repeat('x', 1000) || range FROM range(500000))", "500000")
}

func TestHangupCommitsAndPublishes(t *testing.T) {
	t.Parallel()
	r := newFollowersRig(t)
	process, release := r.startHeld(3, "pull", "followers", "popular", "--rate", "4")
	// One comes from the terminal, and one from its shell.
	process.Signal(syscall.SIGHUP)
	process.Signal(syscall.SIGHUP)
	release()
	if result := process.Wait(); result.Code != 129 {
		t.Fatalf("want exit 129, got %s", result)
	}
	r.wantPages(r.api.Stats().ByEndpoint["/followers"])
	wantNone(t, r.published(r.path("parquet")).differences("sorsa.duckdb", r.tables(r.database())))
}

func TestClosedStandardErrorCommitsAndPublishes(t *testing.T) {
	t.Parallel()
	r := newFollowersRig(t)
	reader, writer, err := os.Pipe()
	must(t, err)
	must(t, reader.Close())
	// At this rate the first line of progress comes long before the walk's end.
	command := r.Command("pull", "followers", "popular", "--rate", "0.4")
	command.Stderr = writer
	if _ = command.Run(); command.ProcessState.ExitCode() != 141 {
		t.Fatalf("want exit 141, got %s", command.ProcessState)
	}
	must(t, writer.Close())
	r.wantPages(r.api.Stats().ByEndpoint["/followers"])
	wantNone(t, r.published(r.path("parquet")).differences("sorsa.duckdb", r.tables(r.database())))
}
