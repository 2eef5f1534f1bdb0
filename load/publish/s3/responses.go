package s3

import (
	"maps"
	"os"
	"slices"

	"sorsa-etl/internal/durable"
	"sorsa-etl/load/archive"
	"sorsa-etl/load/publish"
	"sorsa-etl/schemas"
)

// keepResponses adds to m, the bucket's manifest, the paid responses that only the
// folder has.
func keepResponses(local *folder, m *publish.Manifest) error {
	files := m.ByPath()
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
	m.Files = slices.Collect(maps.Values(files))
	publish.SortFiles(m.Files)
	if !local.Has(schemas.Responses.Name) {
		return nil
	}
	return durable.Sync(local.Path(schemas.Responses.Name))
}

// keepResponse settles one file against the bucket's version of it, which is
// empty if there is none. It reports whether the file is still to be uploaded.
func keepResponse(local *folder, f publish.File, theirs string) (publish.File, bool, error) {
	aside := f
	aside.Path = archive.WithVersion(f.Path, f.Version)
	switch {
	case !local.Has(f.Path):
		return aside, local.Has(aside.Path), nil // An interrupted restore may have moved it.
	case theirs == f.Version:
		return f, false, nil
	case theirs == "" || local.note.knows(f.Path, theirs):
		return f, true, nil
	case local.note.synced(f.Path, f.Version):
		// A copy of this folder has added to the file since.
		return f, false, os.Remove(local.Path(f.Path))
	default:
		// Both sides wrote this name, and each may have what the other lacks.
		return aside, true, os.Rename(local.Path(f.Path), local.Path(aside.Path))
	}
}
