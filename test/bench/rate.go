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
