package main

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"sorsa-etl/internal/sandbox"
)

const (
	repeats       = 3
	followerLists = 60
)

// large is a warehouse of many tweets and a fifth as many users, beside a sandbox at
// the real API's pace in which all of them have new counts.
type large struct {
	*bench
	*api
	dir    string
	tweets int
}

func report(name string, u usage, note ...string) {
	row(slices.Concat([]string{name}, u.cells(), append(note, "")[:1])...)
}

// large needs about 15 GB of disk.
func (b *bench) large() {
	heading("On 10 million tweets", "Wall", "CPU", "Peak memory", "Note")
	l := b.newLarge(10_000_000)
	defer l.server.Close()
	l.hourlyRuns()
	l.busyJobsBesideEmpty()
	l.timeReaders(l.dir, func(name string, u usage) { report(name, u) })
	report("DuckDB alone, every tweet as CSV", alone(l.dir, "", copyAlone(filepath.Join(l.dir, "warehouse", "sorsa.duckdb"))))
	l.longLists()
	heading("Size", "sorsa.duckdb", "parquet/", "In all", "Parquet files")
	describeWarehouse("10 million tweets", l.dir)
}

// huge needs about 40 GB of disk and 8 GB of memory.
func (b *bench) huge() {
	heading("On 50 million tweets", "Wall", "CPU", "Peak memory", "Note")
	l := b.newLarge(50_000_000)
	defer l.server.Close()
	for n := range repeats {
		l.reset()
		u := l.busyJob(l.api, l.dir, n)
		accepted, refused := l.steadyRate()
		report("The busy job", u, fmt.Sprintf("%s requests a second; refused: %s", accepted, refused))
	}
}

func (b *bench) newLarge(tweets int) large {
	config, world := sandbox.Realistic(), b.world(tweets)
	config.Seed, config.Now, config.Topics = world.Seed, world.Now, world.Topics
	for i := range repeats * followerLists {
		config.Accounts = append(config.Accounts, sandbox.Account{Handle: "big_" + strconv.Itoa(i), Followers: 12_000})
	}
	dir := b.folder()
	pipe := filepath.Join(dir, "pages")
	check(syscall.Mkfifo(pipe, 0o600))
	go func() {
		file := must(os.OpenFile(pipe, os.O_WRONLY, 0))
		out := bufio.NewWriterSize(file, 1<<20)
		check(sandbox.WriteTopic(otherCounts{out}, config, topic))
		check(out.Flush())
		check(file.Close())
	}()
	report("`import` of all of them, from a pipe", b.command(dir, "import", pipe, "--observed-at", config.Now.Format(time.RFC3339)))
	b.expect(dir, countMatches, tweets)
	return large{bench: b, api: b.serve(config), dir: dir, tweets: tweets}
}

// otherCounts changes a count of every tweet and account in the pages that it is given.
type otherCounts struct{ io.Writer }

func (o otherCounts) Write(page []byte) (int, error) {
	changed := page
	for _, count := range []string{`"likes_count":`, `"favourites_count":`} {
		changed = bytes.ReplaceAll(changed, []byte(count), []byte(count+"1"))
	}
	_, err := o.Writer.Write(changed)
	return len(page), err
}

// busyJob is three minutes of a search over stored tweets, and of follower lists, which
// bring 200 scattered accounts in each request. Each n has its own day and lists.
func (l large) busyJob(a *api, dir string, n int) usage {
	until := l.Now().Add(-time.Duration(n+1) * 24 * time.Hour)
	job := fmt.Sprintf("warehouse: %s/warehouse\nsources:\n  - {kind: search, targets: [%s], since: %q, until: %q}\n  - kind: followers\n    targets:\n",
		dir, topic, until.Add(-12*time.Hour).Format(time.RFC3339), until.Format(time.RFC3339))
	for i := range followerLists {
		job += "      - big_" + strconv.Itoa(n*followerLists+i) + "\n"
	}
	return a.collect(dir, "run", l.write(job), "--max-duration", "180s", "--json")
}

