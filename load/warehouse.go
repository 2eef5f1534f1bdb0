package load

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"sorsa-etl/load/archive"
	"sorsa-etl/schemas"
)

// Options tune a Warehouse.
type Options struct {
	Log *slog.Logger
	// ViewsRoot is where the readers of views.duckdb see parquet/, if elsewhere.
	ViewsRoot string
}

// Warehouse is a locked warehouse, open for writing.
type Warehouse struct {
	*Store
	options Options
	archive archive.Archive
	sizes   sizes

	writing sync.Mutex
	writer  *session

	publishing      sync.Mutex
	finishedLoading atomic.Bool

	counting sync.Mutex
	loaded   Counts
	lastID   int64
}

// storageOptions are how the DuckDB file is attached for writing. A row group as
// large as a Parquet part is half of DuckDB's usual, and cheaper to rewrite.
var storageOptions = []string{"ROW_GROUP_SIZE 61440"}

// Open opens the locked warehouse. It makes a new one in an empty folder, and
// rebuilds the DuckDB file first if that is missing or older than parquet/.
func (l *Lock) Open(ctx context.Context, options Options) (*Warehouse, error) {
	if err := l.Folder.finishPublish(); err != nil {
		return nil, err
	}
	if exists(l.Folder.database()) && !exists(l.Folder.outdated()) {
		w, err := l.openFile(ctx, options)
		if !errors.Is(err, errBehindParquet) {
			return w, err
		}
	}
	if l.Folder.Exists() {
		options.Log.Info("making sorsa.duckdb from parquet/, which is newer")
	}
	if err := l.replaceDatabase(ctx, options.Log, ""); err != nil {
		return nil, err
	}
	return l.openFile(ctx, options)
}

var errBehindParquet = errors.New("sorsa.duckdb is older than parquet/")

func (l *Lock) openFile(ctx context.Context, options Options) (w *Warehouse, err error) {
	e, err := startEngine(l.Folder.temp())
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, e.close())
		}
	}()
	if err := l.attachDatabase(ctx, e, catalog); err != nil {
		return nil, err
	}
	if w, err = newWarehouse(e, l.Folder, options); err != nil {
		return nil, err
	}
	if err := w.resume(); err != nil {
		return nil, errors.Join(err, w.writer.close())
	}
	return w, nil
}

// ErrUnreadable means that DuckDB cannot open the warehouse's file.
var ErrUnreadable = errors.New("if the file is damaged, `sorsa-etl rebuild` makes it again from parquet/")

func (l *Lock) attachDatabase(ctx context.Context, e *engine, name string) error {
	err := l.waiting.retry(ctx, func() error { return e.attachFile(l.Folder.database(), name, storageOptions...) })
	if !isDamage(err) {
		return err
	}
	return fmt.Errorf("open sorsa.duckdb: %w; %w", err, ErrUnreadable)
}

func newWarehouse(e *engine, folder Folder, options Options) (*Warehouse, error) {
	// The transformers keep the other cores busy, and a DuckDB thread that waits
	// for another spins.
	if err := e.exec(fmt.Sprintf("SET memory_limit = '%s'; SET threads = %d", writerMemory, max(1, threads()/2))); err != nil {
		return nil, err
	}
	writer, err := e.session(context.Background(), catalog)
	if err != nil {
		return nil, err
	}
	return &Warehouse{
		Store: &Store{engine: e, Folder: folder}, options: options, archive: archive.In(folder.Parquet()),
		sizes: sizes{rows: make(map[*schemas.Table]int64)}, writer: writer, loaded: make(Counts),
	}, nil
}

// resume checks that the file and parquet/ belong together, and readies both.
func (w *Warehouse) resume() error {
	meta, err := readMeta(w.writer)
	if err != nil {
		return err
	}
	published, err := w.Folder.published()
	switch {
	case err != nil:
		return err
	case published.Warehouse != "" && published.Warehouse != meta.warehouse:
		return fmt.Errorf("sorsa.duckdb and parquet/ in %s come from different warehouses: move one of them away", w.Folder)
	case published.Generation > meta.generation:
		return errBehindParquet
	}
	if err := w.archive.Prepare(); err != nil {
		return err
	}
	if w.lastID, err = w.archive.LastID(); err != nil || meta.views == viewsDigest() {
		return err
	}
	return w.writer.transact(func() error {
		return w.writer.exec(schemas.ViewsDDL() + "UPDATE etl.meta SET views = " + schemas.Literal(viewsDigest()))
	})
}

// Close closes the DuckDB file. It does not publish.
func (w *Warehouse) Close() error { return errors.Join(w.writer.close(), w.Store.Close()) }

// NextID returns the time in microseconds, but always more than it or the
// archive has given before, whatever happens to the clock.
func (w *Warehouse) NextID() int64 {
	w.counting.Lock()
	defer w.counting.Unlock()
	w.lastID = max(w.lastID+1, time.Now().UnixMicro())
	return w.lastID
}

// Archive returns the stored responses.
func (w *Warehouse) Archive() archive.Archive { return w.archive }
