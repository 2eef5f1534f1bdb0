package publish_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"sorsa-etl/load/publish"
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
	want := publish.Manifest{
		Format: 1, Warehouse: "w1", Generation: 4,
		PublishedAt: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC),
		Files: []publish.File{
			{Path: "tweets/part-000003.parquet", Table: "tweets", Rows: 2, Bytes: 900, Version: "v1"},
		},
	}
	if err := want.Write(publish.Dir(dir)); err != nil {
		t.Fatal(err)
	}
	if data, err := os.ReadFile(filepath.Join(dir, publish.ManifestName)); err != nil || string(data) != stored {
		t.Errorf("stored %s, %v; want %s", data, err, stored)
	}
	got, err := publish.ReadManifest(publish.Dir(dir))
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("Read: %v\n%s", err, diff)
	}
}

func TestAbsentManifest(t *testing.T) {
	if _, err := publish.ReadManifest(publish.Dir(t.TempDir())); !errors.Is(err, fs.ErrNotExist) {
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
		if err := os.WriteFile(filepath.Join(dir, publish.ManifestName), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := publish.ReadManifest(publish.Dir(dir)); err == nil || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v, want it refused as damaged", text, err)
		}
	}
}
