package load

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"sorsa-etl/internal/durable"
	"sorsa-etl/internal/failpoint"
	"sorsa-etl/load/manifest"
)

// stagedPath has no .parquet ending, so that no reader's pattern matches it.
func (f Folder) stagedPath(path string) string {
	return filepath.Join(f.staging(), strings.ReplaceAll(path, "/", "_")+".staged")
}

// holds reports whether a file is there with the size that the manifest gives.
func (f Folder) holds(file manifest.File) bool {
	info, err := os.Stat(filepath.Join(f.Parquet(), file.Path))
	return err == nil && info.Size() == file.Bytes
}

// finishPublish moves a staged publish into place, data before state, or
// discards it if it never got its manifest.
func (f Folder) finishPublish() error {
	staged, err := manifest.Read(f.staging())
	if errors.Is(err, fs.ErrNotExist) {
		return os.RemoveAll(f.staging())
	}
	if err != nil {
		return err
	}
	for _, file := range staged.Files {
		if from := f.stagedPath(file.Path); exists(from) {
			if err := durable.Rename(from, filepath.Join(f.Parquet(), file.Path)); err != nil {
				return err
			}
			failpoint.Reach(failpoint.AfterMovedFile)
		}
	}
	if err := durable.Rename(f.stagedManifest(), filepath.Join(f.Parquet(), manifest.Name)); err != nil {
		return err
	}
	return os.RemoveAll(f.staging())
}
