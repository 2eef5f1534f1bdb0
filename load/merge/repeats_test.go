package merge

import (
	"errors"
	"math/rand/v2"
	"testing"

	"sorsa-etl/load/duck"
	"sorsa-etl/schemas"
)

func TestRememberingSightingsChangesNoResult(t *testing.T) {
	const accounts = 300
	dice := rand.New(rand.NewPCG(1, 1))
	remembering, forgetting := newWriter(t), newWriter(t)
	for commit := range 12 {
		var changes []schemas.Change
		for range accounts {
			// Most are in order, some are late, and some undated.
			on, followers := []int{commit + 1, commit + 1, commit + 1, commit + 2, commit / 2, 0}[dice.IntN(6)], dice.Int64N(5)/4
			change := []schemas.Change{partial(on, followers), full(on, followers, ""), full(on, followers, "a"), full(on, followers, "a")}[dice.IntN(4)]
			change.Row[0] = schemas.Int(1 + dice.Int64N(accounts))
			changes = append(changes, change)
		}
		forgetting.recent.forget()
		must(t, errors.Join(remembering.Commit(changes...), forgetting.Commit(changes...)))
	}
	for _, table := range []string{"users", "user_history"} {
		query := "SELECT t::VARCHAR FROM " + table + " t"
		want, err := duck.All[string](forgetting.session, query+" ORDER BY 1")
		must(t, err)
		wantRows(t, remembering, query, want...)
	}
}

func TestARepeatMarksItsPartWithoutReadingItsRow(t *testing.T) {
	w := newWriter(t)
	must(t, w.Commit(full(1, 5, "a")))
	// Reading the row would bring the bio back.
	must(t, w.session.Exec("DELETE FROM etl.unpublished; UPDATE users SET description = 'unread'"))
	must(t, w.Commit(full(2, 5, "a")))
	wantRows(t, w, users, "5 unread 1 2")
	wantRows(t, w, "SELECT table_name, part FROM etl.unpublished", "users 0")
}

func TestSightingsThatWereRolledBackAreForgotten(t *testing.T) {
	w := newWriter(t)
	failed := errors.New("failed")
	if err := w.Write(func(tx *Tx) error { return errors.Join(tx.Merge(full(1, 5, "a")), failed) }); !errors.Is(err, failed) {
		t.Fatal(err)
	}
	must(t, w.Commit(full(2, 5, "a")))
	wantRows(t, w, users, "5 a 2 2")
}
