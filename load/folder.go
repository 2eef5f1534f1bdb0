package load

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"sorsa-etl/load/inbox"
	"sorsa-etl/load/publish"
)

// Folder is the absolute path of a warehouse.
type Folder string

// FolderAt returns the warehouse folder for a path.
func FolderAt(path string) (Folder, error) {
	absolute, err := filepath.Abs(path)
	return Folder(absolute), err
}

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

// Parquet is the folder of the published tables.
func (f Folder) Parquet() publish.Dir { return publish.Dir(f.path("parquet")) }

// Lists is the folder in which copies of long lists of targets are kept.
func (f Folder) Lists() string { return f.path(".lists") }

// Inbox holds the commits that are not yet in the DuckDB file.
func (f Folder) Inbox() inbox.Inbox { return inbox.Inbox(f.path(".inbox")) }

func (f Folder) database() string { return f.path("sorsa.duckdb") }

// temp holds what a run needs only while it lives, and is emptied by the next.
func (f Folder) temp() string { return f.path(".tmp") }

// outdated exists while the DuckDB file may not match parquet/.
func (f Folder) outdated() string { return f.path(".rebuild-needed") }

func (f Folder) hasUsableDatabase() bool { return exists(f.database()) && !exists(f.outdated()) }

// Exists reports whether a warehouse has been made in the folder.
func (f Folder) Exists() bool {
	return exists(f.database()) || exists(string(f.Parquet())) && (f.Parquet().IsPublished() || f.Parquet().IsRestoring())
}

// MustExist returns an error that names the folder if it holds no warehouse.
func (f Folder) MustExist() error {
	if !f.Exists() {
		return fmt.Errorf("there is no warehouse in %s: %w", f, ErrNoWarehouse)
	}
	return nil
}

// prepare clears away what a killed run left. It also finds out before any request
// what would otherwise fail at the first commit or the last publish, as after one
// run by root.
func (f Folder) prepare() error {
	if err := os.RemoveAll(f.temp()); err != nil {
		return err
	}
	if err := f.CheckWritable(); err != nil {
		return err
	}
	return os.Mkdir(f.temp(), 0o777)
}

// CheckWritable returns an error that names a part of the warehouse which cannot be written to.
func (f Folder) CheckWritable() error {
	paths := []string{f.database(), f.database() + ".wal", string(f.Inbox()), string(f.Parquet())}
	entries, _ := os.ReadDir(string(f.Parquet()))
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() != "lost+found" {
			paths = append(paths, f.Parquet().Path(entry.Name()))
		}
	}
	const writeOK = 2
	for _, path := range paths {
		if err := syscall.Access(path, writeOK); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
