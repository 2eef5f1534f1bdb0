package pipeline

import (
	"cmp"
	"context"
	"net/http"

	"sorsa-etl/internal/targets"
	"sorsa-etl/load"
	"sorsa-etl/load/archive"
	"sorsa-etl/pipeline/plan"
	"sorsa-etl/transform"
)

// isReadableNow reports whether a paid answer that was refused when it came would
// be taken today. A check's may have been refused for being doubted instead.
func isReadableNow(kind *plan.Kind, r archive.Response) bool {
	return r.Status == http.StatusOK && !kind.ScansRetweets && kind.Endpoint.Readable(r.Body)
}

// Replay sends the archived responses through today's transformers and the
// loader, and returns how many it sent.
func Replay(ctx context.Context, w *load.Warehouse) (replayed int64, err error) {
	s := startStages(w, 0, 0, &notes{}, func(error) {})
	err = w.Archive().Each(func(r archive.Response) error {
		p := &page{Page: load.Page{Response: &r}, shape: transform.Saved, target: targets.Target{Text: r.Target}, replayed: true}
		if r.Kind != importKind {
			kind := plan.KindNamed(r.Kind)
			if kind == nil || !r.Accepted && !isReadableNow(kind, r) {
				return nil
			}
			p.shape, p.target = kind.Shape, kind.TargetOf(r.Target)
		}
		replayed++
		return cmp.Or(context.Cause(ctx), s.send(p))
	})
	return replayed, cmp.Or(s.close(), err)
}
