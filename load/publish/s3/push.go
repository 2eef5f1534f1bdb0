package s3

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"

	"sorsa-etl/load/publish"
)

var errBehind = errors.New("the folder is behind the bucket, and must be restored first")

// Push uploads the files of dir that have changed, in manifest order, and
// then the manifest. The folder must not change meanwhile. After a failure, the
// next Push does what is left.
func (b *Bucket) Push(ctx context.Context, dir publish.Dir) error {
	return b.whileHeld(ctx, "publish to", dir, func(ctx context.Context, local *folder, remote *survey) error {
		err := b.push(ctx, local, remote)
		switch {
		case errors.Is(err, errConflict):
			return fmt.Errorf("%w: %w; run again to continue", publish.ErrLeaseLost, err)
		case errors.Is(err, errTaken):
			b.lose(err)
		}
		return err
	})
}

func (b *Bucket) push(ctx context.Context, local *folder, remote *survey) error {
	if !local.Has(publish.ManifestName) {
		return fmt.Errorf("%s has no %s", local.Dir, publish.ManifestName)
	}
	// Confirming after the survey proves that nothing in it is from a later
	// holder, so that a folder that has caught up once may overwrite all of it.
	if _, err := b.lease.confirm(ctx); err != nil {
		return err
	}
	if unrelated(local, remote) || b.caughtUp != local.Dir && isBehind(local, remote) {
		return errBehind
	}
	b.caughtUp = local.Dir
	changed := b.changedFiles(local, remote)
	id := rand.Text()
	if err := local.noteSending(changed, id, remote); err != nil {
		return err
	}
	if err := b.removeLateUploads(ctx, local, remote); err != nil {
		return err
	}
	for _, batch := range batches(changed) {
		if err := b.uploadAll(ctx, local, remote, batch); err != nil {
			return err
		}
	}
	if err := b.commit(ctx, local, remote, id); err != nil {
		return err
	}
	b.log.Debug("published to the bucket", "url", b, "files", len(changed))
	local.note.Synced[b.String()], local.note.Pending = remote.versions(), nil
	return local.note.write(local.Dir)
}

func (b *Bucket) changedFiles(local *folder, remote *survey) []publish.File {
	var changed []publish.File
	gone := 0
	for _, f := range local.manifest.Files {
		o, uploaded := remote.objects[f.Path]
		switch {
		case uploaded && o.Version == f.Version:
		case !f.IsResponses() || local.Has(f.Path):
			changed = append(changed, f)
		case !uploaded:
			gone++
		}
	}
	if gone > 0 {
		b.log.Warn("some files of responses are neither here nor in the bucket", "files", gone)
	}
	return changed
}

// noteSending comes before any upload, so that after a kill at any point the
// folder still knows its own work in the bucket.
func (d *folder) noteSending(files []publish.File, commitID string, remote *survey) error {
	for path, version := range remote.versions() {
		if !d.note.knows(path, version) {
			d.note.addPending(path, version) // A late upload, which this push supersedes.
		}
	}
	for _, f := range files {
		d.note.addPending(f.Path, f.Version)
	}
	d.note.addPending(publish.ManifestName, commitID)
	return d.note.write(d.Dir)
}

// removeLateUploads deletes table files that an earlier holder's upload delivered
// late. The folder may since have put the same rows in other files. State goes
// first, so that it is never ahead of its rows.
func (b *Bucket) removeLateUploads(ctx context.Context, local *folder, remote *survey) error {
	listed := local.manifest.ByPath()
	for _, f := range slices.Backward(remote.manifest().Files) {
		if _, ok := listed[f.Path]; ok || f.IsResponses() {
			continue
		}
		if err := b.store.remove(ctx, f.Path, remote.objects[f.Path].etag); err != nil {
			return fmt.Errorf("remove %s: %w", f.Path, err)
		}
		delete(remote.objects, f.Path)
	}
	return nil
}

// batches splits the paths of files into runs that may go up in any order: each table of
// data, and each single file of state.
func batches(files []publish.File) [][]string {
	var out [][]string
	for i, f := range files {
		if i == 0 || f.IsState() || f.Table != files[i-1].Table {
			out = append(out, nil)
		}
		out[len(out)-1] = append(out[len(out)-1], f.Path)
	}
	return out
}

func (b *Bucket) uploadAll(ctx context.Context, local *folder, remote *survey, paths []string) error {
	files := local.manifest.ByPath()
	uploaded, err := transfer(ctx, "upload", paths, func(ctx context.Context, path string) (object, error) {
		return b.upload(ctx, local, files[path], remote.objects[path].etag)
	})
	if err != nil {
		return err
	}
	for _, o := range uploaded {
		remote.objects[o.Path] = o
	}
	return nil
}

func (b *Bucket) upload(ctx context.Context, local *folder, f publish.File, replaces string) (object, error) {
	file, err := os.Open(local.Path(f.Path))
	if err != nil {
		return object{}, err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err != nil || info.Size() != f.Bytes {
		return object{}, cmp.Or(err, errors.New("the file is not the one in the manifest; run sorsa-etl verify"))
	}
	sum, err := checksum(io.NewSectionReader(file, 0, f.Bytes))
	if err != nil {
		return object{}, err
	}
	l := newLabel(local.manifest, f, sum)
	text, err := json.Marshal(l)
	if err != nil {
		return object{}, err
	}
	etag, err := b.store.put(ctx, write{key: f.Path, replaces: replaces, label: string(text), body: file, md5: sum})
	if errors.Is(err, errConflict) {
		// A retry conflicts with its own first attempt if only the answer was lost.
		if attrs, err := b.store.head(ctx, f.Path); err == nil && attrs.label == string(text) {
			return object{l, attrs.etag}, nil
		}
	}
	return object{l, etag}, err
}

// commit writes the bucket's manifest, unless it would say nothing new.
func (b *Bucket) commit(ctx context.Context, local *folder, remote *survey, id string) error {
	c := commit{Manifest: local.manifest, ID: remote.commit.ID, Objects: map[string]stamp{}}
	c.Files = nil
	for path, o := range remote.objects {
		c.Files = append(c.Files, o.File)
		c.Objects[path] = stamp{ETag: o.etag, MD5: o.MD5}
	}
	publish.SortFiles(c.Files)
	if reflect.DeepEqual(c, remote.commit) {
		return nil
	}
	c.ID = id
	data, err := json.MarshalIndent(c, "", "  ")
	if err != nil {
		return err
	}
	_, err = putBytes(ctx, b.store, publish.ManifestName, remote.commitETag, data)
	if errors.Is(err, errConflict) {
		if stored, _, readErr := readCommit(ctx, b.store); readErr == nil && stored.ID == id {
			err = nil
		}
	}
	if err != nil {
		return fmt.Errorf("upload %s: %w", publish.ManifestName, err)
	}
	remote.commit = c
	return nil
}
