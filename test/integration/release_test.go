package integration

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sorsa-etl/test/binary"
)

// clone gives what is committed, so a file that was never added is missed here as a user would miss it.
func clone(t *testing.T) string {
	dir := t.TempDir()
	mustRun(t, dir, nil, "git", "clone", "--quiet", "file://"+binary.Root(), ".")
	return dir
}

func TestReleaseArchiveRunsAnywhere(t *testing.T) {
	begin(t)
	checkout, unpacked := clone(t), t.TempDir()
	mustRun(t, checkout, nil, "make", "dist", "VERSION=v1.2.3")
	sum, name, _ := strings.Cut(strings.TrimSpace(read(t, checkout, "dist", "SHA256SUMS")), "  ")
	if got := fmt.Sprintf("%x", sha256.Sum256([]byte(read(t, checkout, "dist", name)))); got != sum {
		t.Errorf("%s has the checksum %s, but SHA256SUMS says %s", name, got, sum)
	}
	mustRun(t, unpacked, nil, "tar", "-xzf", filepath.Join(checkout, "dist", name))
	release := filepath.Join(unpacked, strings.TrimSuffix(name, ".tar.gz"))
	for _, file := range []string{"README.md", "completions/sorsa-etl.bash", "completions/sorsa-etl.zsh", "completions/sorsa-etl.fish"} {
		if !strings.Contains(read(t, release, file), "sorsa-etl") {
			t.Errorf("%s does not name the program", file)
		}
	}
	// This fails unless the script registers a completion.
	mustRun(t, release, nil, "bash", "-c", "source completions/sorsa-etl.bash && complete -p sorsa-etl")
	checkStandsAlone(t, checkout, filepath.Join(release, "sorsa-etl"), "v1.2.3")
}

func TestReleaseByGoInstallRunsAnywhere(t *testing.T) {
	begin(t)
	checkout, bin := clone(t), t.TempDir()
	mustRun(t, checkout, append(os.Environ(), "GOBIN="+bin), "go", "install", ".")
	checkStandsAlone(t, checkout, filepath.Join(bin, "sorsa-etl"), "sorsa-etl ")
}

// checkStandsAlone deletes the checkout, and runs the program with an empty environment.
func checkStandsAlone(t *testing.T, checkout, program, version string) {
	t.Helper()
	if err := os.RemoveAll(checkout); err != nil {
		t.Fatal(err)
	}
	dir, empty := t.TempDir(), []string{}
	got := mustRun(t, dir, empty, program, "--version")
	t.Log(got)
	if !strings.Contains(strings.TrimSpace(got), version) {
		t.Errorf("--version gives %q, want %q in it", got, version)
	}
	mustRun(t, dir, empty, program, "demo")
	mustRun(t, dir, empty, program, "verify", "--warehouse", "demo-warehouse")
	if tweets := ids(t, "SELECT id FROM "+parquetTable(filepath.Join(dir, "demo-warehouse", "parquet"), "tweets")); len(tweets) == 0 {
		t.Error("the demo loaded no tweets")
	}
}
