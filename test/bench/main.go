// Command bench times whole commands of the built binary against the sandbox,
// and prints the tables of docs/performance.md.
package main

import (
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var suites = []struct {
	name string
	run  func(*bench)
}{
	{"rate", (*bench).rate},
	{"search", (*bench).search},
	{"budgets", (*bench).budgets},
	{"load", (*bench).load},
	{"commands", (*bench).commands},
	{"growth", (*bench).growth},
	{"large", (*bench).large},
	{"huge", (*bench).huge},
}

// bench is one run of a suite. Any failure ends the program.
type bench struct {
	binary string
	dir    string
	seed   uint64
}

func main() {
	log.SetFlags(0)
	if len(os.Args) > 1 && os.Args[1] == "measure" {
		measureChild(os.Args[2:])
		return
	}
	if len(os.Args) == 4 && os.Args[1] == "alone" {
		runAlone(os.Args[2], os.Args[3])
		return
	}
	binary := flag.String("binary", "bin/sorsa-etl", "the binary to time")
	seed := flag.Uint64("seed", rand.Uint64N(1e6), "picks the sandbox's worlds; new at every run unless given")
	flag.Parse()
	fmt.Printf("seed %d\n", *seed)
	for _, suite := range suites {
		if flag.NArg() > 0 && !slices.Contains(flag.Args(), suite.name) {
			continue
		}
		b := &bench{binary: must(filepath.Abs(*binary)), seed: *seed, dir: must(os.MkdirTemp("", "sorsa-etl-bench-"))}
		fmt.Printf("\n## %s\n", suite.name)
		suite.run(b)
		check(os.RemoveAll(b.dir))
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func heading(columns ...string) {
	fmt.Println()
	row(columns...)
	row(slices.Repeat([]string{"---"}, len(columns))...)
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

// folder makes a new folder.
func (b *bench) folder() string { return must(os.MkdirTemp(b.dir, "")) }

func (b *bench) write(content string) string {
	path := filepath.Join(b.folder(), "input.txt")
	check(os.WriteFile(path, []byte(content), 0o600))
	return path
}
