package mirror

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"sorsa-etl/load/manifest"
)

func byPath(files []manifest.File) map[string]manifest.File {
	m := make(map[string]manifest.File, len(files))
	for _, f := range files {
		m[f.Path] = f
	}
	return m
}

// sortFiles puts files in safe writing order, with tables as they come in like.
func sortFiles(files, like []manifest.File) {
	rank := map[string]int{}
	for i, f := range like {
		rank[f.Table] = i - len(like) // Negative, so that unknown tables come last.
	}
	slices.SortFunc(files, func(a, b manifest.File) int {
		return cmp.Or(
			cmp.Compare(stage(a), stage(b)),
			cmp.Compare(rank[a.Table], rank[b.Table]),
			cmp.Compare(a.Path, b.Path),
		)
	})
}

func stage(f manifest.File) int {
	switch {
	case f.IsResponses():
		return 0
	case f.IsState():
		return 2
	default:
		return 1
	}
}

// batches splits files into runs that may go up in any order: each table of
// data, and each single file of state.
func batches(files []manifest.File) [][]manifest.File {
	var out [][]manifest.File
	for i, f := range files {
		if i == 0 || f.IsState() || f.Table != files[i-1].Table {
			out = append(out, nil)
		}
		out[len(out)-1] = append(out[len(out)-1], f)
	}
	return out
}

func syncDir(dir string) error {
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer func() { _ = d.Close() }()
	return d.Sync()
}

// folder is a local Parquet folder.
type folder struct {
	dir string
	// manifest is zero if the folder has none.
	manifest manifest.Manifest
	note     note
}

func readFolder(dir string) (*folder, error) {
	m, err := manifest.Read(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	n, err := readNote(dir)
	return &folder{dir: dir, manifest: m, note: n}, err
}

func (d *folder) path(rel string) string { return filepath.Join(d.dir, filepath.FromSlash(rel)) }

// has is true when in doubt, so that an unreadable file is an error later.
func (d *folder) has(rel string) bool {
	_, err := os.Stat(d.path(rel))
	return !errors.Is(err, fs.ErrNotExist)
}

// blank reports whether the folder has no row to lose.
func (d *folder) blank() bool {
	return !slices.ContainsFunc(d.manifest.Files, func(f manifest.File) bool { return f.Rows > 0 })
}
