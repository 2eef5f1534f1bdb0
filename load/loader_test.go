package load

import (
	"errors"
	"log/slog"
	"testing"
	"time"

	"sorsa-etl/load/duck"
	"sorsa-etl/schemas"
)

func TestCheckpointsAreShortAgainAfterABulkLoad(t *testing.T) {
	w, err := Open(t.Context(), Options{Folder: Folder(t.TempDir()), Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = w.Close() }()
	threshold := func() (value string) {
		err = errors.Join(err, w.Read(t.Context(), func(s *duck.Session) (err error) {
			value, err = duck.One[string](s, "SELECT current_setting('checkpoint_threshold')")
			return err
		}))
		return value
	}
	after := func(maxWait time.Duration) string {
		pages := make(chan Page, 1)
		pages <- Page{Changes: []schemas.Change{schemas.Runs.Put(schemas.Int(1))}}
		close(pages)
		err = errors.Join(err, w.Load(pages, maxWait))
		return threshold()
	}
	if usual, bulk, paced := threshold(), after(0), after(CommitInterval); err != nil || bulk == usual || paced != usual {
		t.Errorf("the threshold was %s, %s in bulk, and then %s: %v", usual, bulk, paced, err)
	}
}

func TestSlowPublishesComeLessOften(t *testing.T) {
	for took, want := range map[time.Duration]time.Duration{time.Second: 2 * time.Minute, 20 * time.Second: 3 * time.Minute, time.Hour: 5 * time.Minute} {
		if got := pauseAfter(took); got != want {
			t.Errorf("after a publish of %s the pause is %s, want %s", took, got, want)
		}
	}
}
