package main

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// growth loads one topic in 500 runs, and at once, and compares the warehouses.
func (b *bench) growth() {
	const runs, tweets = 500, 20_000
	config := b.world(tweets)
	a, inSteps, atOnce := b.serve(config), b.folder(), b.folder()
	defer a.server.Close()
	start, step := a.Now().Add(-7*24*time.Hour-time.Minute), (7*24*time.Hour+2*time.Minute)/runs
	upTo := func(run int) []string {
		return []string{"pull", "search", topic, "--since", start.Format(time.RFC3339), "--until", start.Add(step * time.Duration(run)).Format(time.RFC3339)}
	}
	heading("20,000 tweets", "sorsa.duckdb", "parquet/", "In all", "Parquet files")
	var total int64
	for run := 1; run <= runs; run++ {
		a.collect(inSteps, upTo(run)...)
		if slices.Contains([]int{5, 50, runs}, run) {
			total = describeWarehouse("After run "+strconv.Itoa(run)+" of 500", inSteps)
		}
	}
	b.expect(inSteps, countMatches, tweets)
	a.collect(atOnce, upTo(runs)...)
	row("500 runs against one", "", "", ratio(total, describeWarehouse("In one run", atOnce))+" times", "")
}

func describeWarehouse(name, dir string) (total int64) {
	var database, parquet, files int64
	check(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		size := must(entry.Info()).Size()
		total += size
		switch {
		case strings.HasSuffix(path, ".parquet"):
			parquet, files = parquet+size, files+1
		case entry.Name() == "sorsa.duckdb":
			database = size
		}
		return nil
	}))
	row(name, megabytes(database), megabytes(parquet), megabytes(total), strconv.FormatInt(files, 10))
	return total
}
