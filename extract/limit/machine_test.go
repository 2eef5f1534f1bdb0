package limit

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

const fileName = "sorsa-etl-a.rate"

func mustBook(t *testing.T, s Scheduler, id string, n int) time.Duration {
	t.Helper()
	wait, err := s.Book(t.Context(), id, time.Second, n)
	if err != nil {
		t.Fatal(err)
	}
	return wait
}

// checkTakesTurns books whole seconds, so that a real clock's progress rounds away.
func checkTakesTurns(t *testing.T, one, two Scheduler) {
	t.Helper()
	steps := []struct {
		scheduler Scheduler
		id        string
		n, wait   int
	}{{one, "a", 1, 0}, {two, "a", 3, 1}, {one, "a", 1, 4}, {two, "b", 1, 0}}
	for i, step := range steps {
		if got := mustBook(t, step.scheduler, step.id, step.n); got.Round(time.Second) != time.Duration(step.wait)*time.Second {
			t.Errorf("booking %d waits %v, want %d s", i+1, got, step.wait)
		}
	}
}

func TestMachineProcessesTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		checkTakesTurns(t, NewMachine(dir), NewMachine(dir))
		if info, err := os.Stat(filepath.Join(dir, fileName)); err != nil || info.Mode().Perm() != 0o666 {
			t.Errorf("the file is not open to other users: %v, %v", info, err)
		}
		// Neither was closed, as after a kill.
		time.Sleep(5 * time.Second)
		if wait := mustBook(t, NewMachine(dir), "a", 1); wait != 0 {
			t.Errorf("a later process waits %v", wait)
		}
	})
}

func TestMachineSurvivesADamagedFile(t *testing.T) {
	for _, content := range [][]byte{[]byte("short"), bytes.Repeat([]byte{0x7f}, 24), bytes.Repeat([]byte{0x80}, 99)} {
		synctest.Test(t, func(t *testing.T) {
			dir := t.TempDir()
			if err := os.WriteFile(filepath.Join(dir, fileName), content, 0o600); err != nil {
				t.Fatal(err)
			}
			checkTakesTurns(t, NewMachine(dir), NewMachine(dir))
		})
	}
}

func TestMachineDoesNotWriteThroughALink(t *testing.T) {
	for name, link := range map[string]func(string, string) error{"symbolic": os.Symlink, "hard": os.Link} {
		dir := t.TempDir()
		victim := filepath.Join(dir, "victim")
		if err := os.WriteFile(victim, []byte("keep"), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := link(victim, filepath.Join(dir, fileName)); err != nil {
			t.Fatal(err)
		}
		_, err := NewMachine(dir).Book(t.Context(), "a", time.Second, 1)
		if content, _ := os.ReadFile(victim); err == nil || string(content) != "keep" {
			t.Errorf("%s link: error %v, content %q", name, err, content)
		}
	}
}

func TestMachineGivesUpOnASuspendedProcess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		held, err := openLocked(t.Context(), filepath.Join(dir, fileName))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := NewMachine(dir).Book(t.Context(), "a", time.Second, 1); err == nil {
			t.Error("booked under another's lock")
		}
		if err := held.Close(); err != nil {
			t.Fatal(err)
		}
		mustBook(t, NewMachine(dir), "a", 1)
	})
}

func TestUnusableFolderMeansPacingAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		notices := 0
		scheduler := NewMachine(filepath.Join(t.TempDir(), "missing"))
		p := New(Options{IDs: []string{"a"}, Rate: 20, Scheduler: scheduler, Notify: func(string) { notices++ }})
		p.Done(mustAcquire(t, p), answer(200))
		if n := permitsIn(t, p, 20*time.Second); n < 380 || n > 400 || notices != 1 {
			t.Errorf("%d permits in 20 s and %d notices", n, notices)
		}
	})
}

func TestTheLastUserRemovesTheFile(t *testing.T) {
	dir := t.TempDir()
	first, last := NewMachine(dir), NewMachine(dir)
	mustBook(t, first, "a", 1)
	mustBook(t, last, "a", 1)
	for i, m := range []*Machine{first, last} {
		if err := m.Close(); err != nil {
			t.Fatal(err)
		}
		if files, _ := os.ReadDir(dir); len(files) != 1-i {
			t.Errorf("%d files after %d closed", len(files), i+1)
		}
	}
}
