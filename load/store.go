package load

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"sorsa-etl/load/archive"
	"sorsa-etl/load/duck"
	"sorsa-etl/load/lock"
	"sorsa-etl/load/migrate"
	"sorsa-etl/load/publish"
	"sorsa-etl/schemas"
)

// Store reads a warehouse.
type Store struct {
	*duck.Engine
	Folder Folder
	// FromParquet is set when the DuckDB file could not be used.
	FromParquet *Fallback
	// stalled is the progress at the last read, which is not waited out again.
	stalled publish.Progress
	// removeTemp is set if the store has a temporary folder of its own.
	removeTemp func() error
}

// Fallback says why a Store reads parquet/, and how fresh that is.
type Fallback struct {
	Reason string
	// PublishedAt is zero if nothing had been published when the store was opened.
	PublishedAt time.Time
}

// OpenReadOnly opens a warehouse of any format without changing it. While another
// process holds the DuckDB file, it reads parquet/ instead.
func OpenReadOnly(ctx context.Context, folder Folder) (*Store, error) {
	if err := folder.MustExist(); err != nil {
		return nil, err
	}
	return openReader(folder, func(st *Store) error { return st.attachReadOnly(ctx) })
}

// OpenEmpty returns a store with no rows, in memory.
func OpenEmpty(ctx context.Context, folder Folder) (*Store, error) {
	return openReader(folder, func(st *Store) error { return st.inMemory(ctx, migrate.Source{}.Show) })
}

// openReader spills outside the warehouse, which it must not change.
func openReader(folder Folder, attach func(*Store) error) (*Store, error) {
	temp, remove, err := lock.TempFolder(os.TempDir())
	if err != nil {
		// Memory takes the place of the folder.
		return openStore(folder, "", attach)
	}
	st, err := openStore(folder, temp, attach)
	if err != nil {
		return nil, errors.Join(err, remove())
	}
	st.removeTemp = remove
	return st, nil
}

func openStore(folder Folder, tempDir string, attach func(*Store) error) (*Store, error) {
	engine, err := duck.Start(tempDir)
	if err != nil {
		return nil, err
	}
	st := &Store{Engine: engine, Folder: folder}
	if err := attach(st); err != nil {
		return nil, errors.Join(err, st.Close())
	}
	return st, nil
}

// Close closes the engine, and leaves no temporary file.
func (st *Store) Close() error {
	err := st.Engine.Close()
	if st.removeTemp == nil {
		return err
	}
	return errors.Join(err, st.removeTemp())
}

// Release lets a run have the DuckDB file. Nothing can be read afterwards.
func (st *Store) Release() error {
	return st.Exec("DETACH DATABASE IF EXISTS " + duck.Catalog + "; DETACH DATABASE IF EXISTS " + migrate.Old)
}

func (st *Store) attachReadOnly(ctx context.Context) error {
	const outOfDate = "sorsa.duckdb is missing or out of date, which `sorsa-etl rebuild` mends"
	// Read first: a run may publish until the file is attached. The tables do not
	// need a manifest that is merely damaged.
	published, err := st.Folder.Parquet().Manifest()
	if errors.Is(err, migrate.ErrNewerFormat) {
		return err
	}
	if st.Folder.Parquet().IsRestoring() {
		return st.attachParquet(ctx, "a restore from the bucket is unfinished, so rows may be missing")
	}
	if !st.Folder.hasUsableDatabase() {
		return st.attachParquet(ctx, outOfDate)
	}
	err = st.Attach(st.Folder.database(), duck.Catalog, "READ_ONLY")
	if IsHeld(err) {
		return st.attachParquet(ctx, "another process is writing sorsa.duckdb")
	}
	if err != nil {
		return ExplainDamage("open", err)
	}
	file, err := readMeta(st.Engine, duck.Catalog)
	switch {
	case err != nil:
		return err
	case file.isBehind(published):
		return st.attachParquet(ctx, outOfDate)
	case file.FormatVersion == schemas.FormatVersion:
		return nil
	}
	if err := st.Exec("ALTER DATABASE " + duck.Catalog + " SET ALIAS TO " + migrate.Old); err != nil {
		return err
	}
	return st.inMemory(ctx, func(s *duck.Session) error {
		source, err := file.source(s, published)
		if err := cmp.Or(err, migrate.ShowUsersObjects(s)); err != nil {
			return err
		}
		return ExplainDamage("read", source.Show(s))
	})
}

