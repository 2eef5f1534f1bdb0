package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"sorsa-etl/internal/durable"
	"sorsa-etl/load/archive"
	"sorsa-etl/load/publish"
	"sorsa-etl/schemas"
)

// Restore makes dir equal to the bucket. It downloads only the files that
// differ, and never responses; those that exist only in the folder are kept for
// the next Push. If it is interrupted, Behind stays true.
//
// Anything built from the folder must be discarded before the call: once it has
// returned, nothing records that the folder was replaced.
func (b *Bucket) Restore(ctx context.Context, dir publish.Dir) error {
	return b.whileHeld(ctx, "restore from", dir, b.restore)
}

func (b *Bucket) restore(ctx context.Context, local *folder, remote *survey) error {
	b.caughtUp = ""
	if err := remote.checkRestorable(); err != nil {
		return err
	}
	if n := unpublished(local, remote); n > 0 {
		b.log.Warn("another worker went on without this folder's unpublished work; taking the bucket's tables and keeping the responses", "url", b, "files", n)
	}
	if err := local.BeginRestore(b.String()); err != nil {
		return err
	}
	_, err := transfer(ctx, "download", slices.Collect(maps.Keys(remote.objects)), func(ctx context.Context, path string) (any, error) {
		return nil, b.download(ctx, remote.objects[path], local.Path(path))
	})
	if err != nil {
		return err
	}
	if err := prune(local, remote); err != nil {
		return err
	}
	m := remote.manifest()
	if err := keepResponses(local, &m); err != nil {
		return err
	}
	if err := m.Write(local.Dir); err != nil {
		return err
	}
	b.log.Info("restored from the bucket", "url", b, "generation", m.Generation)
	n := note{Synced: map[string]map[string]string{b.String(): remote.versions()}}
	if err := n.write(local.Dir); err != nil {
		return err
	}
	if err := local.EndRestore(); err != nil {
		return err
	}
	b.caughtUp = local.Dir
	return nil
}

// checkRestorable refuses a bucket whose state would be ahead of its rows.
// Responses may be missing, since a lifecycle rule may well expire them.
func (v *survey) checkRestorable() error {
	if v.empty() {
		return errors.New("the bucket is empty; check the URL")
	}
	for _, f := range v.commit.Files {
		if _, ok := v.objects[f.Path]; !ok && !f.IsResponses() {
			return fmt.Errorf("%s is in the bucket's manifest but not in the bucket; put it back, or run again on the worker that published last", f.Path)
		}
	}
	return nil
}

// unpublished counts the files with rows that never reached the bucket.
func unpublished(local *folder, remote *survey) int {
	n := 0
	for _, f := range local.manifest.Files {
		if f.Rows > 0 && !local.note.synced(f.Path, f.Version) && remote.objects[f.Path].Version != f.Version {
			n++
		}
	}
	return n
}

func (b *Bucket) download(ctx context.Context, o object, path string) error {
	// By content, because a kill can leave a file ahead of the local manifest.
	if o.IsResponses() || hasChecksum(path, o.MD5) {
		return nil
	}
	body, _, err := b.store.get(ctx, o.Path)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	return durable.Write(path, func(file io.Writer) error {
		sum, err := checksum(io.TeeReader(body, file))
		if err == nil && sum != o.MD5 {
			return errors.New("its checksum is wrong; run again, in case it was changing")
		}
		return err
	})
}

func hasChecksum(path, want string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	sum, err := checksum(f)
	return err == nil && sum == want
}

// prune removes table files that the bucket lacks, and unfinished downloads.
func prune(local *folder, remote *survey) error {
	return fs.WalkDir(os.DirFS(string(local.Dir)), ".", func(path string, e fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if e.IsDir() && path == schemas.Responses.Name {
			return fs.SkipDir
		}
		_, wanted := remote.objects[path]
		partial := strings.HasPrefix(e.Name(), ".") && strings.Contains(e.Name(), ".parquet")
		if e.IsDir() || wanted || !partial && !isParquet(path) {
			return nil
		}
		return durable.Remove(local.Path(path))
	})
}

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
