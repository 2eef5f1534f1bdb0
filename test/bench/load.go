package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
)

// load times import and pull beside DuckDB alone, on the same pages.
func (b *bench) load() {
	heading("Tweets", "Command", "Wall", "CPU", "Peak memory", "Each tweet")
	for _, tweets := range []int{30_000, 100_000, 300_000, 3_000_000} {
		b.loadOneSize(tweets)
	}
}

func (b *bench) loadOneSize(tweets int) {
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
	byDuckDB := func(database string) func(string) usage {
		return func(dir string) usage {
			check(os.Symlink(pages, filepath.Join(dir, "pages.jsonl")))
			return alone(dir, database, loadAlone)
		}
	}
	switch tweets {
	case 100_000:
		methods = append(methods, method{"`rebuild --replay` after `import`", func(dir string) usage {
			b.command(dir, "import", pages)
			return checked(dir, b.command(dir, "rebuild", "--replay"))
		}})
	case 30_000, 300_000:
		methods = append(methods, method{"DuckDB alone, to a file", byDuckDB("alone.duckdb")}, method{"DuckDB alone, in memory", byDuckDB("")})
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
