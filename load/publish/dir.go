package publish

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"sorsa-etl/internal/durable"
	"sorsa-etl/internal/failpoint"
	"sorsa-etl/load/merge"
	"sorsa-etl/load/migrate"
	"sorsa-etl/schemas"
)

// Dir is the path of a warehouse's Parquet folder.
type Dir string

// Path returns where a slash-separated name in the folder is.
func (d Dir) Path(name string) string { return filepath.Join(string(d), filepath.FromSlash(name)) }

// Has is true when in doubt, so that an unreadable file is an error later.
func (d Dir) Has(name string) bool {
	_, err := os.Stat(d.Path(name))
	return !errors.Is(err, fs.ErrNotExist)
}

// IsPublished reports whether the folder has a manifest, in place or staged.
func (d Dir) IsPublished() bool { return d.Has(ManifestName) || d.staging().Has(ManifestName) }

// Manifest returns the manifest, which is empty before the first publish.
func (d Dir) Manifest() (Manifest, error) {
	m, err := ReadManifest(d)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return m, fmt.Errorf("%w; if it is damaged, move it away and run `sorsa-etl verify --repair`", err)
	}
	return m, migrate.Check(m.Format)
}

// PartPattern matches the names of a table's own files.
const PartPattern = "part-[0-9][0-9][0-9][0-9][0-9][0-9].parquet"

// PartPath is the name of a part's file in the folder.
func PartPath(p merge.Part) string {
	return fmt.Sprintf("%s/part-%06d.parquet", p.Table.Name, p.Number)
}

// PartNumber is the number in the name of a part's file.
func PartNumber(file string) int64 {
	number, _ := strconv.ParseInt(strings.TrimSuffix(strings.TrimPrefix(path.Base(file), "part-"), ".parquet"), 10, 64)
	return number
}

// Glob is the folder's path as a pattern that matches only itself.
func (d Dir) Glob() string {
	return strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(string(d))
}

// Read is the SQL that reads the files that a pattern names, in a folder of this
// format. Folders such as a=b above the warehouse must not become columns.
func (d Dir) Read(pattern string, format int) string {
	return fmt.Sprintf("read_parquet(%s, hive_partitioning = false, union_by_name = %t)", schemas.Literal(d.Glob()+"/"+pattern), format < schemas.FormatVersion)
}

// Source returns the tables that a manifest lists, for when there is no DuckDB
// file to read them from.
func (d Dir) Source(m Manifest) (migrate.Source, error) {
	source := migrate.Source{Format: m.Format, Tables: make(map[string]string)}
	for _, file := range m.Files {
		if !file.IsResponses() && !d.Has(file.Path) {
			return source, fmt.Errorf("parquet/%s is missing, and its rows with it: put it back from a copy", file.Path)
		}
		// By name and not by the manifest, since data files may be ahead of it.
		source.Tables[file.Table] = d.Read(file.Table+"/"+PartPattern, m.Format)
	}
	return source, nil
}

func (d Dir) staging() Dir { return Dir(d.Path(".staging")) }

// stagedName has no .parquet ending, so that no reader's pattern matches it.
func stagedName(path string) string { return strings.ReplaceAll(path, "/", "_") + ".staged" }

// Finish moves a staged publish into place, data before state, or discards it
// if it never got its manifest.
func (d Dir) Finish() error {
	staging := d.staging()
	staged, err := ReadManifest(staging)
	if errors.Is(err, fs.ErrNotExist) {
		return os.RemoveAll(string(staging))
	}
	if err != nil {
		return err
	}
	for _, file := range staged.Files {
		if name := stagedName(file.Path); staging.Has(name) {
			if err := durable.Rename(staging.Path(name), d.Path(file.Path)); err != nil {
				return err
			}
			failpoint.Reach(failpoint.AfterMovedFile)
		}
	}
	if err := durable.Rename(staging.Path(ManifestName), d.Path(ManifestName)); err != nil {
		return err
	}
	return os.RemoveAll(string(staging))
}

// Progress changes whenever a publish replaces a file.
type Progress struct {
	PublishedAt time.Time
	// unmoved counts the files that a publish has yet to move into place.
	unmoved int
}

// Progress returns how far publishing has come.
func (d Dir) Progress() (p Progress) {
	if d.staging().Has(ManifestName) {
		staged, _ := os.ReadDir(string(d.staging()))
		p.unmoved = max(1, len(staged))
	}
	published, _ := d.Manifest()
	p.PublishedAt = published.PublishedAt
	return p
}

// AwaitMoves waits while a publish is moving files, unless it is where it had
// stalled before. One that has stopped was killed, and then the files are read
// as they are: whole, and data before state.
func (d Dir) AwaitMoves(stalled Progress) Progress {
	const patience = 3 * time.Second
	progress, since := d.Progress(), time.Now()
	for progress.unmoved > 0 && progress != stalled && time.Since(since) < patience {
		time.Sleep(10 * time.Millisecond)
		if next := d.Progress(); next != progress {
			progress, since = next, time.Now()
		}
	}
	return progress
}
