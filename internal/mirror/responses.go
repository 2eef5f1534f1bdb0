package mirror

import (
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"sorsa-etl/load/manifest"
)

// keepResponses adds to m, the bucket's manifest, the paid responses that only the
// folder has.
func keepResponses(local *folder, m *manifest.Manifest) error {
	files := byPath(m.Files)
	for _, f := range local.manifest.Files {
		if !f.IsResponses() {
			continue
		}
		kept, ok, err := keepResponse(local, f, files[f.Path].Version)
		if err != nil {
			return err
		}
		if ok {
			files[kept.Path] = kept
		}
	}
	merged := slices.Collect(maps.Values(files))
	sortFiles(merged, m.Files)
	m.Files = merged
	if !local.has(manifest.Responses) {
		return nil
	}
	return syncDir(local.path(manifest.Responses))
}

// keepResponse settles one file against the bucket's version of it, which is
// empty if there is none. It reports whether the file is still to be uploaded.
func keepResponse(local *folder, f manifest.File, theirs string) (manifest.File, bool, error) {
	aside := f
	aside.Path = strings.TrimSuffix(f.Path, ".parquet") + "-" + url.QueryEscape(f.Version) + ".parquet"
	switch {
	case !local.has(f.Path):
		return aside, local.has(aside.Path), nil // An interrupted restore may have moved it.
	case theirs == f.Version:
		return f, false, nil
	case theirs == "" || local.note.knows(f.Path, theirs):
		return f, true, nil
	case local.note.synced(f.Path, f.Version):
		// A copy of this folder has added to the file since.
		return f, false, os.Remove(local.path(f.Path))
	default:
		// Both sides wrote this name, and each may have what the other lacks.
		return aside, true, os.Rename(local.path(f.Path), local.path(aside.Path))
	}
}
