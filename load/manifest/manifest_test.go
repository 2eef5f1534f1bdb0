package manifest_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"sorsa-etl/load/manifest"
)

const stored = `{
  "format": 1,
  "warehouse": "w1",
  "generation": 4,
  "published_at": "2026-03-01T12:00:00Z",
  "files": [
    {
      "path": "tweets/part-000003.parquet",
      "table": "tweets",
      "rows": 2,
      "bytes": 900,
      "version": "v1"
    }
  ]
}
`

func TestStoredForm(t *testing.T) {
	dir := t.TempDir()
	want := manifest.Manifest{
		Format: 1, Warehouse: "w1", Generation: 4,
		PublishedAt: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC),
		Files: []manifest.File{
			{Path: "tweets/part-000003.parquet", Table: "tweets", Rows: 2, Bytes: 900, Version: "v1"},
		},
	}
	if err := want.Write(dir); err != nil {
		t.Fatal(err)
	}
	if data, err := os.ReadFile(filepath.Join(dir, manifest.Name)); err != nil || string(data) != stored {
		t.Errorf("stored %s, %v; want %s", data, err, stored)
	}
	got, err := manifest.Read(dir)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("Read: %v\n%s", err, diff)
	}
}

func TestAbsentManifest(t *testing.T) {
	if _, err := manifest.Read(t.TempDir()); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v, want fs.ErrNotExist", err)
	}
}

func TestBadManifestsAreRefused(t *testing.T) {
	for _, text := range []string{
		`{"files": [`,
		`{"files": [{"path": ""}]}`,
		`{"files": [{"path": "."}]}`,
		`{"files": [{"path": "../a.parquet"}]}`,
		`{"files": [{"path": "/a.parquet"}]}`,
		`{"files": [{"path": "t/a.parquet"}, {"path": "t/a.parquet"}]}`,
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, manifest.Name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := manifest.Read(dir); err == nil || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v, want it refused as damaged", text, err)
		}
	}
}
