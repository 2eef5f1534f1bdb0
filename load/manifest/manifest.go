// Package manifest reads and writes parquet/manifest.json, the list of a
// warehouse's published files.
//
// A published file is added or replaced by rename, never removed, and a row
// never moves between files. Data files may be ahead of state files, never the
// reverse, and the manifest is written last.
package manifest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"
)

// Name is the manifest's file name inside the Parquet folder.
const Name = "manifest.json"

// Responses is the table that archives every paid response. After a restore
// its files are listed but absent from the folder, and are then never rewritten.
const Responses = "responses"

// File is one published Parquet file.
type File struct {
	// Path is slash-separated and relative to the Parquet folder.
	Path  string `json:"path"`
	Table string `json:"table"`
	Rows  int64  `json:"rows"`
	Bytes int64  `json:"bytes"`
	// Version is a random token, new each time the file is rewritten.
	Version string `json:"version"`
}

// IsResponses reports whether f belongs to the archive of responses.
func (f File) IsResponses() bool { return f.Table == Responses }

// IsState reports whether f holds the pipeline's own state.
func (f File) IsState() bool { return strings.HasPrefix(f.Table, "etl.") }

// Manifest describes one publication of a warehouse.
type Manifest struct {
	Format int `json:"format"`
	// Warehouse is a random id that outlives rebuilds and restores.
	Warehouse string `json:"warehouse"`
	// Generation grows by one at each publication.
	Generation  int64     `json:"generation"`
	PublishedAt time.Time `json:"published_at"`
	// Torn marks a folder restored from an interrupted upload, in which some
	// tables may be ahead of others.
	Torn bool `json:"torn,omitempty"`
	// Files are in safe writing order: responses, data tables, then state.
	Files []File `json:"files"`
}

// Read returns the manifest of parquetDir. If there is none, the error is
// [os.ErrNotExist].
func Read(parquetDir string) (Manifest, error) {
	path := filepath.Join(parquetDir, Name)
	data, err := os.ReadFile(path)
	if err != nil {
		return Manifest{}, fmt.Errorf("read manifest: %w", err)
	}
	m, err := Parse(data)
	if err != nil {
		return Manifest{}, fmt.Errorf("read %s: %w", path, err)
	}
	return m, nil
}

// Parse decodes a manifest and checks that its paths stay inside the folder.
func Parse(data []byte) (Manifest, error) {
	var m Manifest
	if err := json.Unmarshal(data, &m); err != nil {
		return Manifest{}, err
	}
	if err := m.validate(); err != nil {
		return Manifest{}, err
	}
	return m, nil
}

// Encode returns the manifest as [Manifest.Write] stores it.
func (m Manifest) Encode() ([]byte, error) {
	if err := m.validate(); err != nil {
		return nil, err
	}
	data, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return nil, err
	}
	return append(data, '\n'), nil
}

// Write replaces the manifest of parquetDir, atomically and durably.
func (m Manifest) Write(parquetDir string) error {
	if err := m.write(parquetDir); err != nil {
		return fmt.Errorf("write manifest: %w", err)
	}
	return nil
}

func (m Manifest) write(dir string) error {
	data, err := m.Encode()
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(filepath.Join(dir, Name), data, 0o644, renameio.WithTempDir(dir)); err != nil {
		return err
	}
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer func() { _ = d.Close() }()
	return d.Sync()
}

func (m Manifest) validate() error {
	seen := make(map[string]bool, len(m.Files))
	for _, f := range m.Files {
		if _, err := filepath.Localize(f.Path); err != nil || f.Path == "." {
			return fmt.Errorf("path %q is not a file inside the Parquet folder", f.Path)
		}
		if seen[f.Path] {
			return fmt.Errorf("path %q is listed twice", f.Path)
		}
		seen[f.Path] = true
	}
	return nil
}
