// Package format1 gives tests the warehouse in testdata/format1, which a format 1
// program wrote, and the sandbox that it was collected from.
package format1

import (
	"archive/tar"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"sorsa-etl/internal/sandbox"
	"sorsa-etl/test/binary"
)

// Made is shortly after the fixture's last run. A test on a fake clock sleeps until then.
var Made = time.Date(2027, 1, 4, 13, 0, 0, 0, time.UTC)

// Config is the world before [Change]. Its pages are even, so requests can be counted.
var Config = sandbox.Config{Seed: 1, Now: time.Date(2026, 10, 14, 10, 30, 0, 0, time.UTC), Without: sandbox.AllQuirks}

// The two commands that the fixture has paused. Each continues when it is run again.
var (
	PausedFollowers = []string{"pull", "followers", "demo_a"}
	PausedSearch    = []string{"pull", "search", "ducklake", "--since", "2026-09-01", "--until", "2026-10-14"}
)

// Change turns a new world of [Config] into the one that the paused commands saw:
// two accounts stop following demo_f, and one starts.
func Change(t testing.TB, api *sandbox.Server) {
	t.Helper()
	followers := api.Followers("demo_f")
	err := errors.Join(
		api.Unfollow(followers[1].Username, "demo_f"),
		api.Unfollow(followers[4].Username, "demo_f"),
		api.Follow(sandbox.StarHandle, "demo_f"))
	if err != nil {
		t.Fatal(err)
	}
}

const mainArchive = "warehouse.tar.zst"

func archivePath(name string) string {
	return filepath.Join(binary.Root(), "testdata", "format1", name)
}

// Unpack puts sorsa.duckdb and parquet/ in dir, which need not exist.
func Unpack(t testing.TB, dir string) {
	t.Helper()
	if err := unpack(mainArchive, dir); err != nil {
		t.Fatalf("unpack the format 1 warehouse: %v", err)
	}
}

func unpack(name, dir string) error {
	file, err := os.Open(archivePath(name))
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	stream, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer stream.Close()
	for archive := tar.NewReader(stream); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		content, err := io.ReadAll(archive)
		if err != nil {
			return err
		}
		path := filepath.Join(dir, header.Name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644)); err != nil {
			return err
		}
	}
}
