package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
)

// load times import and pull beside DuckDB alone, on the same pages.
func (b *bench) load() {
	heading("Tweets", "Command", "Wall", "CPU", "Peak memory", "Each tweet")
	for _, size := range []struct{ tweets, repeats int }{{30_000, 3}, {300_000, 3}, {3_000_000, 1}} {
		b.loadOneSize(size.tweets, size.repeats)
	}
}

func (b *bench) loadOneSize(tweets, repeats int) {
	config := b.world(tweets)
	pages, a := b.savePages(config), b.serve(config)
	defer a.server.Close()
	type method struct {
		name string
		run  func(dir string) usage
	}
	checked := func(dir string, u usage) usage {
		b.expect(dir, countMatches, tweets)
		return u
	}
	methods := []method{
		{"`import`", func(dir string) usage { return checked(dir, b.command(dir, "import", pages)) }},
		{"`pull search`, unthrottled", func(dir string) usage { return checked(dir, a.collect(dir, searchAll...)) }},
	}
	duckdb, err := exec.LookPath("duckdb")
	if err == nil {
		_, err = os.Stat(b.baseline)
	}
	alone := func(database string) func(string) usage {
		return func(dir string) usage {
			check(os.Symlink(pages, filepath.Join(dir, "pages.jsonl")))
			return measure(dir, nil, duckdb, database, "-f", b.baseline)
		}
	}
	if err != nil {
		fmt.Println("the baseline is left out:", err)
	} else if tweets <= 300_000 {
		methods = append(methods, method{"DuckDB alone, to a file", alone("alone.duckdb")}, method{"DuckDB alone, in memory", alone(":memory:")})
	}
	// They take turns, so that a slow spell of the machine affects them all.
	runs := make([][]usage, len(methods))
	for range repeats {
		for i, c := range methods {
			dir := b.folder()
			runs[i] = append(runs[i], c.run(dir))
			check(os.RemoveAll(dir))
		}
	}
	for i, c := range methods {
		u := medianUsage(runs[i])
		row(append(append([]string{humanize.Comma(int64(tweets)), c.name}, u.cells()...), fmt.Sprintf("%.1f µs", float64(u.Wall)/float64(tweets)/float64(time.Microsecond)))...)
	}
	check(os.Remove(pages))
}
