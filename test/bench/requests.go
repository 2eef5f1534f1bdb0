package main

import (
	"crypto/rand"
	"fmt"
	"net"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"time"

	"sorsa-etl/internal/sandbox"
)

// rate runs one long search in each setting, in real time and side by side.
func (b *bench) rate() {
	cases := []struct {
		name, target    string
		processes, keys int
		limit           sandbox.Limit
		flags           []string
	}{
		{name: "One key", target: "19.0", processes: 1, keys: 1, limit: sandbox.Limit{Rate: 20}},
		{name: "Two keys", target: "37", processes: 1, keys: 2, limit: sandbox.Limit{Rate: 20}},
		{name: "Two processes on one key", target: "18.5", processes: 2, keys: 1, limit: sandbox.Limit{Rate: 20}},
		{name: "`--rate 100`", target: "95", processes: 1, keys: 1, limit: sandbox.Limit{Rate: 100}},
		{name: "8 a second, announced only in headers", target: "7.2", processes: 1, keys: 1, limit: sandbox.Limit{Scheme: sandbox.TokenBucket, Rate: 8}},
	}
	if url, stop := startValkey(); url != "" {
		defer stop()
		cases = append(cases, cases[0])
		shared := &cases[len(cases)-1]
		shared.name, shared.target, shared.processes, shared.flags = "Three processes that share only Valkey", "18.5", 3, []string{"--limiter", url}
	}
	apis := make([]*api, len(cases))
	var running sync.WaitGroup
	for i, c := range cases {
		config := sandbox.Realistic()
		config.Seed, config.Limit, config.Topics = b.seed, c.limit, []sandbox.Topic{{Word: topic, Tweets: 300_000}}
		a := b.serve(config)
		defer a.server.Close()
		apis[i] = a
		a.rate = strconv.Itoa(max(20, c.limit.Rate))
		if c.keys == 2 {
			a.keys += "," + rand.Text()
		}
		for range c.processes {
			running.Go(func() { a.collect(b.folder(), slices.Concat(searchAll, c.flags, []string{"--max-duration", "60s"})...) })
		}
	}
	running.Wait()
	heading("Setting", "Accepted a second", "Target", "Refused")
	for i, c := range cases {
		accepted, refused := apis[i].steadyRate()
		row(c.name, accepted, c.target, refused)
	}
}

func startValkey() (url string, stop func()) {
	path, err := exec.LookPath("valkey-server")
	if err != nil {
		fmt.Println("valkey-server is not on PATH, so its case is left out")
		return "", nil
	}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	address := listener.Addr().(*net.TCPAddr)
	check(listener.Close())
	server := exec.Command(path, "--bind", "127.0.0.1", "--port", strconv.Itoa(address.Port), "--save", "")
	check(server.Start())
	time.Sleep(time.Second)
	return "redis://" + address.String(), func() {
		check(server.Process.Kill())
		_ = server.Wait()
	}
}

// search measures how close collection comes to the fewest requests and the least time.
func (b *bench) search() {
	const floorRequests, floor = 2400, 120 * time.Second
	walls, requests := b.searches(48_000, 0)
	heading("Half in bursts, five seeds", "Median", "Range", "Times the floor", "Target")
	requestRow := func(name string, requests []int, floor int, target string) {
		row(name, strconv.Itoa(median(requests)), fmt.Sprintf("%d to %d", slices.Min(requests), slices.Max(requests)), ratio(median(requests), floor), target)
	}
	row("48,000 matches: time", seconds(median(walls)), seconds(slices.Min(walls))+" to "+seconds(slices.Max(walls)), ratio(median(walls), floor), "1.25")
	requestRow("48,000 matches: requests", requests, floorRequests, "1.10")
	_, requests = b.searches(48_000, 0.03)
	requestRow("The same with lies on 3% of pages", requests, floorRequests, "1.15")
	_, requests = b.searches(4000, 0.03)
	requestRow("4,000 matches with those lies", requests, 200, "1.25")
	b.costs()
}

