package crash

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"sorsa-etl/internal/failpoint"
	"sorsa-etl/test/binary"
)

// kill is one way to end a command.
type kill struct {
	args []string
	// With a step, the process kills itself the nth time that it gets there.
	// Otherwise it is killed a delay after its nth request, or its start if n is 0.
	step  failpoint.Step
	n     int
	delay time.Duration
}

func (k kill) String() string {
	command := strings.Join(k.args, " ")
	if k.step != "" {
		return fmt.Sprintf("`%s` killed at %s:%d", command, k.step, k.n)
	}
	return fmt.Sprintf("`%s` killed %s after request %d", command, k.delay, k.n)
}

func (k kill) class() string {
	switch {
	case k.step != "":
		return string(k.step)
	case k.args[0] == "rebuild":
		return "random, in a rebuild"
	default:
		return "random, in a run"
	}
}

var runJob = []string{"run", "job.yaml"}

// runBriefly comes to its final publish after so many requests.
func runBriefly(requests int) []string {
	return []string{"run", "job.yaml", "--max-requests", strconv.Itoa(requests)}
}

// reference is what an undisturbed run ends with, and pays.
type reference struct {
	rows     content
	requests int
}

var undisturbed struct {
	sync.Mutex
	*reference
}

func referenceRun(t *testing.T) reference {
	t.Helper()
	undisturbed.Lock()
	defer undisturbed.Unlock()
	if undisturbed.reference == nil {
		r := newJobRig(t, jobWorld())
		r.Must(0, runJob...)
		if problems := r.checkFinished(); problems != nil {
			t.Fatalf("an undisturbed run: %q", problems)
		}
		undisturbed.reference = &reference{r.collected(r.database()), r.usefulRequests()}
	}
	return *undisturbed.reference
}

// usefulRequests leaves out those that the sandbox spoiled, and those in flight
// at a kill.
func (r *rig) usefulRequests() int {
	_, abandoned := r.meter.settled()
	stats := r.api.Stats()
	return stats.Billed - stats.Faults - abandoned
}

// round is the life of one warehouse: kills in a row, and then a run to the end.
// It collects its problems, so that a test can also expect some.
type round struct {
	*rig
	figures
	reference reference
	parquet   listing
	history   []string
	problems  []string
	// done means that a run has outlived its kill and finished the job.
	done bool
}

func newRound(t *testing.T) *round {
	t.Helper()
	return &round{reference: referenceRun(t), rig: newJobRig(t, jobWorld()), figures: figures{kills: map[string]int{}}}
}

func (r *round) report(problems ...string) {
	for _, problem := range problems {
		r.problems = append(r.problems, problem+"\n\tafter "+strings.Join(r.history, "\n\tthen "))
	}
}

// attempt runs a command and checks what it leaves. It reports whether the kill
// came before the command's own end.
func (r *round) attempt(k kill) (killed bool) {
	r.t.Helper()
	before, _ := r.meter.settled()
	result := r.execute(k)
	after, _ := r.meter.settled()
	r.history = append(r.history, fmt.Sprintf("%s (%d requests, exit %d)", k, after-before, result.Code))
	switch result.Code {
	case binary.Killed:
		r.count(k, after > before)
		r.checkAfterKill()
	case 0:
		r.done = r.done || k.args[0] == "run"
	case 75:
	default:
		r.report("it failed by itself: " + result.String())
	}
	return result.Code == binary.Killed
}

func (r *round) execute(k kill) binary.Result {
	if k.step != "" {
		return r.killedAt(k.step, strconv.Itoa(k.n)).Run(k.args...)
	}
	reached := make(chan struct{})
	reach := sync.OnceFunc(func() { close(reached) })
	if r.meter.from(k.n, reach); k.n == 0 {
		reach()
	}
	process := r.Start(k.args...)
	select {
	case <-reached:
	case <-process.Done():
	}
	select {
	case <-time.After(k.delay):
	case <-process.Done():
	}
	return process.Kill()
}

func (r *round) checkAfterKill() {
	r.t.Helper()
	r.report(r.checkTables()...)
	now := r.listParquet()
	if maps.Equal(now, r.parquet) {
		return
	}
	r.report(r.checkParquet(r.parquet, now)...)
	if now["manifest.json"] != "" || now[".staging"] != "" {
		r.report(r.checkRebuild(rand.N(2) == 0)...)
		r.rebuilds++
	}
	r.parquet = now
}

// finish runs the job to its end, and compares it with the ground truth and the
// undisturbed run.
func (r *round) finish() {
	r.t.Helper()
	r.history = append(r.history, "a run to the end")
	if result := r.Run(runJob...); result.Code != 0 {
		r.report("it did not finish: " + result.String())
		return
	}
	r.report(r.checkFinished()...)
	r.report(r.collected(r.database()).differences("an undisturbed run", r.reference.rows)...)
	if result := r.frugal().Run("verify"); result.Code != 0 {
		r.report("verify: " + result.String())
	}
	r.rounds, r.boughtAgain = 1, r.usefulRequests()-r.reference.requests
}
