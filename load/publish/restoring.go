package publish

import (
	"errors"
	"io/fs"
	"os"

	"sorsa-etl/internal/durable"
)

// restoringName exists while the folder is a mixture of itself and a backup, and
// holds the backup's URL.
const restoringName = ".restoring"

// BeginRestore comes before a restore changes any file.
func (d Dir) BeginRestore(url string) error {
	return durable.WriteFile(d.Path(restoringName), []byte(url))
}

// EndRestore comes after its last change.
func (d Dir) EndRestore() error { return durable.Remove(d.Path(restoringName)) }

// IsRestoring reports whether a restore has begun and not ended.
func (d Dir) IsRestoring() bool { return d.Has(restoringName) }

// UnfinishedRestore returns the URL of such a restore, or "".
func (d Dir) UnfinishedRestore() (string, error) {
	url, err := os.ReadFile(d.Path(restoringName))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(url), err
}