// searches runs five searches in real time, side by side.
func (b *bench) searches(matches int, lieRate float64) ([]time.Duration, []int) {
	var (
		running  sync.WaitGroup
		walls    = make([]time.Duration, 5)
		requests = make([]int, len(walls))
	)
	for i := range walls {
		running.Go(func() {
			config := sandbox.Realistic()
			config.Seed, config.LieRate, config.Topics = b.seed+uint64(i), lieRate, []sandbox.Topic{{Word: topic, Tweets: matches, BurstShare: 0.5}}
			a, dir := b.serve(config), b.folder()
			defer a.server.Close()
			walls[i], requests[i] = a.collect(dir, searchAll...).Wall, a.Stats().Billed
			// A lie can add a tweet that does not match.
			b.expect(dir, "SELECT count(*) FROM tweet_sources JOIN tweets ON id = tweet_id WHERE full_text ILIKE '%"+topic+"%'", matches)
		})
	}
	running.Wait()
	return walls, requests
}

func ratio[T time.Duration | int | int64](a, b T) string {
	return fmt.Sprintf("%.2f", float64(a)/float64(b))
}

// costs counts requests, which need no real latency.
func (b *bench) costs() {
	config := b.world(100)
	config.Watchlist, config.Accounts = 500, []sandbox.Account{{Handle: "prolific", Tweets: 3000, Retweets: 300, Followers: 40_000}}
	a := b.serve(config)
	defer a.server.Close()
	heading("Work", "Requests", "Target")
	settled := append(slices.Clone(searchAll), "--until", "30m")
	dir := b.folder()
	row("A search with 100 matches", strconv.Itoa(a.cost(dir, settled...)), "8")
	b.expect(dir, countMatches, 100)
	row("A range that is covered", strconv.Itoa(a.cost(dir, append(slices.Clone(searchAll), "--until", "31m")...)), "0")
	row("250 profiles", strconv.Itoa(a.cost(b.folder(), "pull", "users", "--file", idList(b, a.Crowd(250), userID))), "3")

	dir = b.folder()
	row("All 3,000 tweets of one account", strconv.Itoa(a.cost(dir, "pull", "timeline", "prolific", "--since", "2015-01-01")), "")
	b.expect(dir, "SELECT count(*) FROM tweet_details WHERE username = 'prolific' AND type <> 'retweet'", 3000)

	handles := ""
	for n := 1; n <= config.Watchlist; n++ {
		handles += sandbox.WatchlistHandle(n) + "\n"
	}
	watch, plain, skipping := []string{"pull", "timeline", "--file", b.write(handles)}, b.folder(), b.folder()
	a.collect(plain, watch...)
	a.collect(skipping, watch...)
	for n := 1; n <= 20; n++ {
		must(a.Post(sandbox.Draft{Author: sandbox.WatchlistHandle(25 * n)}))
	}
	row("The next run over 500 timelines, 20 of which moved", strconv.Itoa(a.cost(plain, watch...)), "530")
	row("The same with `--skip-quiet`", strconv.Itoa(a.cost(skipping, append(watch, "--skip-quiet")...)), "50")
}

// budgets repeats a backfill on small budgets until it is done.
func (b *bench) budgets() {
	config, handles := sandbox.Config{Seed: b.seed, Watchlist: 100}, ""
	for n := 1; n <= config.Watchlist; n++ {
		handles += sandbox.WatchlistHandle(n) + "\n"
	}
	a := b.serve(config)
	defer a.server.Close()
	backfill, whole := []string{"pull", "timeline", "--since", "31d", "--file", b.write(handles)}, b.folder()
	unlimited := a.cost(whole, backfill...)
	heading("100 timelines", "Runs", "Requests", "Times one run's", "Target")
	row("No limit", "1", strconv.Itoa(unlimited), "", "")
	for _, budget := range []int{5, 13, 50} {
		dir, runs, requests := b.folder(), 0, 0
		for paused := true; paused; runs++ {
			a.reset()
			paused = a.collect(dir, append(backfill, "--max-requests", strconv.Itoa(budget))...).Exit != 0
			requests += a.Stats().Billed
		}
		b.expect(dir, countMatches, b.count(whole, countMatches))
		row(fmt.Sprint(budget, " requests a run"), strconv.Itoa(runs), strconv.Itoa(requests), ratio(requests, unlimited), "1.5")
	}
}
