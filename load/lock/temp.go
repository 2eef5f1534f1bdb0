package lock

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

const tempPrefix = "sorsa-etl-spill-"

// TempFolder makes a folder under parent that is locked until remove. It first
// removes those that nobody has locked, which killed processes left.
func TempFolder(parent string) (path string, remove func() error, err error) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), tempPrefix) {
			continue
		}
		// Another user's folder cannot be locked, and is left to them.
		left := folderLock(filepath.Join(parent, entry.Name()))
		if locked, _ := left.TryLock(); locked {
			_ = removeLocked(left)
		}
	}
	for {
		path, err := os.MkdirTemp(parent, tempPrefix)
		if err != nil {
			return "", nil, err
		}
		own := folderLock(path)
		err = own.Lock()
		if _, statErr := os.Stat(path); errors.Is(statErr, os.ErrNotExist) {
			// Another process took it for a leftover before it was locked.
			_ = own.Unlock()
			continue
		}
		if err != nil {
			return "", nil, errors.Join(err, os.Remove(path))
		}
		return path, func() error { return removeLocked(own) }, nil
	}
}

func folderLock(path string) *flock.Flock { return flock.New(path, flock.SetFlag(os.O_RDONLY)) }

func removeLocked(folder *flock.Flock) error {
	return errors.Join(os.RemoveAll(folder.Path()), folder.Unlock())
}
