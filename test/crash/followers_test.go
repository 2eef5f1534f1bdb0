package crash

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"sorsa-etl/internal/failpoint"
	"sorsa-etl/internal/sandbox"
)

// The plainest long walk: one look-up, and then one chain of full pages.
const (
	followerPages = 12
	pageSize      = 200
	followers     = followerPages * pageSize
)

func newFollowersRig(t *testing.T) *rig {
	t.Helper()
	r := newRig(t, sandbox.Config{Without: sandbox.UnevenPages, Accounts: []sandbox.Account{{Handle: "popular", Followers: followers}}})
	r.exec("CREATE TABLE true_follows (follower_id BIGINT, followed_id BIGINT)")
	r.insert("true_follows", r.trueFollows("popular"))
	return r
}

func pullFollowers(flags ...string) []string {
	return slices.Concat([]string{"pull", "followers", "popular", "--rate", "1000"}, flags)
}

func (r *rig) wantAllFollowers() {
	r.t.Helper()
	wantNone(r.t, r.failing(r.database(), allFollowers...))
	wantNone(r.t, r.published(r.path("parquet")).differences("sorsa.duckdb", r.tables(r.database())))
}

// wantPages checks that the rows and the cursor are at the same page.
func (r *rig) wantPages(want int) {
	r.t.Helper()
	path, err := r.asOpened()
	must(r.t, err)
	rows := r.numberIn(path, "SELECT count(*) FROM follows")
	pages := r.numberIn(path, "SELECT coalesce(max(pages), 0) FROM etl.cursors")
	if pages != want || rows != want*pageSize {
		r.t.Errorf("the cursor is at page %d with %d rows, want page %d with %d", pages, rows, want, want*pageSize)
	}
}

// committedPages looks into a copy of the warehouse that a run holds. A copy that was
// torn by a write counts as none.
func (r *rig) committedPages() (pages int) {
	path, err := r.asOpened()
	if err != nil {
		return 0
	}
	return r.numberIn(path, "SELECT coalesce(max(pages), 0) FROM etl.cursors")
}

func TestFollowersKilledHalfwayContinueFromTheCursor(t *testing.T) {
	t.Parallel()
	r := newFollowersRig(t)
	const half = followerPages / 2
	process, release := r.startHeld(1+half+1, pullFollowers()...)
	await(t, "half of the pages are committed", func() bool { return r.committedPages() == half })
	process.Kill()
	release()
	r.wantPages(half)

	r.meter.settled()
	r.api.ResetStats()
	r.Must(0, pullFollowers()...)
	if got := r.billed(); got != half {
		t.Errorf("the second half cost %d requests, want %d", got, half)
	}
	r.wantAllFollowers()
}

func TestCrashLoopCannotOutspendTheDay(t *testing.T) {
	t.Parallel()
	r := newFollowersRig(t)
	const budget = 30
	must(t, os.WriteFile(filepath.Join(r.Dir, "job.yaml"),
		[]byte("rate: 1000\nbudget: {day: 30}\nsources:\n  - {name: audience, kind: followers, targets: [popular]}\n"), 0o666))
	firstDay := time.Now().UTC().YearDay()
	// No run commits a page, so each would pay for the same ones for ever.
	looping := r.killedAt(failpoint.BeforeSpool, "1")
	for runs := 0; r.billed() <= budget && runs < 2*budget; runs++ {
		looping.Run(runJob...)
		if r.numberIn(r.database(), "SELECT coalesce(sum(requests), 0) FROM etl.spend") >= budget {
			break
		}
	}
	result := r.Run(runJob...)
	if time.Now().UTC().YearDay() != firstDay {
		t.Skip("the budget's day ended during the test")
	}
	if billed := r.billed(); result.Code != 75 || billed == 0 || billed > budget {
		t.Errorf("%d requests were billed under a budget of %d, and the loop ended with %s", billed, budget, result)
	}
	wantText(t, result.Stderr, "budget for the day")
}
