package commands_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
)

// trueEstimates runs a command, fails for each time left that is far from the
// truth, and returns how many were given.
func trueEstimates(r *apptest.Rig, args ...string) (given int) {
	r.T.Helper()
	log := r.Must(pipeline.Done, append(args, "--log-format", "json")...).Stderr
	ended, lines := time.Now(), 0
	for text := range strings.Lines(log) {
		line := oneLogLine(r.T, text)
		if line.Msg != "progress" {
			continue
		}
		lines++
		if line.TimeLeft == "unknown" {
			continue
		}
		given++
		said, err := time.ParseDuration(line.TimeLeft)
		// The last pages take a few seconds however few they are.
		const slack = 10 * time.Second
		if left := ended.Sub(line.Time); err != nil || said == 0 || said > 3*left+slack || 3*said+slack < left {
			r.T.Errorf("it said %s with %s to go", line.TimeLeft, left)
		}
	}
	r.T.Logf("%d of %d lines had an estimate", given, lines)
	if lines < 3 {
		r.T.Fatalf("the run is too short to judge:\n%s", log)
	}
	return given
}

type logLine struct {
	Time     time.Time
	Msg      string
	TimeLeft string `json:"time_left"`
}

func oneLogLine(t *testing.T, text string) (line logLine) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &line); err != nil {
		t.Fatal(err)
	}
	return line
}

func TestABurstySearchGivesATrueTimeLeftOrNone(t *testing.T) {
	for seed, bursts := range []int{4, 1, 2} {
		t.Run(fmt.Sprint(bursts), func(t *testing.T) {
			t.Parallel()
			config := sandbox.Realistic()
			config.Seed = uint64(seed)
			config.Topics = []sandbox.Topic{{Word: "launch", Tweets: 8000, BurstShare: 0.8, Bursts: bursts}}
			apptest.Simulate(t, config, func(r *apptest.Rig) { trueEstimates(r, "pull", "search", "launch", "--rate", "4") })
		})
	}
}

func TestSteadyWorkGivesATimeLeft(t *testing.T) {
	t.Parallel()
	config := sandbox.Realistic()
	config.Accounts = []sandbox.Account{{Handle: "big", Followers: 6000}}
	apptest.Simulate(t, config, func(r *apptest.Rig) {
		if given := trueEstimates(r, "pull", "followers", "big"); given < 3 {
			t.Errorf("only %d lines had an estimate", given)
		}
	})
}

func TestManyTimelinesGiveATimeLeft(t *testing.T) {
	t.Parallel()
	config := sandbox.Realistic()
	config.Watchlist = 300
	apptest.Simulate(t, config, func(r *apptest.Rig) {
		pull := []string{"pull", "timeline", "--since", "2d", "--rate", "5"}
		for n := range config.Watchlist {
			pull = append(pull, sandbox.WatchlistHandle(n+1))
		}
		if given := trueEstimates(r, pull...); given < 2 {
			t.Errorf("only %d lines had an estimate", given)
		}
	})
}
