package load

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"
)

// Store reads a warehouse.
type Store struct {
	*engine
	Folder Folder
	// FromParquet is set when the DuckDB file could not be used.
	FromParquet *Fallback
	// stalled is the state of the last read, which is not waited out again.
	stalled publishState
}

// Fallback says why a Store reads parquet/, and how fresh that is.
type Fallback struct {
	Reason string
	// PublishedAt is zero if nothing had been published when the store was opened.
	PublishedAt time.Time
}

// OpenReadOnly opens a warehouse without changing it. While another process
// holds the DuckDB file, it reads parquet/ instead.
func OpenReadOnly(ctx context.Context, folder Folder) (*Store, error) {
	if err := folder.MustExist(); err != nil {
		return nil, err
	}
	return openStore(folder, func(store *Store) error { return store.attachReadOnly(ctx) })
}

// OpenEmpty returns a store with no rows, in memory.
func OpenEmpty(ctx context.Context, folder Folder) (*Store, error) {
	return openStore(folder, func(store *Store) error { return store.inMemory(ctx, createEmptyTables) })
}

func createEmptyTables(s *session) error { return createTables(s, "", 0) }

func openStore(folder Folder, attach func(*Store) error) (*Store, error) {
	e, err := startEngine(os.TempDir())
	if err != nil {
		return nil, err
	}
	store := &Store{engine: e, Folder: folder}
	if err := attach(store); err != nil {
		return nil, errors.Join(err, e.close())
	}
	return store, nil
}

func (st *Store) attachReadOnly(ctx context.Context) error {
	const outOfDate = "sorsa.duckdb is missing or out of date, which `sorsa-etl rebuild` mends"
	// Read first: a run may publish until the file is attached. The tables do not
	// need a manifest that is merely damaged.
	published, err := st.Folder.published()
	if errors.Is(err, ErrNewerFormat) {
		return err
	}
	if !exists(st.Folder.database()) || exists(st.Folder.outdated()) {
		return st.attachParquet(ctx, outOfDate)
	}
	err = st.attachFile(st.Folder.database(), catalog, "READ_ONLY")
	if _, held := errors.AsType[*HeldError](err); held {
		return st.attachParquet(ctx, "another process is writing sorsa.duckdb")
	}
	if err != nil {
		return fmt.Errorf("open sorsa.duckdb: %w; %w", err, ErrUnreadable)
	}
	var file meta
	err = st.with(ctx, catalog, func(s *session) (err error) {
		file, err = readMeta(s)
		return err
	})
	if err != nil || file.warehouse != published.Warehouse || file.generation >= published.Generation {
		return err
	}
	return st.attachParquet(ctx, outOfDate)
}

func (st *Store) attachParquet(ctx context.Context, because string) error {
	published, err := st.Folder.published()
	if err != nil {
		return err
	}
	st.FromParquet = &Fallback{Reason: because, PublishedAt: published.PublishedAt}
	if published.Warehouse == "" {
		// The first run has not published yet, so all that can be said is: no rows.
		return st.inMemory(ctx, createEmptyTables)
	}
	if err := st.Folder.mustHoldTables(published); err != nil {
		return err
	}
	return st.repeatIfPublished(func() error {
		return st.inMemory(ctx, func(s *session) error { return st.Folder.createParquetViews(s, st.Folder.Parquet()) })
	})
}

func (st *Store) inMemory(ctx context.Context, create func(*session) error) error {
	// ATTACH OR REPLACE would keep what is attached under the same path.
	if err := st.exec("DETACH DATABASE IF EXISTS " + catalog + "; ATTACH ':memory:' AS " + catalog); err != nil {
		return err
	}
	return st.with(ctx, catalog, create)
}

// Close closes the store.
func (st *Store) Close() error { return st.close() }

// read runs work, which may be repeated, on a session of its own.
func (st *Store) read(ctx context.Context, work func(*session) error) error {
	return st.repeatIfPublished(func() error { return st.with(ctx, catalog, work) })
}

// repeatIfPublished runs a read of parquet/ again if files were replaced under
// it, since it may then have failed or mixed two snapshots.
func (st *Store) repeatIfPublished(read func() error) error {
	if st.FromParquet == nil || st.FromParquet.PublishedAt.IsZero() {
		return read()
	}
	const tries = 10
	for range tries {
		before := st.Folder.awaitMoves(st.stalled)
		err := read()
		if st.Folder.publishState() == before {
			st.FromParquet.PublishedAt, st.stalled = before.publishedAt, before
			return err
		}
	}
	return errors.New("parquet/ was published again during each try: repeat this between runs")
}

type publishState struct {
	publishedAt time.Time
	// unmoved counts the files that a publish has yet to move into place.
	unmoved int
}

func (f Folder) publishState() (state publishState) {
	if exists(f.stagedManifest()) {
		staged, _ := os.ReadDir(f.staging())
		state.unmoved = max(1, len(staged))
	}
	published, _ := f.published()
	state.publishedAt = published.PublishedAt
	return state
}

// awaitMoves waits while a publish is moving files. One that has stopped was
// killed, and then the files are read as they are: whole, and data before state.
func (f Folder) awaitMoves(stalled publishState) publishState {
	const patience = 3 * time.Second
	state, since := f.publishState(), time.Now()
	for state.unmoved > 0 && state != stalled && time.Since(since) < patience {
		time.Sleep(10 * time.Millisecond)
		if next := f.publishState(); next != state {
			state, since = next, time.Now()
		}
	}
	return state
}