// busyJobsBesideEmpty runs each pair at once, so that a slow spell of the machine affects both.
func (l large) busyJobsBesideEmpty() {
	var onLarge, onEmpty []usage
	otherKey := &api{Server: l.Server, bench: l.bench, server: l.server, keys: rand.Text(), rate: l.api.rate}
	for n := range repeats {
		var empty sync.WaitGroup
		empty.Go(func() { onEmpty = append(onEmpty, l.busyJob(otherKey, l.folder(), n)) })
		onLarge = append(onLarge, l.busyJob(l.api, l.dir, n))
		empty.Wait()
	}
	requests := func(u usage) string {
		var summary struct{ Requests int }
		check(json.Unmarshal([]byte(u.stdout), &summary))
		return strconv.Itoa(summary.Requests) + " requests"
	}
	cpu := func(u usage) time.Duration { return u.CPU }
	full, empty := medianBy(onLarge, cpu), medianBy(onEmpty, cpu)
	report("The busy job", full, requests(full)+"; "+ratio(int64(full.CPU), int64(empty.CPU))+" times the CPU of the next")
	report("The busy job on an empty warehouse", empty, requests(empty))
}

// hourlyRuns each add 1,000 tweets by 800 accounts from all over the users table.
func (l large) hourlyRuns() {
	const authors = 800
	crowd, beyond := l.Crowd(l.tweets/5), make(map[usage]time.Duration)
	var (
		runs []usage
		pull []string
	)
	for n := range repeats {
		word := "breaking" + strconv.Itoa(n)
		for i := range 1000 {
			author := crowd[i%authors*(len(crowd)/authors)+n]
			must(l.Post(sandbox.Draft{Author: author.Username, Topic: word, At: time.Now().Add(-30*time.Minute - time.Duration(i)*time.Second)}))
		}
		pull = []string{"pull", "search", word, "--since", "1d", "--until", time.Now().Add(-20 * time.Minute).Format(time.RFC3339)}
		l.reset()
		u := l.collect(l.dir, pull...)
		runs, beyond[u] = append(runs, u), u.Wall-l.busy()
	}
	u := medianBy(runs, func(u usage) time.Duration { return beyond[u] })
	report("A run that adds 1,000 tweets by 800 scattered authors", u, seconds(beyond[u])+" beyond its requests")
	report("A run with nothing to do", l.collect(l.dir, pull...))

	scattered := l.write(l.command(l.dir, "sql", "SELECT id FROM tweets USING SAMPLE 1000", "--format", "csv").stdout)
	l.reset()
	u = l.collect(l.dir, "pull", "tweets", "--file", scattered)
	report("A refresh of 1,000 scattered tweets", u, seconds(u.Wall-l.busy())+" beyond its requests")
}

// longLists has a sandbox that answers at once. On loopback a run first waits to hear what the server is.
func (l large) longLists() {
	a := l.serve(l.world(1000))
	defer a.server.Close()
	id := int64(1_700_000_000_000_000_001)
	list := idList(l.bench, make([]struct{}, l.tweets), func(struct{}) int64 {
		id += 7_919_000_003
		return id
	})
	names := []string{"A list of 10 million ids, for 20 requests", "The same list, continued"}
	runs, waits := make([][]usage, len(names)), make(map[usage]time.Duration)
	for range repeats {
		dir := l.folder()
		for i := range names {
			a.reset()
			start := time.Now()
			u := a.collect(dir, "pull", "tweets", "--file", list, "--max-requests", "20")
			runs[i], waits[u] = append(runs[i], u), a.AcceptedAt()[0].Sub(start)
		}
	}
	for i, name := range names {
		u := medianBy(runs[i], func(u usage) time.Duration { return waits[u] })
		report(name, u, seconds(waits[u])+" to its first request")
	}
}
