package load

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"sorsa-etl/internal/durable"
	"sorsa-etl/internal/failpoint"
	"sorsa-etl/load/manifest"
	"sorsa-etl/schemas"
)

// Rebuild makes the DuckDB file again from parquet/. The old file stays as it is
// until the new one is whole, and the tables and views that users made in it
// carry over.
//
// If replay is given, it loads the stored responses into an empty warehouse,
// whose rows then take the place of the published ones.
func (l *Lock) Rebuild(ctx context.Context, options Options, replay func(*Warehouse) error) error {
	if err := l.PublishWhatIsLeft(ctx, options); err != nil {
		return err
	}
	if !exists(filepath.Join(l.Folder.Parquet(), manifest.Name)) {
		return fmt.Errorf("there is no %s to rebuild from: %w", filepath.Join(l.Folder.Parquet(), manifest.Name), ErrNoWarehouse)
	}
	var replayed string
	if replay != nil {
		replayed = filepath.Join(l.Folder.temp(), "replayed.duckdb")
		if err := l.replayInto(replayed, options, replay); err != nil {
			return err
		}
	}
	if err := l.replaceDatabase(ctx, options.Log, replayed); err != nil {
		return err
	}
	w, err := l.openFile(ctx, options)
	if err != nil {
		return err
	}
	return errors.Join(w.Publish(), w.Close())
}

// PublishWhatIsLeft saves the commits that a killed run left only in the old
// file, if that can still be read.
func (l *Lock) PublishWhatIsLeft(ctx context.Context, options Options) error {
	if err := l.Folder.finishPublish(); err != nil || !exists(l.Folder.database()) || exists(l.Folder.outdated()) {
		return err
	}
	w, err := l.openFile(ctx, options)
	if err == nil {
		err = errors.Join(w.Publish(), w.Close())
	}
	if _, held := errors.AsType[*HeldError](err); held || errors.Is(err, ErrNewerFormat) || ctx.Err() != nil {
		return err
	}
	if err != nil && !errors.Is(err, errBehindParquet) {
		options.Log.Warn("the old file could not publish, so what only it held will be fetched again", "error", err)
	}
	return nil
}

// replaceDatabase builds a DuckDB file beside the old one, and swaps it in.
func (l *Lock) replaceDatabase(ctx context.Context, log *slog.Logger, replayed string) error {
	published, err := l.Folder.published()
	if err != nil {
		return err
	}
	if published.Warehouse == "" && exists(filepath.Join(l.Folder.Parquet(), schemas.Users.Name)) {
		return fmt.Errorf("%s has tables but no %s: put that file back, or move the folder away", l.Folder.Parquet(), manifest.Name)
	}
	e, err := startEngine(l.Folder.temp())
	if err != nil {
		return err
	}
	b := &build{engine: e, folder: l.Folder, published: published, path: filepath.Join(l.Folder.temp(), "new.duckdb"), replayed: replayed}
	if exists(l.Folder.database()) {
		err = l.attachDatabase(ctx, e, "old")
		b.hasOld = err == nil
	}
	damaged := errors.Is(err, ErrUnreadable)
	if err == nil || damaged {
		err = b.run(ctx)
	}
	if err = errors.Join(err, e.close()); err != nil {
		return err
	}
	failpoint.Reach(failpoint.BeforeReplacedDB)
	if damaged {
		if err := l.Folder.setDamagedAside(log); err != nil {
			return err
		}
	}
	// A log left by the old file would be replayed into the new one.
	if err := removeIfThere(l.Folder.database() + ".wal"); err != nil {
		return err
	}
	if err := durable.Rename(b.path, l.Folder.database()); err != nil {
		return err
	}
	return removeIfThere(l.Folder.outdated())
}

func (f Folder) setDamagedAside(log *slog.Logger) error {
	aside := f.database() + ".damaged-" + time.Now().UTC().Format("20060102-150405")
	log.Warn("the old file cannot be read, so tables and views of your own were not carried over", "kept_as", aside)
	if err := os.Rename(f.database(), aside); err != nil || !exists(f.database()+".wal") {
		return err
	}
	return os.Rename(f.database()+".wal", aside+".wal")
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// build is a DuckDB file in the making.
type build struct {
	*engine
	folder    Folder
	published manifest.Manifest
	path      string
	// hasOld says that the old file is attached as "old".
	hasOld bool
	// replayed is the file of replayed rows, if there is one.
	replayed string
}

func (b *build) run(ctx context.Context) error {
	if err := b.attach(b.path, catalog, storageOptions...); err != nil {
		return err
	}
	return b.with(ctx, catalog, func(s *session) error {
		if b.hasOld {
			if err := carryOverOwnObjects(s); err != nil {
				return fmt.Errorf("carry over your own tables and views: %w", err)
			}
		}
		if err := createTables(s, cmp.Or(b.published.Warehouse, rand.Text()), b.published.Generation); err != nil {
			return err
		}
		if b.published.Warehouse != "" {
			if err := b.fill(s); err != nil {
				return err
			}
		}
		return s.exec("CHECKPOINT " + catalog)
	})
}

func (b *build) fill(s *session) error {
	for _, file := range b.published.Files {
		if !file.IsResponses() && !exists(filepath.Join(b.folder.Parquet(), file.Path)) {
			return fmt.Errorf("parquet/%s is missing, and a rebuild without it would lose rows: put it back from a copy", file.Path)
		}
	}
	if b.replayed != "" {
		if err := b.attach(b.replayed, "replayed", "READ_ONLY"); err != nil {
			return err
		}
	}
	for _, table := range schemas.All {
		if err := b.fillTable(s, table); err != nil {
			return fmt.Errorf("rebuild %s: %w", table.Name, err)
		}
	}
	if b.published.Torn || b.replayed != "" {
		return mendHistory(s)
	}
	return nil
}

func (b *build) fillTable(s *session, table *schemas.Table) error {
	insert := "INSERT INTO " + table.Name + " BY NAME FROM " + b.folder.readTable(table)
	switch {
	case !slices.ContainsFunc(b.published.Files, func(f manifest.File) bool { return f.Table == table.Name }):
		// The first upload to the bucket was cut before this table.
		return nil
	case b.replayed != "" && isReplayed(table):
		return overlay(s, table, b.folder.readTable(table))
	case b.published.Torn:
		return errors.Join(s.exec(insert), dropDoubles(s, table))
	default:
		return s.exec(insert)
	}
}
