package main

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"sorsa-etl/internal/sandbox"
)

// api is a sandbox on loopback, with keys of its own.
type api struct {
	*sandbox.Server
	bench  *bench
	server *httptest.Server
	keys   string
	// rate is the client's --rate.
	rate string

	mu sync.Mutex
	// firstAsked and lastAnswered bracket the requests since the last reset.
	firstAsked, lastAnswered time.Time
}

func (b *bench) serve(config sandbox.Config) *api {
	a := &api{Server: sandbox.New(config), bench: b, keys: rand.Text(), rate: "20"}
	if config.Limit.Rate == 0 {
		a.rate = "100000"
	}
	a.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked := time.Now()
		a.ServeHTTP(w, r)
		a.mu.Lock()
		defer a.mu.Unlock()
		a.lastAnswered = time.Now()
		if a.firstAsked.IsZero() || asked.Before(a.firstAsked) {
			a.firstAsked = asked
		}
	}))
	return a
}

func (a *api) reset() {
	a.ResetStats()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.firstAsked, a.lastAnswered = time.Time{}, time.Time{}
}

// busy is the time from the first request to the last answer.
func (a *api) busy() time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.lastAnswered.Sub(a.firstAsked)
}

// collect runs pull or run on the warehouse in dir, with a budget that it cannot reach.
func (a *api) collect(dir string, args ...string) usage {
	if !slices.Contains(args, "--max-requests") {
		args = append(slices.Clip(args), "--max-requests", "10000000")
	}
	return measure(dir, []string{"SORSA_BASE_URL=" + a.server.URL, "SORSA_API_KEY=" + a.keys},
		slices.Concat([]string{a.bench.binary}, args, []string{"--rate", a.rate})...)
}

// cost runs collect, and returns what the sandbox billed for it.
func (a *api) cost(dir string, args ...string) int {
	a.reset()
	a.collect(dir, args...)
	return a.Stats().Billed
}

// steadyRate describes the accepted requests after the first seconds, in which a
// search is still splitting itself.
func (a *api) steadyRate() (accepted, refused string) {
	const rampUp = 15 * time.Second
	times := a.AcceptedAt()
	steady := slices.DeleteFunc(slices.Clone(times), func(t time.Time) bool { return t.Sub(times[0]) < rampUp })
	stats := a.Stats()
	return fmt.Sprintf("%.1f", float64(len(steady)-1)/steady[len(steady)-1].Sub(steady[0]).Seconds()),
		fmt.Sprintf("%d (%.1f%%)", stats.Refused, 100*float64(stats.Refused)/float64(stats.Requests))
}

// topic is the word of every benchmark's search.
const topic = "launch"

var searchAll = []string{"pull", "search", topic, "--since", "8d"}

const countMatches = "SELECT count(*) FROM tweet_sources"

// world is an unthrottled sandbox with a topic of this many tweets.
func (b *bench) world(tweets int) sandbox.Config {
	return sandbox.Config{Seed: b.seed, Now: time.Now().Add(-time.Hour), Topics: []sandbox.Topic{{Word: topic, Tweets: tweets}}}
}

// savePages writes a world's topic as pages.jsonl in a new folder.
func (b *bench) savePages(config sandbox.Config) (path string) {
	path = filepath.Join(b.folder(), "pages.jsonl")
	file := must(os.Create(path))
	out := bufio.NewWriterSize(file, 1<<20)
	check(sandbox.WriteTopic(out, config, topic))
	check(out.Flush())
	// Otherwise the first timed command that syncs a file would also wait for this one.
	check(file.Sync())
	check(file.Close())
	return path
}

// idList writes a list of ids, and returns its path.
func idList[T any](b *bench, items []T, id func(T) int64) string {
	var list strings.Builder
	for _, item := range items {
		list.WriteString(strconv.FormatInt(id(item), 10) + "\n")
	}
	return b.write(list.String())
}

func userID(u sandbox.User) int64   { return u.ID }
func tweetID(t sandbox.Tweet) int64 { return t.ID }
