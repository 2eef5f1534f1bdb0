package load

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"sorsa-etl/load/manifest"
	"sorsa-etl/schemas"
)

// Folder is the absolute path of a warehouse.
type Folder string

// FolderAt returns the warehouse folder for a path.
func FolderAt(path string) (Folder, error) {
	absolute, err := filepath.Abs(path)
	return Folder(absolute), err
}

func (f Folder) path(names ...string) string {
	return filepath.Join(append([]string{string(f)}, names...)...)
}

// Parquet is the folder of the published tables.
func (f Folder) Parquet() string { return f.path("parquet") }

func (f Folder) database() string { return f.path("sorsa.duckdb") }
func (f Folder) views() string    { return f.path("views.duckdb") }
func (f Folder) staging() string  { return f.path("parquet", ".staging") }

func (f Folder) stagedManifest() string { return filepath.Join(f.staging(), manifest.Name) }

// temp holds what a run needs only while it lives, and is emptied by the next.
func (f Folder) temp() string { return f.path(".tmp") }

// outdated exists while the DuckDB file may not match parquet/.
func (f Folder) outdated() string { return f.path(".rebuild-needed") }

// Exists reports whether a warehouse has been made in the folder.
func (f Folder) Exists() bool {
	return exists(f.database()) || exists(filepath.Join(f.Parquet(), manifest.Name)) || exists(f.stagedManifest())
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// published returns the manifest, which is empty before the first publish.
func (f Folder) published() (manifest.Manifest, error) {
	m, err := manifest.Read(f.Parquet())
	if errors.Is(err, fs.ErrNotExist) {
		return m, nil
	}
	if err != nil {
		return m, fmt.Errorf("%w; if it is damaged, move it away and run `sorsa-etl verify --repair`", err)
	}
	return m, checkFormat(int64(m.Format))
}

// mustHoldTables returns an error that names a published file that is gone, for
// when there is no DuckDB file to write it from.
func (f Folder) mustHoldTables(published manifest.Manifest) error {
	for _, file := range published.Files {
		if !file.IsResponses() && !exists(filepath.Join(f.Parquet(), file.Path)) {
			return fmt.Errorf("parquet/%s is missing, and its rows with it: put it back from a copy", file.Path)
		}
	}
	return nil
}

// mustBeWritable finds out before any request what would otherwise fail at the
// first commit or the last publish, as after one run by root.
func (f Folder) mustBeWritable() error {
	paths := []string{f.database(), f.database() + ".wal", f.Parquet()}
	entries, _ := os.ReadDir(f.Parquet())
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() != "lost+found" {
			paths = append(paths, filepath.Join(f.Parquet(), entry.Name()))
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

// ErrNewerFormat means that a later version of the program wrote the warehouse.
var ErrNewerFormat = errors.New("upgrade sorsa-etl to use it")

func checkFormat(version int64) error {
	if version > schemas.FormatVersion {
		return fmt.Errorf("the warehouse has format %d and this program knows only %d: %w", version, schemas.FormatVersion, ErrNewerFormat)
	}
	return nil
}

// ErrNoWarehouse means that a command that only reads found nothing to read.
var ErrNoWarehouse = errors.New("give its folder with --warehouse (a job's is beside its file), or make one with pull, run, import or demo")

// MustExist returns an error that names the folder if it holds no warehouse.
func (f Folder) MustExist() error {
	if !f.Exists() {
		return fmt.Errorf("there is no warehouse in %s: %w", f, ErrNoWarehouse)
	}
	return nil
}

// globEscaper keeps DuckDB from reading a folder's name as a pattern.
var globEscaper = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

// readParquet is the SQL that reads the files that a pattern names. Folders
// such as a=b above the warehouse must not become columns.
func readParquet(patternSQL string) string {
	return "read_parquet(" + patternSQL + ", hive_partitioning = false)"
}

func (f Folder) readPublished(name string) string {
	return readParquet(schemas.Literal(globEscaper.Replace(f.Parquet()) + "/" + name))
}

// partPattern matches the names of a table's own files.
const partPattern = "part-[0-9][0-9][0-9][0-9][0-9][0-9].parquet"

// readTable goes by name and not by the manifest, since data files may be ahead of it.
func (f Folder) readTable(table *schemas.Table) string {
	return f.readPublished(table.Name + "/" + partPattern)
}
