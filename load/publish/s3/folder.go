package s3

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"sorsa-etl/internal/durable"
	"sorsa-etl/load/publish"
)

// folder is a local Parquet folder.
type folder struct {
	publish.Dir
	// manifest is zero if the folder has none.
	manifest publish.Manifest
	note     note
}

func readFolder(dir publish.Dir) (*folder, error) {
	m, err := publish.ReadManifest(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	n, err := readNote(dir)
	return &folder{Dir: dir, manifest: m, note: n}, err
}

// blank reports whether the folder has no row to lose.
func (d *folder) blank() bool {
	return !slices.ContainsFunc(d.manifest.Files, func(f publish.File) bool { return f.Rows > 0 })
}

const noteName = "mirror.json"

// note records the file versions that a folder descends from. A bucket that holds
// only such versions can be overwritten without losing anything.
type note struct {
	// Synced has, for each URL, every path's version at the last push or restore.
	Synced map[string]map[string]string `json:"synced"`
	// Pending has, for each path, the versions that unfinished pushes set out to upload
	// or to supersede.
	Pending map[string][]string `json:"pending,omitempty"`
}

func readNote(dir publish.Dir) (note, error) {
	n := note{Synced: map[string]map[string]string{}, Pending: map[string][]string{}}
	path := dir.Path(noteName)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return n, nil
	}
	if err != nil {
		return note{}, err
	}
	if err := json.Unmarshal(data, &n); err != nil || n.Synced == nil || n.Pending == nil {
		return note{}, fmt.Errorf("%s is damaged; remove it to start again from the bucket", path)
	}
	return n, nil
}

func (n *note) write(dir publish.Dir) error {
	data, err := json.Marshal(n)
	if err != nil {
		return err
	}
	return durable.WriteFile(dir.Path(noteName), data)
}

func (n *note) addPending(path, version string) {
	if !slices.Contains(n.Pending[path], version) {
		n.Pending[path] = append(n.Pending[path], version)
	}
}

func (n *note) synced(path, version string) bool {
	for _, versions := range n.Synced {
		if v, ok := versions[path]; ok && v == version {
			return true
		}
	}
	return false
}

func (n *note) knows(path, version string) bool {
	return n.synced(path, version) || slices.Contains(n.Pending[path], version)
}
