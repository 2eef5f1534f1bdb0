package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"sorsa-etl/load/duck"
	"sorsa-etl/load/merge"
	"sorsa-etl/load/publish"
	"sorsa-etl/schemas"
)

// Warehouse is a locked warehouse, open for writing.
type Warehouse struct {
	*Store
	*merge.Writer
	*loader
	options Options
	// opener is set if the warehouse owns the lock and the destinations.
	opener     *Opener
	publishing sync.Mutex
}

func openWarehouse(options Options, attach func(*Store) error) (*Warehouse, error) {
	w := &Warehouse{options: options}
	_, err := openStore(options.Folder, options.Folder.temp(), func(st *Store) error {
		if err := attach(st); err != nil {
			return err
		}
		lastID, err := st.Archive().LastID()
		if err := cmp.Or(err, st.Archive().Prepare()); err != nil {
			return err
		}
		session, err := st.Session(context.Background())
		if err != nil {
			return err
		}
		w.Store, w.Writer = st, merge.NewWriter(session, lastID)
		w.loader = &loader{store: st, writer: w.Writer, flushes: make(chan chan<- struct{}), loaded: make(merge.Counts)}
		w.merged, err = session.Number("SELECT last_commit FROM etl.meta")
		if err := cmp.Or(err, w.ReserveMemory(), st.Memory.LimitForLoading()); err != nil {
			return errors.Join(err, session.Close())
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return w, nil
}

// Close undoes Open. It does not publish.
func (w *Warehouse) Close() error {
	err := errors.Join(w.Writer.Close(), w.Store.Close())
	if w.opener == nil {
		return err
	}
	return cmp.Or(err, w.opener.Close())
}

var errUpload = errors.New("nothing is lost, and the next run uploads it again")

// Publish brings parquet/, views.duckdb and then each destination up to date. It
// can run beside Load.
func (w *Warehouse) Publish() error {
	w.publishing.Lock()
	defer w.publishing.Unlock()
	err := publish.Parquet(w.Writer, w.Folder.Parquet(), func() {
		if w.finished.Load() {
			// Close would do this on one core, and still does if it fails here.
			_ = w.Exec("CHECKPOINT " + duck.Catalog)
		}
	})
	if err != nil {
		return fmt.Errorf("publish Parquet: %w", err)
	}
	if err := publish.Views(w.Engine, w.Folder.Parquet(), w.options.ViewsRoot, w.Folder.temp()); err != nil || w.opener == nil {
		return err
	}
	// One that is down holds no other back.
	for _, destination := range w.options.Destinations {
		if pushErr := destination.Push(context.Background(), w.Folder.Parquet()); pushErr != nil {
			err = errors.Join(err, fmt.Errorf("%w; %w", pushErr, errUpload))
		}
	}
	return err
}

// The shortest and the longest pause between the publishes of a run.
const (
	minPublishPause = 2 * time.Minute
	maxPublishPause = 5 * time.Minute
)

// pauseAfter keeps publishing to a tenth of a run, as far as the longest pause allows.
func pauseAfter(publish time.Duration) time.Duration {
	return min(max(9*publish, minPublishPause), maxPublishPause)
}

// StartPublishing keeps Parquet close behind the tables until stop, which waits
// for a publish that has begun. It begins with what a killed run, a migration or
// a move left to do. With a destination it does that before it returns, which
// proves that the destination can be written before anything is spent.
func (w *Warehouse) StartPublishing() (stop func(), err error) {
	behind, err := w.isUnpublished()
	if err == nil && len(w.options.Destinations) > 0 {
		behind, err = false, w.Publish()
	}
	if err != nil {
		return nil, err
	}
	stopping := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		if behind {
			w.publishInBackground()
		}
		for pause := minPublishPause; ; {
			select {
			case <-stopping:
				return
			case <-time.After(pause):
			}
			w.flush(stopping)
			start := time.Now()
			w.publishInBackground()
			pause = pauseAfter(time.Since(start))
		}
	})
	return func() {
		close(stopping)
		running.Wait()
	}, nil
}

func (w *Warehouse) publishInBackground() {
	switch err := w.Publish(); {
	case errors.Is(err, errUpload) && !errors.Is(err, publish.ErrLeaseLost):
		w.options.Log.Warn("will upload again later", "error", err)
	case err != nil:
		w.options.Stop(err)
	}
}

func (w *Warehouse) isUnpublished() (behind bool, err error) {
	err = w.With(context.Background(), func(s *duck.Session) error {
		published, manifestErr := w.Folder.Parquet().Manifest()
		marks, err := s.Number("SELECT count(*) FROM etl.unpublished")
		behind = marks > 0 || published.Format < schemas.FormatVersion || w.Folder.Parquet().ViewsAreMisplaced()
		return cmp.Or(manifestErr, err)
	})
	return behind, err
}
