package s3

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"

	"sorsa-etl/load/publish"
)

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
