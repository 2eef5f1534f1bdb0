package s3

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"sorsa-etl/load/migrate"
	"sorsa-etl/load/publish"
)

// commit is the bucket's manifest.json: a manifest, and enough about each object
// to recognise it in a listing.
type commit struct {
	publish.Manifest
	ID      string           `json:"commit"`
	Objects map[string]stamp `json:"objects"`
}

type stamp struct {
	ETag string `json:"etag"`
	MD5  string `json:"md5"`
}

// label is an object's metadata. It describes an object that no commit lists.
type label struct {
	publish.File
	Format     int    `json:"format"`
	Warehouse  string `json:"warehouse"`
	Generation int64  `json:"generation"`
	MD5        string `json:"md5"`
}

type object struct {
	label
	etag string
}

// survey is the bucket as it is, which after an interrupted push is more than
// its manifest says.
type survey struct {
	commit     commit
	commitETag string
	objects    map[string]object
	// foreign are Parquet objects that no mirror at this prefix wrote.
	foreign []string
}

func takeSurvey(ctx context.Context, s store) (*survey, error) {
	c, etag, err := readCommit(ctx, s)
	if err != nil {
		return nil, err
	}
	etags, err := s.list(ctx)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(etags, func(key, _ string) bool { return !isParquet(key) })
	v := &survey{commit: c, commitETag: etag, objects: map[string]object{}}
	for _, f := range c.Files {
		if st, ok := c.Objects[f.Path]; ok && st.ETag == etags[f.Path] {
			v.objects[f.Path] = object{newLabel(c.Manifest, f, st.MD5), st.ETag}
			delete(etags, f.Path)
		}
	}
	return v, v.readLabels(ctx, s, slices.Sorted(maps.Keys(etags)))
}

func newLabel(m publish.Manifest, f publish.File, md5 string) label {
	return label{File: f, Format: m.Format, Warehouse: m.Warehouse, Generation: m.Generation, MD5: md5}
}

func isParquet(key string) bool { return fs.ValidPath(key) && strings.HasSuffix(key, ".parquet") }

// readCommit returns a zero commit if there is none.
func readCommit(ctx context.Context, s store) (commit, string, error) {
	data, attrs, err := getBytes(ctx, s, publish.ManifestName)
	if errors.Is(err, fs.ErrNotExist) {
		return commit{}, "", nil
	}
	if err != nil {
		return commit{}, "", err
	}
	var c commit
	if err := json.Unmarshal(data, &c); err != nil || c.ID == "" {
		return commit{}, "", fmt.Errorf("its %s was not written by --publish; choose an empty prefix", publish.ManifestName)
	}
	return c, attrs.etag, nil
}

func (v *survey) readLabels(ctx context.Context, s store, keys []string) error {
	heads, err := transfer(ctx, "inspect", keys, s.head)
	if err != nil {
		return err
	}
	for i, key := range keys {
		var l label
		if json.Unmarshal([]byte(heads[i].label), &l) == nil && l.Path == key {
			v.objects[key] = object{l, heads[i].etag}
		} else {
			v.foreign = append(v.foreign, key)
		}
	}
	return nil
}

func (v *survey) empty() bool { return v.commit.ID == "" && len(v.objects) == 0 }

// versions gives the version of each object, the manifest included.
func (v *survey) versions() map[string]string {
	versions := map[string]string{}
	for path, o := range v.objects {
		versions[path] = o.Version
	}
	if v.commit.ID != "" {
		versions[publish.ManifestName] = v.commit.ID
	}
	return versions
}

// manifest lists the objects that exist, whether or not they were committed.
func (v *survey) manifest() publish.Manifest {
	m := v.commit.Manifest
	committed := m.ByPath()
	m.Files = nil
	newest := m.Format
	for _, path := range slices.Sorted(maps.Keys(v.objects)) {
		o := v.objects[path]
		m.Files = append(m.Files, o.File)
		m.Warehouse = cmp.Or(m.Warehouse, o.Warehouse)
		// The oldest format, so that a migration whose upload was cut short runs again.
		m.Format, newest = min(cmp.Or(m.Format, o.Format), o.Format), max(newest, o.Format)
		if committed[path].Version != o.Version {
			m.PartlyUploaded = true
			m.Generation = max(m.Generation, o.Generation)
		}
	}
	if migrate.Check(newest) != nil {
		m.Format = newest
	}
	publish.SortFiles(m.Files)
	return m
}

// checkForeign refuses objects that a reader's glob would take for part of a table.
func (v *survey) checkForeign(local publish.Manifest) error {
	files := slices.Concat(local.Files, v.commit.Files)
	for _, key := range v.foreign {
		if slices.ContainsFunc(files, func(f publish.File) bool { return strings.HasPrefix(key, f.Table+"/") }) {
			return fmt.Errorf("%s was not written by --publish; remove it, or choose an empty prefix", key)
		}
	}
	return nil
}
