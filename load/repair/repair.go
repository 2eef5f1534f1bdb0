// Package repair checks a warehouse against its promises, and mends it with no
// request: from its tables, from its Parquet, or from its archived responses.
package repair

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"sorsa-etl/load"
	"sorsa-etl/load/duck"
	"sorsa-etl/load/merge"
	"sorsa-etl/load/publish"
	"sorsa-etl/schemas"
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
	if err := w.Read(ctx, v.checkParquet); err != nil {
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

// replayAside runs replay, if there is one, on an empty warehouse. It returns the
// function that merges the result into the real one.
func replayAside(ctx context.Context, o *load.Opener, replay func(*load.Warehouse) error) (amends []func(*merge.Tx) error, err error) {
	if replay == nil {
		return nil, nil
	}
	w, path, err := o.OpenScratch(ctx)
	if err != nil {
		return nil, err
	}
	// A killed run's responses are replayed too.
	err = w.Archive().Roll()
	if err == nil {
		err = replay(w)
	}
	amend := func(tx *merge.Tx) error { return mergeReplayed(tx, path, o.Folder.Parquet()) }
	// The rebuild that follows takes its memory from DuckDB, and none from the heap.
	defer debug.FreeOSMemory()
	return append(amends, amend), errors.Join(err, w.Close())
}

// mergeReplayed corrects and adds to the stored rows. None is dropped, since its
// response may be absent.
func mergeReplayed(tx *merge.Tx, path string, dir publish.Dir) error {
	if err := tx.Exec("ATTACH IF NOT EXISTS " + schemas.Literal(path) + " AS replayed (READ_ONLY); CREATE TEMP VIEW " + publish.View(schemas.Responses, dir)); err != nil {
		return err
	}
	for _, table := range append(slices.Clip(schemas.Data), schemas.Rejects) {
		if err := merge.Restore(tx, table, differing(table)); err != nil {
			return fmt.Errorf("replay %s: %w", table.Name, err)
		}
		// The files are written again too, by today's writer.
		err := duck.Each(tx.Session, "SELECT DISTINCT _part FROM "+table.Name, func(number int64) { tx.Mark(merge.Part{Table: table, Number: number}) })
		if err != nil {
			return err
		}
	}
	return nil
}

// differing selects the replayed rows that are worth merging: most are stored
// exactly as they are.
func differing(table *schemas.Table) string {
	rows := fmt.Sprintf("FROM replayed.%[1]s ANTI JOIN (SELECT hash(%[2]s) AS _digest FROM %[1]s) ON _digest = hash(%[2]s)",
		table.Name, schemas.Identifiers(schemas.Names(table.Columns)))
	switch table.Merge {
	case schemas.Changes:
		// A history is merged whole, and only if no response of it is absent. Any
		// other has entries that were no change, or that lack what was known.
		return fmt.Sprintf("FROM replayed.%[1]s WHERE %[2]s IN (SELECT %[2]s %[3]s) AND %[2]s NOT IN (%[4]s)",
			table.Name, table.Columns[0].Name, rows, partlyReplayed(table))
	case schemas.Entity:
		// NULL erases nothing, but "" does. A tracked text is truly blank if every
		// response that ever changed one was replayed.
		columns := schemas.Names(table.Columns)
		for _, c := range table.History.Columns {
			if c.Clearable {
				columns[table.Index(c.Name)] = fmt.Sprintf("coalesce(%[1]s, if(id IN (%[2]s), NULL, '')) AS %[1]s", c.Name, partlyReplayed(table.History))
			}
		}
		return "SELECT " + strings.Join(columns, ", ") + " " + rows
	default:
		return rows
	}
}

// partlyReplayed selects the ids that have an entry with no archived response.
func partlyReplayed(history *schemas.Table) string {
	return "SELECT " + history.Columns[0].Name + " FROM " + history.Name + " ANTI JOIN responses USING (observed_at)"
}
