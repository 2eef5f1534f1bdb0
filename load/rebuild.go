package load

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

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
	switch {
	case isDamage(err):
		l.damage = err
	case !errors.Is(err, errBehindParquet):
		return err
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
	b := &build{folder: l.Folder, published: published, path: filepath.Join(l.Folder.temp(), "new.duckdb"), replayed: replayed}
	hasOld := exists(l.Folder.database())
	err = l.build(ctx, b, hasOld)
	if errors.Is(err, errOldFile) && isCorruption(err) {
		l.damage, err = err, l.build(ctx, b, false)
	}
	if err != nil {
		return err
	}
	failpoint.Reach(failpoint.BeforeReplacedDB)
	if hasOld && l.damage != nil {
		if err := l.Folder.setDamagedAside(log, l.damage); err != nil {
			return err
		}
	}
	l.damage = nil
	// A log left by the old file would be replayed into the new one.
	if err := removeIfThere(l.Folder.database() + ".wal"); err != nil {
		return err
	}
	if err := durable.Rename(b.path, l.Folder.database()); err != nil {
		return err
	}
	return removeIfThere(l.Folder.outdated())
}

var errOldFile = errors.New("carry over your own tables and views")

// build makes the new file from the start, with the old one's own objects or without.
func (l *Lock) build(ctx context.Context, b *build, withOld bool) (err error) {
	if err := errors.Join(removeIfThere(b.path), removeIfThere(b.path+".wal")); err != nil {
		return err
	}
	if b.engine, err = startEngine(l.Folder.temp()); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.close()) }()
	if err := b.attach(b.path, catalog, storageOptions...); err != nil {
		return err
	}
	if withOld {
		if err := l.carryOver(ctx, b); err != nil {
			return err
		}
	}
	return b.with(ctx, catalog, b.run)
}

func (l *Lock) carryOver(ctx context.Context, b *build) error {
	err := l.attachDatabase(ctx, b.engine, "old")
	if err == nil {
		err = b.with(ctx, catalog, carryOverOwnObjects)
	}
	if isDamage(err) {
		return fmt.Errorf("%w: %w", errOldFile, err)
	}
	return err
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
