package stages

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

// ImportKind is the kind that imported responses and their tweets are filed under.
const ImportKind = "import"

// isReadableNow reports whether a paid answer that was refused when it came would
// be taken today. A check's may have been refused for being doubted instead.
func isReadableNow(kind *plan.Kind, r archive.Response) bool {
	return r.Status == http.StatusOK && !kind.ScansRetweets && kind.Endpoint.Readable(r.Body)
}

// Replay sends the archived responses through today's transformers and the
// loader, and returns how many it sent.
func Replay(ctx context.Context, w *load.Warehouse) (replayed int64, err error) {
	s := Start(w, 0, 0, func(transform.Result) {}, func(error) {})
	err = w.Archive().Each(func(r archive.Response) error {
		p := replayedPage(r)
		if p == nil {
			return nil
		}
		replayed++
		return cmp.Or(context.Cause(ctx), s.Send(p))
	})
	return replayed, cmp.Or(s.Close(), err)
}

// replayedPage returns nil for a response that gives no rows.
func replayedPage(r archive.Response) *Page {
	p := &Page{Page: load.Page{Response: &r}, Shape: transform.Saved, Target: targets.Target{Text: r.Target}, replayed: true}
	if r.Kind != ImportKind {
		kind := plan.KindNamed(r.Kind)
		if kind == nil || !r.Accepted && !isReadableNow(kind, r) {
			return nil
		}
		p.Shape, p.Target = kind.Shape, kind.TargetOf(r.Target)
	}
	return p
}
