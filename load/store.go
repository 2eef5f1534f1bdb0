package load

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"sorsa-etl/schemas"
)

// Store reads a warehouse.
type Store struct {
	*engine
	Folder Folder
	// FromParquet is set when the DuckDB file could not be used.
	FromParquet *Fallback
}

// Fallback says why a Store reads parquet/, and how fresh that is.
type Fallback struct {
	Reason      string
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
	if !exists(st.Folder.database()) || exists(st.Folder.outdated()) {
		return st.attachParquet(ctx, "sorsa.duckdb is missing or out of date, which `sorsa-etl rebuild` mends")
	}
	err := st.attachFile(st.Folder.database(), catalog, "READ_ONLY")
	if _, held := errors.AsType[*HeldError](err); held {
		return st.attachParquet(ctx, "another process is writing sorsa.duckdb")
	}
	if err != nil {
		return fmt.Errorf("open sorsa.duckdb: %w; %w", err, ErrUnreadable)
	}
	return st.with(ctx, catalog, func(s *session) error {
		_, err := readMeta(s)
		return err
	})
}

func (st *Store) attachParquet(ctx context.Context, because string) error {
	published, err := st.Folder.published()
	if err != nil {
		return err
	}
	if published.Warehouse == "" {
		// The first run has not published yet, so all that can be said is: no rows.
		st.FromParquet = &Fallback{Reason: because}
		return st.inMemory(ctx, createEmptyTables)
	}
	st.FromParquet = &Fallback{Reason: because, PublishedAt: published.PublishedAt}
	return st.repeatIfPublished(func() error {
		return st.inMemory(ctx, func(s *session) error { return st.Folder.createParquetViews(s, st.Folder.Parquet()) })
	})
}

func (st *Store) inMemory(ctx context.Context, create func(*session) error) error {
	if err := st.exec("ATTACH OR REPLACE ':memory:' AS " + catalog); err != nil {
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
	if st.FromParquet == nil {
		return read()
	}
	const tries = 5
	for try := 1; ; try++ {
		before := st.Folder.publishState()
		err := read()
		if after := st.Folder.publishState(); after == before && !after.moving || try == tries {
			st.FromParquet.PublishedAt = after.publishedAt
			return err
		}
		time.Sleep(time.Duration(try) * 50 * time.Millisecond)
	}
}

type publishState struct {
	publishedAt time.Time
	// moving means that a publish has begun to replace files.
	moving bool
}

func (f Folder) publishState() publishState {
	moving := exists(f.stagedManifest())
	published, _ := f.published()
	return publishState{published.PublishedAt, moving}
}

// Rows returns the rows of a table whose leading columns equal one of keys.
func (st *Store) Rows(ctx context.Context, table *schemas.Table, keys []schemas.Row) (rows []schemas.Row, err error) {
	if len(keys) == 0 {
		return nil, nil
	}
	err = st.read(ctx, func(s *session) (err error) {
		rows, err = s.rows(table, keys)
		return err
	})
	return rows, err
}

// Counts returns one column of the users or tweets with these ids, where known.
func (st *Store) Counts(ctx context.Context, table *schemas.Table, column string, ids []int64) (map[int64]int64, error) {
	counts := make(map[int64]int64)
	err := st.read(ctx, func(s *session) error {
		rows, err := s.query(fmt.Sprintf("SELECT id, %[1]s FROM %[2]s WHERE id IN (SELECT unnest($1::BIGINT[])) AND %[1]s IS NOT NULL", column, table.Name), ids)
		for _, row := range rows {
			counts[row[0].Int] = row[1].Int
		}
		return err
	})
	return counts, err
}

// CoveredTweets counts, for each of a feed's targets, the tweets in its covered ranges.
func (st *Store) CoveredTweets(ctx context.Context, kind string, targets []string) (map[string]int64, error) {
	counts := make(map[string]int64)
	err := st.read(ctx, func(s *session) error {
		rows, err := s.query(`SELECT target, count(DISTINCT t.id)
			FROM tweet_sources s JOIN etl.coverage c USING (kind, target) JOIN tweets t ON t.id = s.tweet_id
			WHERE kind = $1 AND target IN (SELECT unnest($2::VARCHAR[])) AND t.created_at >= c.since AND t.created_at < c.until
			GROUP BY target`, kind, targets)
		for _, row := range rows {
			counts[row[0].Text] = row[1].Int
		}
		return err
	})
	return counts, err
}
