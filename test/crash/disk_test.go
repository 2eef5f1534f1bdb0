package crash

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"sorsa-etl/internal/failpoint"
	"sorsa-etl/test/binary"
)

// mountSmallDisk puts the warehouse on a tmpfs, or skips the test.
func (r *rig) mountSmallDisk() {
	r.t.Helper()
	must(r.t, os.Mkdir(r.path(), 0o777))
	if output, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", r.path()).CombinedOutput(); err != nil {
		r.t.Skipf("cannot mount a tmpfs: %v: %s", err, output)
	}
	r.t.Cleanup(func() { must(r.t, exec.Command("umount", "-l", r.path()).Run()) })
}

// fillDisk leaves only so many bytes free, until makeRoom.
func (r *rig) fillDisk(free int64) (makeRoom func()) {
	r.t.Helper()
	path := r.path("filler")
	if err := os.WriteFile(path, make([]byte, 33<<20), 0o666); !errors.Is(err, syscall.ENOSPC) {
		r.t.Fatalf("the disk did not fill: %v", err)
	}
	info, err := os.Stat(path)
	must(r.t, err)
	must(r.t, os.Truncate(path, info.Size()-free))
	return func() { must(r.t, os.Remove(path)) }
}

func TestFullDiskStopsTheRunAndKeepsTheCursor(t *testing.T) {
	t.Parallel()
	// Each amount of room runs out at another write.
	for name, free := range map[string]int64{"for nothing": 0, "for the responses only": 200 << 10, "for the commit only": 900 << 10} {
		t.Run("room "+name, func(t *testing.T) {
			t.Parallel()
			r := newFollowersRig(t)
			r.mountSmallDisk()
			r.Must(75, pullFollowers("--max-requests", "4")...)
			process, release := r.startHeld(1, pullFollowers()...)
			makeRoom := r.fillDisk(free)
			release()
			result := process.Wait()
			if result.Code != 1 {
				t.Fatalf("want exit 1, got %s", result)
			}
			wantText(t, strings.ToLower(result.Stderr), "no space left")
			if free == 0 {
				r.wantPages(3)
			}
			r.wantFollowersNeverAhead()

			makeRoom()
			r.Must(0, pullFollowers()...)
			r.wantAllFollowers()
		})
	}
}

func (r *rig) wantFollowersNeverAhead() {
	r.t.Helper()
	wantNone(r.t, r.failing(r.database(), listsNeverAhead...))
	wantNone(r.t, r.checkParquet(nil, r.listParquet()))
}

func TestRebuildOnAFullDiskKeepsTheOldFile(t *testing.T) {
	t.Parallel()
	r := newFollowersRig(t)
	r.mountSmallDisk()
	r.Must(75, pullFollowers("--max-requests", "4")...)
	r.killedAt(failpoint.AfterCommit, "1").Must(binary.Killed, pullFollowers()...)
	before := r.collected(r.database())
	makeRoom := r.fillDisk(64 << 10)
	if result := r.Must(1, "rebuild"); strings.Contains(result.Stderr, "fetched again") {
		t.Errorf("it was ready to give up paid rows: %s", result)
	}
	makeRoom()
	r.Must(0, "rebuild")
	wantNone(t, r.collected(r.database()).differences("the old file", before))
}

// A limit on the size of files stands in for a full disk where none can be mounted.
func TestWriteThatFailsAtFlushRollsBack(t *testing.T) {
	t.Parallel()
	r := newFollowersRig(t)
	r.Must(75, pullFollowers("--max-requests", "4")...)
	command := r.Command(pullFollowers()...)
	command.Path, command.Args = "/bin/sh", append([]string{"sh", "-c", `trap '' XFSZ; ulimit -f 64; exec "$@"`, "sh"}, command.Args...)
	result := binary.StartCommand(t, command).Wait()
	if result.Code != 1 {
		t.Fatalf("want exit 1, got %s", result)
	}
	wantText(t, strings.ToLower(result.Stderr), "file too large")
	r.wantPages(3)
	r.Must(0, pullFollowers()...)
	r.wantAllFollowers()
}

const nobody = 65534

// asUser runs the binary as a user for whom permissions count.
func (r *rig) asUser(args ...string) binary.Result {
	r.t.Helper()
	command := r.Command(args...)
	if os.Getuid() == 0 {
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		must(r.t, os.Chmod(filepath.Dir(r.Dir), 0o755))
		command.Env = r.With("TMPDIR=" + os.TempDir()).Env
	}
	return binary.StartCommand(r.t, command).Wait()
}

// permit lets everybody or nobody write to all that is under root.
func (r *rig) permit(root string, write bool) {
	r.t.Helper()
	must(r.t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if write {
			return errors.Join(err, os.Chmod(path, 0o777))
		}
		return errors.Join(err, os.Chmod(path, 0o555))
	}))
}

func TestReadOnlyFolderCostsNothing(t *testing.T) {
	t.Parallel()
	r := newFollowersRig(t)
	r.Must(75, pullFollowers("--max-requests", "4")...)
	t.Cleanup(func() { r.permit(r.Dir, true) })
	for _, part := range []string{"", "sorsa.duckdb", "parquet", "parquet/.spool", "parquet/follows"} {
		r.permit(r.Dir, true)
		r.permit(r.path(part), false)
		r.api.ResetStats()
		result := r.asUser(pullFollowers()...)
		if requests := r.api.Stats().Requests; result.Code != 1 || requests > 0 || strings.Count(result.Stderr, "\n") != 1 {
			t.Errorf("warehouse/%s is read-only: want one line, exit 1 and no request; got %d requests and %s", part, requests, result)
		}
		wantText(t, strings.ToLower(result.Stderr), "permission denied")
	}

	r.permit(r.Dir, false)
	if result := r.asUser(pullFollowers("--warehouse", "new")...); result.Code != 1 || r.api.Stats().Requests > 0 {
		t.Errorf("a new warehouse in a read-only folder: %s", result)
	}
	wantText(t, r.asUser(countFollows...).Stdout, "600")
}
