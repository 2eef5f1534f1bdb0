package limit

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

// lockTimeout bounds the wait for a process that was suspended while it held a file's lock.
const lockTimeout = 500 * time.Millisecond

// Machine shares rates between one machine's processes through a small file for each key.
// The kernel releases a file's lock when its holder dies.
type Machine struct {
	dir string

	mu   sync.Mutex
	last map[string]schedule // what this process last wrote, by path
}

// MachineDir returns a folder that is the same for every user and environment. It prefers
// /dev/shm, because a systemd service may have a /tmp of its own.
func MachineDir() string {
	if info, err := os.Stat("/dev/shm"); err == nil && info.IsDir() {
		return "/dev/shm"
	}
	return "/tmp"
}

// NewMachine returns a Scheduler that keeps its files in dir. It touches nothing until it is used.
func NewMachine(dir string) *Machine { return &Machine{dir: dir, last: map[string]schedule{}} }

// Book implements [Scheduler]. It opens the file each time, so one that was cleaned away does no harm.
func (m *Machine) Book(ctx context.Context, id string, gap time.Duration, n int) (time.Duration, error) {
	path := filepath.Join(m.dir, "sorsa-etl-"+id+".rate")
	f, err := openLocked(ctx, path)
	if err != nil {
		return 0, err
	}
	t := readSchedule(f)
	wait := t.book(time.Now(), gap, n)
	m.mu.Lock()
	m.last[path] = t
	m.mu.Unlock()
	return wait, errors.Join(binary.Write(io.NewOffsetWriter(f, 0), binary.LittleEndian, t), f.Close())
}

// Fallback implements [Scheduler]. Most runs are alone on their machine, and 429s slow the rest.
func (*Machine) Fallback() (float64, string) {
	return 1, "could not share the rate with other processes on this machine, so this run paced itself alone"
}

// Close removes the files that no other process has used since this one did.
func (m *Machine) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for path, last := range m.last {
		f, err := openLocked(context.Background(), path)
		if err != nil {
			continue
		}
		if readSchedule(f) == last {
			_ = os.Remove(path) // Only its owner can, and a file that stays is harmless.
		}
		_ = f.Close()
	}
	clear(m.last)
	return nil
}

// readSchedule takes a new or damaged file for an empty schedule.
func readSchedule(f *os.File) (t schedule) {
	_ = binary.Read(f, binary.LittleEndian, &t) // A short read leaves t alone.
	return t
}

func openLocked(ctx context.Context, path string) (*os.File, error) {
	f, err := openShared(path)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(checkPlain(f), lock(ctx, f)); err != nil {
		_ = f.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// openShared opens a file that every user may write. It tries without O_CREAT first, because
// Linux refuses that flag on another user's file in a sticky folder.
func openShared(path string) (*os.File, error) {
	const flags = os.O_RDWR | syscall.O_NOFOLLOW | syscall.O_NONBLOCK
	f, err := os.OpenFile(path, flags, 0)
	if !errors.Is(err, fs.ErrNotExist) {
		return f, err
	}
	f, err = os.OpenFile(path, flags|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return os.OpenFile(path, flags, 0)
	}
	if err != nil {
		return nil, err
	}
	if err := f.Chmod(0o666); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// checkPlain refuses what another user could have planted to make us write somewhere else.
func checkPlain(f *os.File) error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !info.Mode().IsRegular() || ok && stat.Nlink > 1 {
		return errors.New("not a plain file")
	}
	return nil
}

// lock does not use gofrs/flock, which opens the path itself and keeps the descriptor private. The
// lock must be on the file that was checked and is written, and Close can remove the path meanwhile.
func lock(ctx context.Context, f *os.File) error {
	deadline := time.Now().Add(lockTimeout)
	for {
		err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return err
		}
		if ctx.Err() != nil || time.Now().After(deadline) {
			return errors.New("another process holds its lock")
		}
		time.Sleep(200 * time.Microsecond)
	}
}
