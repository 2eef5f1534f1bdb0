package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"sorsa-etl/internal/sandbox"
)

// large works on a warehouse of 10 million tweets and 2 million users. It needs
// about 30 GB of disk.
func (b *bench) large() {
	const tweets, users = 10_000_000, 2_000_000
	config := sandbox.Realistic()
	world := b.world(tweets)
	config.Seed, config.Now, config.Topics = world.Seed, world.Now, world.Topics
	for i := range 60 {
		config.Accounts = append(config.Accounts, sandbox.Account{Handle: "big_" + strconv.Itoa(i), Followers: 12_000})
	}
	pages, dir := b.savePages(config), b.folder()
	heading("On 10 million tweets", "Wall", "CPU", "Peak memory", "Note")
	report := func(name string, u usage, note ...string) {
		row(slices.Concat([]string{name}, u.cells(), append(note, "")[:1])...)
	}
	report("`import` of all of them", b.command(dir, "import", pages))
	check(os.Remove(pages))
	b.expect(dir, countMatches, tweets)

	a := b.serve(config)
	defer a.server.Close()
	reportOverhead := func(name string, args ...string) {
		a.reset()
		u := a.collect(dir, args...)
		report(name, u, seconds(u.Wall-a.busy())+" beyond its "+strconv.Itoa(a.Stats().Billed)+" requests")
	}
	postByADozen(a, users)
	news := []string{"pull", "search", "breaking", "--since", "1d", "--until", time.Now().Add(-20 * time.Minute).Format(time.RFC3339)}
	reportOverhead("A run that adds 1,000 tweets by a dozen authors", news...)
	reportOverhead("A run with nothing to do", news...)
	reportOverhead("A refresh of 1,000 scattered tweets", "pull", "tweets", "--file", b.write(b.command(dir, "sql", "SELECT id FROM tweets USING SAMPLE 1000", "--format", "csv").stdout))

	// Followers are the hardest load: 4,000 scattered users a second. The job lasts long enough to include a publish.
	a.reset()
	job := "warehouse: " + dir + "/warehouse\nsources:\n  - {kind: search, targets: [" + topic + "]}\n  - kind: followers\n    targets:\n"
	for _, account := range config.Accounts {
		job += "      - " + account.Handle + "\n"
	}
	u := a.collect(dir, "run", b.write(job), "--max-duration", "170s")
	accepted, refused := a.steadyRate()
	report("A job with a search and 60 follower lists", u, fmt.Sprintf("%s requests a second; refused: %s", accepted, refused))

	b.timeReaders(dir, func(name string, u usage) { report(name, u) })
	ids := b.folder()
	id := int64(1_700_000_000_000_000_001)
	list := idList(b, make([]struct{}, tweets), func(struct{}) int64 {
		id += 7_919_000_003
		return id
	})
	for _, name := range []string{"A list of 10 million ids, to its first 20 requests", "The same list, continued"} {
		report(name, a.collect(ids, "pull", "tweets", "--file", list, "--max-requests", "20"))
	}
	heading("Size", "sorsa.duckdb", "parquet/", "In all", "Parquet files")
	describeWarehouse("10 million tweets", dir)
}

// postByADozen posts 1,000 tweets, by accounts from all over the users table.
func postByADozen(a *api, users int) {
	crowd := a.Crowd(users)
	for i := range 1000 {
		must(a.Post(sandbox.Draft{Author: crowd[i%12*(len(crowd)/12)].Username, Topic: "breaking", At: time.Now().Add(-30*time.Minute - time.Duration(i)*time.Second)}))
	}
}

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
