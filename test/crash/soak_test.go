package crash

import (
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"sorsa-etl/internal/failpoint"
)

const (
	killsPerRound = 10
	// A run mostly waits for the rate limit, so there are more workers than cores.
	soakWorkers = 4
	// maxBoughtAgain is the promise, in seconds of the run's rate for each kill.
	maxBoughtAgain = 2.0
)

// figures is what rounds have measured.
type figures struct {
	kills map[string]int
	// paying counts the kills of runs that had made a request. Only they can waste any.
	total, paying    int
	rounds, rebuilds int
	// boughtAgain is every request beyond the undisturbed run's and those in flight.
	boughtAgain int
}

func (f *figures) count(k kill, paying bool) {
	f.kills[k.class()]++
	if f.total++; paying {
		f.paying++
	}
}

func (f *figures) add(more figures) {
	for class, n := range more.kills {
		f.kills[class] += n
	}
	f.total, f.paying, f.boughtAgain = f.total+more.total, f.paying+more.paying, f.boughtAgain+more.boughtAgain
	f.rounds, f.rebuilds = f.rounds+more.rounds, f.rebuilds+more.rebuilds
}

func (f *figures) secondsBoughtAgain() float64 {
	return float64(f.boughtAgain) / float64(max(1, f.paying)) / jobRate
}

// mostTimes is about how often one command comes to a step.
var mostTimes = map[failpoint.Step]int{
	failpoint.BeforeSpool: 2, failpoint.AfterSpool: 2, failpoint.AfterInbox: 3, failpoint.BeforeCommit: 2, failpoint.AfterCommit: 2,
	failpoint.AfterTable: 25, failpoint.AfterStagedFile: 14, failpoint.AfterMovedFile: 14,
}

// randomKill picks a failpoint half of the time, and otherwise a moment.
func (r *round) randomKill() kill {
	step := failpoint.Steps[rand.N(len(failpoint.Steps))]
	rebuild := [][]string{{"rebuild"}, {"rebuild", "--replay"}}[rand.N(2)]
	_, missing := os.Stat(r.database())
	switch dice := rand.N(20); {
	case dice < 5:
		return kill{args: runJob, n: 1 + rand.N(r.reference.requests*2/3), delay: rand.N(jobLatency)}
	case dice < 7:
		return kill{args: runJob, delay: rand.N(600 * time.Millisecond)}
	case dice < 9:
		// This lands in the last commit, the publish, or the closing of the file.
		return kill{args: runBriefly(8), n: 8, delay: rand.N(600 * time.Millisecond)}
	case dice < 10 && missing == nil:
		return kill{args: rebuild, delay: rand.N(time.Second)}
	case step == failpoint.BeforeReplacedDB && missing == nil:
		return kill{args: rebuild, step: step, n: 1}
	default:
		return kill{args: runBriefly(4 + rand.N(jobRate*3/2)), step: step, n: 1 + rand.N(max(1, mostTimes[step]))}
	}
}

// killAtRandom kills up to so many times, or until a run gets through the job.
func (r *round) killAtRandom(kills int) {
	r.t.Helper()
	for r.total < kills && !r.done && len(r.problems) == 0 {
		r.attempt(r.randomKill())
	}
}

// soak shares a number of kills among rounds that run side by side.
type soak struct {
	sync.Mutex
	figures
	left int
}

func (s *soak) take() int {
	s.Lock()
	defer s.Unlock()
	n := min(s.left, killsPerRound)
	s.left -= n
	return n
}

func (s *soak) runRound(t *testing.T, kills int) {
	r := newRound(t)
	r.killAtRandom(kills)
	r.finish()
	wantNone(t, r.problems)
	s.Lock()
	defer s.Unlock()
	s.add(r.figures)
	s.left += kills - r.total
}

func TestSoak(t *testing.T) {
	wanted, err := strconv.Atoi(os.Getenv("SORSA_ETL_KILLS"))
	if err != nil {
		t.Skip("set SORSA_ETL_KILLS to a number of kills, as `make soak` does")
	}
	reference := referenceRun(t)
	s := &soak{left: wanted, figures: figures{kills: map[string]int{}}}
	start, cpuBefore := time.Now(), cpuTime(t)
	var workers sync.WaitGroup
	for range soakWorkers {
		workers.Go(func() {
			for kills := s.take(); kills > 0 && !t.Failed(); kills = s.take() {
				t.Run("round", func(t *testing.T) { s.runRound(t, kills) })
			}
		})
	}
	workers.Wait()

	for _, class := range slices.Sorted(maps.Keys(s.kills)) {
		t.Logf("%5d  %s", s.kills[class], class)
	}
	t.Logf("%d kills on %d warehouses in %s, %.2f CPU seconds each; %d copies of parquet/ rebuilt",
		s.total, s.rounds, time.Since(start).Round(time.Second), (cpuTime(t)-cpuBefore).Seconds()/float64(max(1, s.total)), s.rebuilds)
	t.Logf("the job is %d requests at %d a second; %d were bought again beyond those in flight: %.2f s for each of the %d kills that followed a request",
		reference.requests, jobRate, s.boughtAgain, s.secondsBoughtAgain(), s.paying)
	if s.secondsBoughtAgain() > maxBoughtAgain {
		t.Errorf("a kill costs more than %.0f s of requests", maxBoughtAgain)
	}
}

// cpuTime is that of the test and of the processes that it has waited for.
func cpuTime(t *testing.T) (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		must(t, syscall.Getrusage(who, &usage))
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}
