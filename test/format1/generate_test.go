package format1

import (
	"archive/tar"
	"bytes"
	"crypto/rand"
	"database/sql"
	"errors"
	"io/fs"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	_ "github.com/duckdb/duckdb-go/v2"
	"github.com/klauspost/compress/zstd"

	"sorsa-etl/internal/sandbox"
	"sorsa-etl/test/binary"
)

// savedPage has a tweet that quotes another, and an item that cannot be read.
const savedPage = `{"tweets":[` +
	`{"id":"1001","created_at":"Mon Jun 01 09:30:00 +0000 2026","full_text":"Ponds &amp; puddles #imported @pond_two","lang":"en",` +
	`"likes_count":7,"view_count":120,"entities":[],"user":{"id":"11","username":"pond_one","followers_count":3},` +
	`"quoted_status":{"id":"1000","created_at":"Sun May 31 08:00:00 +0000 2026","full_text":"池","user":{"id":"12","username":"pond_two"}}},` +
	`{"id":"not a number","full_text":"rejected"}]}` + "\n"

const ownTable = `CREATE TABLE my_notes (handle VARCHAR PRIMARY KEY, note VARCHAR);
INSERT INTO my_notes VALUES ('demo_a', 'walk is paused'), ('demo_f', NULL);`

// TestGenerate writes the fixture. See testdata/format1/README.md.
func TestGenerate(t *testing.T) {
	path := os.Getenv("SORSA_ETL_FORMAT1_BINARY")
	if path == "" {
		t.Skip("rewrites the fixture; needs SORSA_ETL_FORMAT1_BINARY")
	}
	api := sandbox.New(Config)
	server := httptest.NewServer(api)
	defer server.Close()
	old := &binary.Program{T: t, Path: path, Dir: t.TempDir(), Env: []string{
		"SORSA_BASE_URL=" + server.URL + "/v3", "SORSA_API_KEY=test-" + rand.Text(), "TMPDIR=" + t.TempDir(),
	}}
	if err := os.WriteFile(filepath.Join(old.Dir, "saved.jsonl"), []byte(savedPage), 0o600); err != nil {
		t.Fatal(err)
	}

	const done, paused = 0, 75
	old.Must(done, "import", "saved.jsonl", "--name", "archive", "--observed-at", "2026-06-02")
	old.Must(done, "pull", "timeline", "demo_e", "--since", "2026-09-01", "--until", "2026-10-14")
	old.Must(done, "pull", "check-follow", "demo_b", "demo_c", "--subject", "@demo_a")
	old.Must(done, "pull", "users", "demo_d", sandbox.MissingHandle)
	old.Must(done, "pull", "followers", "demo_f")
	Change(t, api)
	old.Must(done, "pull", "followers", "demo_f", "--refresh", "0")
	old.Must(paused, slices.Concat(PausedFollowers, []string{"--max-requests", "2"})...)
	old.Must(paused, slices.Concat(PausedSearch, []string{"--max-requests", "3"})...)

	warehouse := filepath.Join(old.Dir, "warehouse")
	db, err := sql.Open("duckdb", filepath.Join(warehouse, "sorsa.duckdb"))
	if err != nil {
		t.Fatal(err)
	}
	_, err = db.Exec(ownTable)
	if err := errors.Join(err, db.Close()); err != nil {
		t.Fatal(err)
	}
	old.Must(done, "verify")
	if err := pack(mainArchive, os.DirFS(warehouse)); err != nil {
		t.Fatal(err)
	}
	if time.Now().After(Made) {
		t.Errorf("the fixture is written; now move Made past %s", time.Now().UTC().Format(time.RFC3339))
	}
}

// TestWriteAwkward writes the fixture of awkward values. See testdata/format1/README.md.
func TestWriteAwkward(t *testing.T) {
	path := os.Getenv("SORSA_ETL_FORMAT1_BINARY")
	if path == "" {
		t.Skip("rewrites the fixture; needs SORSA_ETL_FORMAT1_BINARY")
	}
	server := httptest.NewServer(AwkwardAPI(sandbox.New(Config)))
	defer server.Close()
	old := &binary.Program{T: t, Path: path, Dir: t.TempDir(), Env: []string{
		"SORSA_BASE_URL=" + server.URL + "/v3", "SORSA_API_KEY=test-" + rand.Text(), "TMPDIR=" + t.TempDir(),
	}}
	for _, command := range AwkwardCommands(t) {
		old.Must(0, command...)
	}
	warehouse := filepath.Join(old.Dir, "warehouse")
	if err := pack(awkwardArchive, os.DirFS(warehouse)); err != nil {
		t.Fatal(err)
	}
}

// pack leaves out the views and the working files, which hold absolute paths, and all owners and times.
func pack(name string, warehouse fs.FS) error {
	var packed bytes.Buffer
	stream, err := zstd.NewWriter(&packed, zstd.WithEncoderLevel(zstd.SpeedBestCompression))
	if err != nil {
		return err
	}
	archive := tar.NewWriter(stream)
	err = fs.WalkDir(warehouse, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name != "sorsa.duckdb" && !strings.HasPrefix(name, "parquet/") {
			return err
		}
		content, err := fs.ReadFile(warehouse, name)
		if err != nil {
			return err
		}
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}); err != nil {
			return err
		}
		_, err = archive.Write(content)
		return err
	})
	if err := errors.Join(err, archive.Close(), stream.Close()); err != nil {
		return err
	}
	return os.WriteFile(archivePath(name), packed.Bytes(), 0o644)
}
