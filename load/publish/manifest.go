package publish

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sorsa-etl/internal/durable"
	"sorsa-etl/schemas"
)

// ManifestName is the manifest's file name inside the Parquet folder.
const ManifestName = "manifest.json"

// Manifest lists the files of one publication of a warehouse.
//
// A published file is added or replaced by rename, never removed, and a row
// never moves between files. Data files may be ahead of state files, never the
// reverse, and the manifest is written last.
type Manifest struct {
	// Format is that of the oldest file. A publish that was cut short during a
	// migration can have left newer ones.
	Format int `json:"format"`
	// Warehouse is a random id that outlives rebuilds and restores.
	Warehouse string `json:"warehouse"`
	// Generation grows by one at each publication.
	Generation  int64     `json:"generation"`
	PublishedAt time.Time `json:"published_at"`
	// PartlyUploaded marks a folder restored from an interrupted upload, in which
	// some tables may be ahead of others.
	PartlyUploaded bool `json:"torn,omitempty"`
	// Files are in the order of SortFiles.
	Files []File `json:"files"`
}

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

// IsResponses reports whether f belongs to the archive. After a restore such
// files are listed but absent from the folder, and are then never rewritten.
func (f File) IsResponses() bool { return f.Table == schemas.Responses.Name }

// IsState reports whether f holds the pipeline's own state.
func (f File) IsState() bool { return strings.HasPrefix(f.Table, "etl.") }

// ByPath returns the manifest's entries by their paths.
func (m Manifest) ByPath() map[string]File {
	files := make(map[string]File, len(m.Files))
	for _, f := range m.Files {
		files[f.Path] = f
	}
	return files
}

// SortFiles puts files in safe writing order: responses, data tables, then state.
func SortFiles(files []File) {
	// The responses are not in All, and so come first.
	rank := func(f File) int {
		return slices.IndexFunc(schemas.All, func(t *schemas.Table) bool { return t.Name == f.Table })
	}
	slices.SortFunc(files, func(a, b File) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Path, b.Path)) })
}

// ReadManifest returns a folder's manifest, after checking that its paths stay
// inside the folder. If there is none, the error is [os.ErrNotExist].
func ReadManifest(dir Dir) (m Manifest, err error) {
	data, err := os.ReadFile(dir.Path(ManifestName))
	if err != nil {
		return m, fmt.Errorf("read manifest: %w", err)
	}
	if err := cmp.Or(json.Unmarshal(data, &m), m.validate()); err != nil {
		return Manifest{}, fmt.Errorf("read %s: %w", dir.Path(ManifestName), err)
	}
	return m, nil
}

// Write replaces a folder's manifest, atomically and durably.
func (m Manifest) Write(dir Dir) error {
	data, err := json.MarshalIndent(m, "", "  ")
	if err := cmp.Or(err, m.validate()); err != nil {
		return fmt.Errorf("write manifest: %w", err)
	}
	return durable.WriteFile(dir.Path(ManifestName), append(data, '\n'))
}

func (m *Manifest) validate() error {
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
