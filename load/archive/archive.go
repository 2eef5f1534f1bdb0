// Package archive keeps every response in parquet/responses.
//
// A Parquet file is unreadable until it is closed, so each commit first seals a
// small spool file. Publishing rolls those into the archive. Files are named by
// their first id, and ids only grow, so a roll that was cut short can tell what
// it has already moved.
package archive

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"

	"sorsa-etl/schemas"
)

const (
	spoolSuffix   = ".spool"
	tempSuffix    = ".tmp"
	parquetSuffix = ".parquet"
)

// Archive is the responses of one Parquet folder.
type Archive struct{ folder, spool string }

// In returns the archive of a Parquet folder.
func In(parquetDir string) Archive {
	return Archive{filepath.Join(parquetDir, schemas.Responses.Name), filepath.Join(parquetDir, ".spool")}
}

// Prepare makes the folders, and drops the half-written files of a killed run.
// The caller holds the warehouse.
func (a Archive) Prepare() error {
	if err := errors.Join(os.MkdirAll(a.folder, 0o777), os.MkdirAll(a.spool, 0o777)); err != nil {
		return err
	}
	leftovers, err := list(a.spool, tempSuffix)
	for _, f := range leftovers {
		err = errors.Join(err, os.Remove(f.Path))
	}
	return err
}

// Spool starts the file for one commit.
func (a Archive) Spool(firstID int64) (*Writer, error) {
	return newWriter(a.spool, filepath.Join(a.spool, fmt.Sprintf("%016d%s", firstID, spoolSuffix)))
}

// File is one file of responses.
type File struct {
	Path  string
	Bytes int64
}

// Files lists the published files, oldest first.
func (a Archive) Files() ([]File, error) { return list(a.folder, parquetSuffix) }

// Each calls each for every published response, oldest first.
func (a Archive) Each(each func(Response) error) error {
	files, err := a.Files()
	if err != nil {
		return err
	}
	for _, f := range files {
		if err := readFile(f.Path, each); err != nil {
			return err
		}
	}
	return nil
}

// LastID is the highest id in the archive or the spool.
func (a Archive) LastID() (int64, error) {
	published, err := lastID(a.folder, parquetSuffix)
	if err != nil {
		return 0, err
	}
	spooled, err := lastID(a.spool, spoolSuffix)
	return max(published, spooled), err
}

func lastID(folder, suffix string) (int64, error) {
	files, err := list(folder, suffix)
	if err != nil || len(files) == 0 {
		return 0, err
	}
	_, last, err := files[len(files)-1].Contents()
	return last, err
}

// Contents reads the number of responses and the highest id from the footer.
func (f File) Contents() (rows, lastID int64, err error) {
	source, err := file.OpenParquetFile(f.Path, false)
	if err != nil {
		return 0, 0, fmt.Errorf("read %s: %w; if the file is damaged, move it away", f.Path, err)
	}
	defer func() { _ = source.Close() }()
	if source.NumRows() == 0 {
		return 0, 0, nil
	}
	ids, err := source.MetaData().RowGroup(source.NumRowGroups() - 1).ColumnChunk(0)
	if err != nil {
		return 0, 0, err
	}
	statistics, err := ids.Statistics()
	if bounds, ok := statistics.(*metadata.Int64Statistics); ok {
		lastID = bounds.Max()
	}
	return source.NumRows(), lastID, err
}

// NamePattern matches the end of the path of a file of responses, in Go and in
// SQL: the first id, and a version if two workers wrote a file of that name.
const NamePattern = `(^|/)\d{16}(-\w+)?\.parquet$`

// IsName reports whether a path ends in a name that the archive gives.
var IsName = regexp.MustCompile(NamePattern).MatchString

// WithVersion is the name for a file whose own name another worker has used.
func WithVersion(path, version string) string {
	return strings.TrimSuffix(path, parquetSuffix) + "-" + url.QueryEscape(version) + parquetSuffix
}

func list(folder, suffix string) ([]File, error) {
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var files []File
	for _, entry := range entries {
		if stem, ok := strings.CutSuffix(entry.Name(), suffix); !ok || suffix != tempSuffix && !IsName(stem+parquetSuffix) {
			continue
		}
		info, err := entry.Info()
		if err != nil {
			return nil, err
		}
		files = append(files, File{filepath.Join(folder, entry.Name()), info.Size()})
	}
	return files, nil
}

func tempPath(folder string) string { return filepath.Join(folder, rand.Text()+tempSuffix) }
