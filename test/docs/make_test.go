package docs_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// runMake runs the Makefile in a folder of its own, which is also the home folder.
func runMake(t *testing.T, files map[string]string, args ...string) (home string) {
	t.Helper()
	home = t.TempDir()
	files["Makefile"] = read("Makefile")
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(home, name), []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	command := exec.CommandContext(t.Context(), "make", args...)
	command.Dir, command.Env = home, append(os.Environ(), "HOME="+home, "GOTOOLCHAIN=local", "CC="+filepath.Join(home, "cc"))
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("make %s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return home
}

func TestInstallTakesATildeThatTheShellLeft(t *testing.T) {
	home := runMake(t, map[string]string{"built": ""}, "--assume-old=build", "install", "BINARY=built", "PREFIX=~/.local")
	if _, err := os.Stat(filepath.Join(home, ".local", "bin", "sorsa-etl")); err != nil {
		t.Error(err)
	}
}

func TestTheLinkerFindsTheCXXRuntimeWithoutACXXCompiler(t *testing.T) {
	runMake(t, map[string]string{
		// As gcc answers where only the runtime is installed.
		"cc":             "#!/bin/sh\nname=${1#*=}\nif [ -e \"$name\" ]; then echo \"$PWD/$name\"; else echo \"$name\"; fi\n",
		"libstdc++.so.6": "",
		"link.mk":        "include Makefile\nlink:\n\ttest -e \"$${LIBRARY_PATH%%:*}/libstdc++.so\"\n",
	}, "-f", "link.mk", "link")
}
