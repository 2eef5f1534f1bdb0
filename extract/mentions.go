package extract

import (
	"context"
	"net/url"
	"time"

	"sorsa-etl/internal/interval"
	"sorsa-etl/internal/targets"
)

const secondsInDay = 24 * 60 * 60

// mentions starts on /mentions, whose bounds are whole days. A gap that ends in
// mid-day, and a chain that must be restarted or split, need bounds to the
// second, and go on as a search for the handle.
func (w *Walker) mentions(ctx context.Context, f *Feed) error {
	if len(f.Gaps()) == 0 {
		return nil
	}
	if err := w.learnHandle(ctx, f, false); err != nil {
		return err
	}
	s := wholeSearch(f, "@"+f.Handle+" -from:"+f.Handle)
	s.opening = func(until int64) url.Values {
		inputs := Mentions.inputs(targets.Target{Text: f.Handle})
		// A day early, in case since_date leaves its own day out.
		inputs.Set("since_date", interval.Time(s.since-secondsInDay).Format(time.DateOnly))
		switch {
		case until >= f.Now:
		case until%secondsInDay == 0:
			inputs.Set("until_date", interval.Time(until).Format(time.DateOnly))
		default:
			return nil
		}
		return inputs
	}
	return w.search(ctx, f, s)
}
