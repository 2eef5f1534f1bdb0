package extract

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"sorsa-etl/internal/handles"
	"sorsa-etl/internal/interval"
	"sorsa-etl/internal/targets"
)

const secondsInDay = 24 * 60 * 60

// mentions reads each period of time by the handles that meant the account then.
func (w *Walker) mentions(ctx context.Context, f *Feed) error {
	if len(f.Gaps()) == 0 {
		return nil
	}
	if err := w.learnHandle(ctx, f, false); err != nil {
		return err
	}
	periods, err := w.learnPeriods(ctx, f)
	for i := 0; i < len(periods) && err == nil && !f.full(); i++ {
		if len(f.gaps(Whole, periods[i].Range)) > 0 {
			err = w.search(ctx, f, mentionsIn(f, periods[i]))
		}
	}
	return err
}

// learnPeriods asks who holds the account's earlier handles now, if the time of a
// rename is still to be read: the new holder's mentions are not this account's.
func (w *Walker) learnPeriods(ctx context.Context, f *Feed) ([]handles.Period, error) {
	present := strings.ToLower(f.Handle)
	holders := append(slices.Clone(f.Holders), handles.Holder{Handle: present, ID: f.Target.ID, At: f.Now})
	ranges := handles.Ranges(f.Target.ID, present, holders)
	var givenUp []string
	for handle, held := range ranges {
		if last := len(held) - 1; handle != present && last >= 0 && !f.covers(Whole, held[last].Until-1) && len(f.gaps(Whole, held[last])) > 0 {
			givenUp = append(givenUp, "@"+handle)
		}
	}
	if givenUp == nil {
		return handles.Periods(ranges), nil
	}
	slices.Sort(givenUp)
	found, err := w.Lookup(ctx, InfoByHandles, givenUp[:min(len(givenUp), BatchSize)])
	for handle, item := range found {
		holders = append(holders, handles.Holder{Handle: handle[1:], ID: item.ID, At: f.Now})
	}
	return handles.Periods(handles.Ranges(f.Target.ID, present, holders)), err
}

// mentionsIn starts on /mentions if the account has only ever had one handle. Its
// bounds are whole days. A gap that ends in mid-day, and a chain that must be
// restarted or split, need bounds to the second, and go on as a search for the handle.
func mentionsIn(f *Feed, in handles.Period) *search {
	if in.Range != interval.Always || len(in.Handles) > 1 {
		s := wholeSearch(f, "(@"+strings.Join(in.Handles, " OR @")+") -from:"+f.Handle)
		s.since, s.spans = max(s.since, in.Since), []Coverage{{Range: in.Range}}
		return s
	}
	s := wholeSearch(f, "@"+f.Handle+" -from:"+f.Handle)
	s.opening = func(until int64) url.Values {
		inputs := Mentions.Inputs(targets.Target{Text: f.Handle})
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
	return s
}
