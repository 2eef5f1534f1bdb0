package crash

import (
	"os"
	"syscall"
	"testing"
	"time"
)

func TestSignalCommitsWhatIsInFlight(t *testing.T) {
	t.Parallel()
	for signal, code := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			r := newFollowersRig(t)
			// At this rate the signal is seen long before the walk could end.
			process, release := r.startHeld(3, "pull", "followers", "popular", "--rate", "4", "--json")
			process.Signal(signal)
			release()
			result := process.Wait()
			if result.Code != code {
				t.Fatalf("want exit %d, got %s", code, result)
			}
			wantText(t, result.Stdout, `"status":"interrupted"`)
			r.wantPages(r.api.Stats().ByEndpoint["/followers"])
			wantNone(t, r.published(r.path("parquet")).differences("sorsa.duckdb", r.tables(r.database())))

			r.Must(0, pullFollowers()...)
			if repeated := r.api.Stats().Repeated; repeated > 0 {
				t.Errorf("%d pages were bought twice", repeated)
			}
			r.wantAllFollowers()
		})
	}
}

func TestSecondSignalStopsAtOnce(t *testing.T) {
	t.Parallel()
	r := newFollowersRig(t)
	process, release := r.startHeld(4, pullFollowers("--json")...)
	// Two of a kind that are pending together count as one.
	process.Signal(os.Interrupt)
	process.Signal(syscall.SIGTERM)
	result := process.Wait()
	release()
	if result.Code != 130 && result.Code != 143 || result.Stdout != "" {
		t.Errorf("want an exit by signal without a summary, got %s", result)
	}
	if n := r.numberIn(r.database(), "SELECT count(finished_at) FROM etl.runs"); n != 0 {
		t.Error("the run went on to its end")
	}
	r.Must(0, pullFollowers()...)
	r.wantAllFollowers()
}

func TestSignalGivesUpOnAnAnswerThatNeverComes(t *testing.T) {
	t.Parallel()
	r := newFollowersRig(t)
	process, _ := r.startHeld(4, pullFollowers()...)
	process.Signal(syscall.SIGTERM)
	if result := process.Wait(); result.Code != 143 {
		t.Fatalf("want exit 143, got %s", result)
	}
	r.wantPages(2)
}

func TestSignalEndsTheWaitForTheLock(t *testing.T) {
	t.Parallel()
	r := newFollowersRig(t)
	r.startHeld(1, pullFollowers()...)
	waiting := r.Start(pullFollowers("--lock-wait", time.Hour.String())...)
	waiting.Logs("waiting for the warehouse")
	waiting.Signal(syscall.SIGTERM)
	if result := waiting.Wait(); result.Code != 143 {
		t.Errorf("want exit 143, got %s", result)
	}
}