func (st *Store) attachParquet(ctx context.Context, because string) error {
	published, err := st.Folder.Parquet().Manifest()
	if err != nil {
		return err
	}
	// If the first run has not published yet, all that can be said is: no rows.
	source, err := st.Folder.Parquet().Source(published)
	if err != nil {
		return err
	}
	st.FromParquet = &Fallback{Reason: because, PublishedAt: published.PublishedAt}
	return st.repeatIfPublished(func() error { return st.inMemory(ctx, source.Show) })
}

func (st *Store) inMemory(ctx context.Context, create func(*duck.Session) error) error {
	// ATTACH OR REPLACE would keep what is attached under the same path.
	if err := st.Exec("DETACH DATABASE IF EXISTS " + duck.Catalog + "; ATTACH ':memory:' AS " + duck.Catalog); err != nil {
		return err
	}
	return st.With(ctx, create)
}

// Read runs work, which may be repeated, on a session of its own.
func (st *Store) Read(ctx context.Context, work func(*duck.Session) error) error {
	return st.repeatIfPublished(func() error {
		return st.Memory.Retry(func() error { return st.With(ctx, work) })
	})
}

// repeatIfPublished runs a read of parquet/ again if files were replaced under
// it, since it may then have failed or mixed two snapshots.
func (st *Store) repeatIfPublished(read func() error) error {
	if st.FromParquet == nil || st.FromParquet.PublishedAt.IsZero() {
		return read()
	}
	const tries = 10
	for range tries {
		before := st.Folder.Parquet().AwaitMoves(st.stalled)
		err := read()
		if st.Folder.Parquet().Progress() == before {
			st.FromParquet.PublishedAt, st.stalled = before.PublishedAt, before
			return err
		}
	}
	return errors.New("parquet/ was published again during each try: repeat this between runs")
}

// Columns checks a user's query without running it, and returns its columns.
func (st *Store) Columns(ctx context.Context, query string) (columns []duck.Column, err error) {
	err = st.readQuery(ctx, query, func(s *duck.Session) (err error) {
		columns, err = duck.Describe(s, query)
		return err
	})
	return columns, err
}

// Query runs a user's SELECT.
func (st *Store) Query(ctx context.Context, query string) (result *duck.Result, err error) {
	err = st.readQuery(ctx, query, func(s *duck.Session) (err error) {
		result, err = duck.Query(s, query)
		return err
	})
	return result, err
}

// Stream runs a user's SELECT, and passes on at most this many rows as they come; 0 is all.
func (st *Store) Stream(ctx context.Context, query string, most int64, to duck.Receiver) error {
	return st.readQuery(ctx, query, func(s *duck.Session) error { return duck.Stream(s, query, most, to) })
}

// readQuery is Read for a user's query, which may name the archive. Only Parquet
// holds that.
func (st *Store) readQuery(ctx context.Context, query string, work func(*duck.Session) error) error {
	return duck.ExplainQuery(ctx, st.Read(ctx, func(s *duck.Session) error {
		if !strings.Contains(strings.ToLower(query), schemas.Responses.Name) {
			return work(s)
		}
		ddl := "CREATE TEMP VIEW " + publish.View(schemas.Responses, st.Folder.Parquet())
		files, err := st.Archive().Files()
		if len(files) == 0 {
			ddl = "CREATE TEMP TABLE responses (" + schemas.Definitions(schemas.Responses.Columns) + ")"
		}
		if err := cmp.Or(err, s.Exec(ddl)); err != nil {
			return err
		}
		return work(s)
	}))
}

// Archive returns the stored responses.
func (st *Store) Archive() archive.Archive { return archive.In(string(st.Folder.Parquet())) }
