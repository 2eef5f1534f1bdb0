package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"sorsa-etl/load/duck"
	"sorsa-etl/load/lock"
	"sorsa-etl/load/merge"
	"sorsa-etl/load/migrate"
	"sorsa-etl/load/publish"
	"sorsa-etl/schemas"
)

// Options say which warehouse to open for writing, and how.
type Options struct {
	Folder Folder
	// Holder names this process to those that wait for it.
	Holder string
	// LockWait is how long to wait for another holder.
	LockWait time.Duration
	Log      *slog.Logger
	// ViewsRoot is where the readers of views.duckdb see parquet/, if elsewhere.
	ViewsRoot    string
	Destinations []publish.Destination
	// BackupAt returns the backup that an interrupted restore names.
	BackupAt func(url string, log *slog.Logger) (publish.Backup, error)
	// Stop is told when the run cannot go on: a destination's lease is lost, or
	// publishing in the background has failed.
	Stop func(error)
}

// Open locks a warehouse and its destinations, and opens it. It makes a new one
// in an empty folder. If need be, it first restores parquet/ from a destination,
// makes the DuckDB file from parquet/, and migrates.
func Open(ctx context.Context, options Options) (*Warehouse, error) {
	o, err := NewOpener(ctx, options)
	if err != nil {
		return nil, err
	}
	w, err := o.open(ctx)
	if err != nil {
		return nil, errors.Join(err, o.Close())
	}
	w.opener = o
	return w, nil
}

// Opener holds the lock on a folder, and takes the steps that open its warehouse.
type Opener struct {
	Options
	// wait also covers the DuckDB file, which any other program may hold.
	wait   lock.Wait
	unlock func() error
	closed chan struct{}
	// damage is why the DuckDB file could not be read in full, once that is known.
	damage error
}

// NewOpener locks the folder, making it if need be, and finishes the publish or
// the restore of a killed run. It leaves the destinations alone.
func NewOpener(ctx context.Context, options Options) (o *Opener, err error) {
	if err := os.MkdirAll(string(options.Folder), 0o777); err != nil {
		return nil, fmt.Errorf("make the warehouse folder: %w", err)
	}
	o = &Opener{Options: options, closed: make(chan struct{})}
	o.wait = lock.Wait{Until: time.Now().Add(o.LockWait), Every: 100 * time.Millisecond, Announce: func(holder string) {
		o.Log.Info("waiting for the warehouse", "holder", holder, "for_up_to", o.LockWait)
	}}
	o.unlock, err = lock.File(ctx, o.Folder.path(".lock"), o.Holder, o.wait)
	if err != nil {
		return nil, err
	}
	// What a later version has staged is not for this one to finish or discard.
	if _, err := o.Folder.Parquet().Manifest(); errors.Is(err, migrate.ErrNewerFormat) {
		return nil, errors.Join(err, o.unlock())
	}
	if err := o.Folder.prepare(); err != nil {
		return nil, errors.Join(fmt.Errorf("write to the warehouse folder: %w", err), o.unlock())
	}
	if err := o.Folder.Parquet().Finish(); err != nil {
		return nil, errors.Join(err, o.Close())
	}
	if err := o.finishRestore(ctx); err != nil {
		return nil, errors.Join(err, o.Close())
	}
	return o, nil
}

// Close gives the destinations and the folder up.
func (o *Opener) Close() error {
	close(o.closed)
	for _, destination := range o.Destinations {
		if err := destination.Release(context.Background()); err != nil {
			o.Log.Warn("the lease on the bucket will expire by itself", "error", err)
		}
	}
	return errors.Join(os.RemoveAll(o.Folder.temp()), o.unlock())
}

func (o *Opener) open(ctx context.Context) (*Warehouse, error) {
	for _, destination := range o.Destinations {
		if err := o.sync(ctx, destination); err != nil {
			return nil, err
		}
	}
	if w, err := o.openFile(ctx); !errors.Is(err, errNeedsParquet) {
		return w, err
	}
	if o.Folder.Exists() {
		o.Log.Info("making sorsa.duckdb from parquet/, which is newer")
	}
	return o.Rebuild(ctx)
}

// sync takes a destination, and restores parquet/ from it if another worker has
// gone further.
func (o *Opener) sync(ctx context.Context, destination publish.Destination) error {
	if err := destination.Acquire(ctx, o.Holder, o.LockWait); err != nil {
		return err
	}
	go func() {
		select {
		case <-destination.Lost():
			o.Stop(publish.ErrLeaseLost)
		case <-o.closed:
		}
	}()
	backup, isBackup := destination.(publish.Backup)
	if !isBackup {
		return nil
	}
	if err := o.PublishFile(ctx); err != nil {
		return err
	}
	if behind, err := backup.Behind(ctx, o.Folder.Parquet()); err != nil || !behind {
		return err
	}
	return o.restore(ctx, backup)
}

