package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"errors"

	"sorsa-etl/load"
	"sorsa-etl/load/archive"
	"sorsa-etl/transform"
)

// Rebuild makes a warehouse's DuckDB file again from its Parquet, with no
// request. With replay, the stored responses also go through today's
// transformers; it returns how many did.
func Rebuild(ctx context.Context, job Job, env Environment, replay bool) (replayed int64, err error) {
	var loadResponses func(*load.Warehouse) error
	if replay {
		loadResponses = func(w *load.Warehouse) (err error) {
			replayed, err = replayArchive(ctx, w)
			return err
		}
	}
	err = withExisting(ctx, job, env, func(lock *load.Lock) error {
		return lock.Rebuild(ctx, load.Options{Log: env.Log, ViewsRoot: job.ViewsRoot}, loadResponses)
	})
	return replayed, err
}

// Repair writes again the Parquet files that differ from the tables.
func Repair(ctx context.Context, job Job, env Environment) error {
	return withExisting(ctx, job, env, func(lock *load.Lock) error {
		w, err := lock.Open(ctx, load.Options{Log: env.Log, ViewsRoot: job.ViewsRoot})
		if err != nil {
			return err
		}
		return errors.Join(w.Repair(ctx), w.Close())
	})
}

func withExisting(ctx context.Context, job Job, env Environment, work func(*load.Lock) error) error {
	folder, err := load.FolderAt(job.Warehouse)
	if err = cmp.Or(err, folder.MustExist()); err != nil {
		return err
	}
	lock, err := acquire(ctx, job, env)
	if err != nil {
		return err
	}
	err = errors.Join(work(lock), lock.Release())
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func replayArchive(ctx context.Context, w *load.Warehouse) (replayed int64, err error) {
	c := startConveyor(w, 0, func(*archive.Response) {}, func(error) {})
	err = w.Archive().Each(func(r archive.Response) error {
		shape := transform.Shape(transform.Saved)
		if r.Kind != importKind {
			kind := KindNamed(r.Kind)
			if kind == nil || !r.Accepted {
				return nil
			}
			shape = kind.Shape
		}
		replayed++
		r.Body = bytes.Clone(r.Body)
		p := &parcel{page: load.Page{Response: &r}, shape: shape, archived: true, inspect: func(transform.Result) error { return nil }}
		return cmp.Or(context.Cause(ctx), c.send(p))
	})
	return replayed, cmp.Or(c.close(), err)
}
