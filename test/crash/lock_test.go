package crash

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"sorsa-etl/schemas"
)

var countFollows = []string{"sql", "--format", "csv", "SELECT count(*) AS n FROM follows"}

func TestSecondRunWaitsAndNamesTheHolder(t *testing.T) {
	t.Parallel()
	r := newFollowersRig(t)
	first, release := r.startHeld(3, pullFollowers()...)
	for _, args := range [][]string{pullFollowers("--json"), {"rebuild"}, {"verify", "--repair"}} {
		result := r.Must(75, append(args, "--lock-wait", "1s")...)
		wantText(t, result.Stderr, fmt.Sprintf("held by sorsa-etl pull followers (PID %d ", first.PID()))
	}
	patient := r.Start(pullFollowers("--lock-wait", "10m")...)
	if !patient.Logs("waiting for the warehouse") {
		t.Fatalf("it did not wait: %s", patient.Wait())
	}
	release()
	if a, b := first.Wait(), patient.Wait(); a.Code != 0 || b.Code != 0 {
		t.Fatalf("the first run: %s\nthe one that waited: %s", a, b)
	}
	if got := r.billed(); got != 1+followerPages {
		t.Errorf("%d requests were billed, want the first run's %d", got, 1+followerPages)
	}
	r.wantAllFollowers()
}

func TestProgramThatHoldsTheFileMakesARunWait(t *testing.T) {
	t.Parallel()
	r := newFollowersRig(t)
	r.Must(75, pullFollowers("--max-requests", "4")...)
	r.api.ResetStats()
	for _, mode := range []string{"READ_ONLY", "READ_WRITE"} {
		closeFile := r.open(r.database(), mode)
		result := r.Must(75, pullFollowers("--lock-wait", "1s", "--json")...)
		wantText(t, result.String(), fmt.Sprintf("(PID %d)", os.Getpid()), "views.duckdb", `"reason":"locked"`)
		r.Must(75, "rebuild", "--lock-wait", "0")
		wantText(t, r.Must(0, countFollows...).Stdout, "600")
		closeFile()
	}

	closeFile := r.open(r.database(), "READ_ONLY")
	patient := r.Start(pullFollowers("--lock-wait", "10m")...)
	patient.Logs("waiting for the warehouse")
	if requests := r.api.Stats().Requests; requests > 0 {
		t.Errorf("%d requests were made without the warehouse", requests)
	}
	closeFile()
	if result := patient.Wait(); result.Code != 0 {
		t.Fatalf("once the file was free: %s", result)
	}
	r.wantAllFollowers()
}

func TestReadersAnswerDuringARun(t *testing.T) {
	t.Parallel()
	r := newFollowersRig(t)
	first, release := r.startHeld(2, pullFollowers("--max-requests", "4")...)
	wantText(t, r.Must(0, countFollows...).String(), "n\n0\n", "answered from Parquet")
	release()
	first.Wait()

	r.startHeld(5, pullFollowers()...)
	wantText(t, r.Must(0, countFollows...).String(), "n\n600\n", "answered from Parquet", "published=")
	status := r.Must(0, "status", "--json")
	wantText(t, status.String(), `"follows":600`, `"as_of":"20`, "answered from Parquet")
	wantText(t, r.Must(0, "verify").Stdout, "not compared")
}

func TestSQLDuringPublishesNeverFailsOrDoubles(t *testing.T) {
	t.Parallel()
	r := newFollowersRig(t)
	r.Must(75, pullFollowers("--max-requests", "2")...)
	// One snapshot has each follower once, with a profile, and a cursor to match.
	const query = `SELECT count(*), count(*) = count(DISTINCT id) AND count(*) = coalesce((SELECT items FROM etl.cursors), count(*))
		FROM follows LEFT JOIN users ON id = follower_id`
	last, fromParquet := 0, 0
	for range 5 {
		run := r.Start(pullFollowers("--max-requests", "2", "--lock-wait", "10m")...)
		for running := true; running; {
			result := r.Must(0, "sql", "--format", "csv", query)
			count, sound, _ := strings.Cut(strings.Fields(result.Stdout)[len(strings.Fields(result.Stdout))-1], ",")
			n, _ := strconv.Atoi(count)
			if sound != "true" || n < last {
				t.Fatalf("after %d rows: %s", last, result)
			}
			last, fromParquet = n, fromParquet+strings.Count(result.Stderr, "answered from Parquet")
			select {
			case <-run.Done():
				running = false
			default:
			}
		}
		if result := run.Wait(); result.Code != 75 {
			t.Fatalf("the run: %s", result)
		}
	}
	if fromParquet == 0 {
		t.Error("no query overlapped a run")
	}
}

func TestDashboardOnTheViewsBlocksNothing(t *testing.T) {
	t.Parallel()
	r := newFollowersRig(t)
	r.Must(75, pullFollowers("--max-requests", "4")...)
	defer r.open(r.path("views.duckdb"), "READ_WRITE")()
	before := r.number("SELECT count(*) FROM follows")
	// A new root makes the run replace the very file that is held.
	r.Must(0, pullFollowers("--lock-wait", "0", "--views-root", "/elsewhere")...)
	if after := r.number("SELECT count(*) FROM follows JOIN users ON id = follower_id"); before != 3*pageSize || after != followers {
		t.Errorf("the dashboard saw %d and then %d followers, want %d and %d", before, after, 3*pageSize, followers)
	}
	r.Must(0, "rebuild", "--lock-wait", "0")
}

func TestViewsCanReadAnotherRoot(t *testing.T) {
	t.Parallel()
	r := newFollowersRig(t)
	mounted := filepath.Join(r.Dir, "it's [mounted]")
	r.Must(0, pullFollowers("--views-root", mounted)...)
	r.Must(0, pullFollowers()...)
	must(t, os.Rename(r.path("parquet"), mounted))
	if n := r.numberIn(r.path("views.duckdb"), "SELECT count(*) FROM follows"); n != followers {
		t.Errorf("through --views-root: %d followers, want %d", n, followers)
	}
	other := filepath.Join(r.Dir, "other")
	must(t, os.Rename(mounted, other))
	r.exec("SET VARIABLE parquet_root = " + schemas.Literal(other))
	if n := r.numberIn(r.path("views.duckdb"), "SELECT count(*) FROM follows"); n != followers {
		t.Errorf("through parquet_root: %d followers, want %d", n, followers)
	}
}

func TestMovedWarehouseCarriesOn(t *testing.T) {
	t.Parallel()
	r := newFollowersRig(t)
	const first = "year=2020 it's [new]"
	r.Must(75, pullFollowers("--max-requests", "4", "--warehouse", first)...)
	r.Must(0, "rebuild", "--replay", "--warehouse", first)
	r.Must(0, "verify", "--warehouse", first)
	must(t, os.Rename(filepath.Join(r.Dir, first), r.path()))
	wantText(t, r.Must(0, countFollows...).Stdout, "600")
	r.Must(0, pullFollowers()...)
	if got := r.billed(); got != 1+followerPages {
		t.Errorf("%d requests were billed, want %d", got, 1+followerPages)
	}
	if n := r.numberIn(r.path("views.duckdb"), "SELECT count(*) FROM follows"); n != followers {
		t.Errorf("views.duckdb shows %d followers, want %d", n, followers)
	}
	r.wantAllFollowers()
}