// PublishFile writes to parquet/ the commits that are only in the DuckDB file,
// as after a kill. If the file is damaged, Rebuild will set it aside.
func (o *Opener) PublishFile(ctx context.Context) error {
	w, err := o.openFile(ctx)
	if err == nil {
		err = errors.Join(w.Publish(), w.Close())
	}
	switch {
	case duck.IsDamage(err):
		o.damage = err
	case !errors.Is(err, errNeedsParquet):
		return err
	}
	return nil
}

// Rebuild makes the DuckDB file again from parquet/, and opens it. The old file
// stays as it is until the new one is whole, and the tables and views that users
// made in it carry over. amends change the new one before the swap.
func (o *Opener) Rebuild(ctx context.Context, amends ...func(*merge.Tx) error) (*Warehouse, error) {
	if err := (&build{Opener: o, amends: amends}).replaceFile(ctx); err != nil {
		return nil, err
	}
	return o.openFile(ctx)
}

// OpenScratch makes an empty warehouse that lasts until Close, and shares only
// the archive with the real one. It returns the path of its DuckDB file.
func (o *Opener) OpenScratch(ctx context.Context) (w *Warehouse, path string, err error) {
	path = o.Folder.path(".tmp/scratch.duckdb")
	w, err = openWarehouse(o.Options, func(st *Store) error {
		// It is read once, so compressing it would not pay.
		return cmp.Or(st.Exec("SET force_compression = 'uncompressed'"), st.Attach(path, duck.Catalog, storageOption, withoutLog), st.With(ctx, meta{}.createTables))
	})
	return w, path, err
}

var (
	errNeedsParquet = errors.New("sorsa.duckdb is missing, or older than parquet/")
	errOlderFormat  = errors.New("sorsa.duckdb has an older format")
)

// openFile opens the DuckDB file, with all that has been committed in its tables.
func (o *Opener) openFile(ctx context.Context) (*Warehouse, error) {
	w, err := o.openMigrated(ctx)
	if err != nil {
		return nil, err
	}
	if err := w.mergeInbox(o.Log); err != nil {
		return nil, errors.Join(ExplainDamage("merge a killed run's pages into", err), w.Close())
	}
	return w, nil
}

func (o *Opener) openMigrated(ctx context.Context) (*Warehouse, error) {
	if !o.Folder.hasUsableDatabase() {
		return nil, errNeedsParquet
	}
	attach := func(st *Store) error { return o.attachCurrent(ctx, st) }
	if w, err := openWarehouse(o.Options, attach); !errors.Is(err, errOlderFormat) {
		return w, err
	}
	if err := (&build{Opener: o, fromOldFile: true}).replaceFile(ctx); err != nil {
		return nil, ExplainDamage("migrate", err)
	}
	return openWarehouse(o.Options, attach)
}

// attachCurrent attaches the DuckDB file, and checks that it can be used as it is.
func (o *Opener) attachCurrent(ctx context.Context, st *Store) error {
	if err := o.attach(ctx, st, duck.Catalog); err != nil {
		return err
	}
	file, err := readMeta(st.Engine, duck.Catalog)
	published, manifestErr := o.Folder.Parquet().Manifest()
	switch {
	case err != nil || manifestErr != nil:
		return cmp.Or(err, manifestErr)
	case published.Warehouse != "" && published.Warehouse != file.Warehouse:
		return fmt.Errorf("sorsa.duckdb and parquet/ in %s come from different warehouses: move one of them away", o.Folder)
	case file.isBehind(published):
		return errNeedsParquet
	case file.FormatVersion < schemas.FormatVersion:
		return errOlderFormat
	case file.Views == schemas.Digest():
		return nil
	}
	return st.With(context.WithoutCancel(ctx), func(s *duck.Session) error {
		return s.Transact(func() error { return s.Exec(schemas.ViewsDDL()+"UPDATE etl.meta SET views = $1", schemas.Digest()) })
	})
}

// storageOption is how a DuckDB file is attached for writing. A row group as
// large as a Parquet part is half of DuckDB's usual, and cheaper to rewrite.
const storageOption = "ROW_GROUP_SIZE 61440"

// withoutLog is the option for a file that is of no use after a kill.
const withoutLog = "RECOVERY_MODE no_wal_writes"

func (o *Opener) attach(ctx context.Context, st *Store, name string) error {
	return ExplainDamage("open", o.wait.Retry(ctx, func() error { return st.Attach(o.Folder.database(), name, storageOption) }))
}
