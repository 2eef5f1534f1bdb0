// Package repair checks a warehouse against its promises, and mends it with no
// request: from its tables, from its Parquet, or from its archived responses.
package repair

import (
	"context"
	"errors"
	"fmt"

	"sorsa-etl/load"
	"sorsa-etl/load/merge"
	"sorsa-etl/load/publish"
)

// Repair forgets the state that cannot be true, writes again every file that
// differs from its table, and publishes.
func Repair(ctx context.Context, options load.Options) error {
	if err := options.Folder.MustExist(); err != nil {
		return err
	}
	w, err := load.Open(ctx, options)
	if err == nil {
		err = errors.Join(repair(ctx, w), w.Close())
	}
	return causeOf(ctx, err)
}

func repair(ctx context.Context, w *load.Warehouse) error {
	v := &verification{ctx: ctx, dir: w.Folder.Parquet()}
	if err := w.With(ctx, v.checkParquet); err != nil {
		return err
	}
	err := w.Write(func(tx *merge.Tx) error {
		for _, part := range v.differing {
			tx.Mark(part)
		}
		for _, c := range stateChecks {
			if _, err := tx.Change(c.table, fmt.Sprintf("DELETE FROM %[1]s WHERE rowid IN (SELECT rowid FROM %[1]s state %[2]s)", c.table.Name, c.where)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return w.Publish()
}

// Rebuild makes the DuckDB file again from parquet/. If replay is given, it loads
// the archived responses into an empty warehouse, whose rows are then merged
// into the published ones. It leaves the destinations to the next run.
func Rebuild(ctx context.Context, options load.Options, replay func(*load.Warehouse) error) error {
	if err := options.Folder.MustExist(); err != nil {
		return err
	}
	o, err := load.NewOpener(ctx, options)
	if err == nil {
		err = errors.Join(rebuild(ctx, o, replay), o.Close())
	}
	return causeOf(ctx, err)
}

func rebuild(ctx context.Context, o *load.Opener, replay func(*load.Warehouse) error) error {
	if err := o.PublishFile(ctx); err != nil {
		return err
	}
	if dir := o.Folder.Parquet(); !dir.Has(publish.ManifestName) {
		return fmt.Errorf("there is no %s to rebuild from: %w", dir.Path(publish.ManifestName), load.ErrNoWarehouse)
	}
	amends, err := replayAside(ctx, o, replay)
	if err != nil {
		return err
	}
	w, err := o.Rebuild(ctx, amends...)
	if err != nil {
		return err
	}
	return errors.Join(w.Publish(), w.Close())
}

// causeOf replaces the error of an interrupted statement with why it was.
func causeOf(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
