package pipeline

import (
	"bytes"
	"cmp"
	"context"

	"sorsa-etl/load"
	"sorsa-etl/load/archive"
	"sorsa-etl/load/repair"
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
	options, err := loadOptions(job, env)
	if err == nil {
		err = repair.Rebuild(ctx, options, loadResponses)
	}
	return replayed, err
}

// Repair writes again the Parquet files that differ from the tables.
func Repair(ctx context.Context, job Job, env Environment) error {
	options, err := loadOptions(job, env)
	if err != nil {
		return err
	}
	return repair.Repair(ctx, options)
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
