package plan

import (
	"cmp"
	"time"

	"sorsa-etl/extract"
	"sorsa-etl/internal/interval"
	"sorsa-etl/load/state"
)

// emptyFor is how long an empty answer can serve as the first of the two that prove a feed empty.
const emptyFor = 3 * time.Hour

// Feed returns the work on a feed, for extract.
func (p Policy) Feed(t *Target) *extract.Feed {
	f := p.feedOver(t, p.Wanted(t))
	f.Endpoint, f.Limit, f.Floor = p.Kind.Endpoint, p.Limit, interval.Second(t.Fetch.TimelineFloor)
	f.DoubtedEnd = interval.Second(t.Fetch.DoubtedEnd)
	f.Account, f.Handle, f.Holders = t.Account, cmp.Or(t.Account.Handle, t.RecentHandle), t.Holders
	f.Wanted.Since = max(f.Wanted.Since, t.LimitedSince)
	f.NotSearchable = t.Shortfall != nil && t.Shortfall.CheckedAt.After(p.cutoff(day))
	if p.Probe {
		// Only a settled page is recorded as covered, and so shows a pace.
		f.Wanted.Until = min(f.Wanted.Until, f.Settled)
	}
	if p.NoReplies {
		f.Needs = extract.Posts
	}
	if f.Handle == "" && t.ByHandle {
		f.Handle = t.Given[1:]
	}
	if !p.PausedSince.IsZero() && p.Window(t).Until.IsZero() {
		f.Enough = p.PausedSince.Add(-p.SettleTime(t)).Unix()
	}
	if sameCount(t.Fetch.ItemCount, new(int64)) && p.Now.Sub(t.Fetch.FetchedAt) < emptyFor {
		f.EmptyUntil = t.Fetch.FetchedAt.Add(-p.SettleTime(t)).Unix()
	}
	if c := t.TweetCount; c != nil {
		f.Count = &extract.TweetCount{Tweets: c.Tweets, Since: c.Since.Unix(), At: c.CountedAt.Unix(), Exact: c.Exact}
	}
	return f
}

func (p Policy) feedOver(t *Target, wanted interval.Range) *extract.Feed {
	f := &extract.Feed{
		Target: t.Target, Wanted: wanted, Covered: map[extract.Part]interval.Set{extract.Whole: t.Covered()}, Saved: t.Position,
		Settled: p.Now.Add(-p.SettleTime(t)).Unix(), Settle: int64(p.SettleTime(t).Seconds()), Now: p.Now.Unix() + 1,
	}
	for _, half := range []extract.Part{extract.Posts, extract.Replies} {
		f.Covered[half] = t.Halves[string(half)].With(t.ReadInRun[half])
	}
	return f
}

// Again returns the work of reading a covered range of a feed again, for extract's Reread.
func (p Policy) Again(t *Target, covered interval.Range) *extract.Feed {
	f := p.feedOver(t, covered)
	f.Endpoint, f.Account, f.Handle, f.Holders = p.Kind.Endpoint, t.Account, t.Account.Handle, t.Holders
	if p.NoReplies {
		f.Needs = extract.Posts
	}
	return f
}

// LeavesOlder reports whether stored tweets fill a feed's limit above a gap.
func (p Policy) LeavesOlder(t *Target) bool {
	f := p.Feed(t)
	f.Wanted, f.Enough = interval.Range{Since: p.Wanted(t).Since, Until: t.LimitedSince}, 0
	return len(f.Gaps()) > 0
}

// List returns the work on a list, for extract.
func (p Policy) List(t *Target) extract.List {
	list := extract.List{
		Endpoint: p.Kind.Endpoint, Target: t.Target, From: p.Resume(t), Limit: p.Limit,
		PerPage: p.Kind.PerPage, FreshCount: p.Kind.ProfileCount != nil,
	}
	if list.From.Cursor == "" {
		list.From.ItemCount = t.Count
		if list.FreshCount {
			list.From.ItemCount = p.Kind.CountIn(t.Account)
		}
	}
	if found := t.Fetch.Found; p.Kind.Search != nil && found != nil && *found > 0 {
		list.FetchedAt, list.FoundEarlier = t.Fetch.FetchedAt, *found
		if p.Kind.NewestFirst && t.Shortfall == nil {
			list.KnownUntil = t.Fetch.FetchedAt.Add(-DefaultSettle)
		}
	}
	return list
}

// Rest returns the search for what a tweet's list lacked when it was walked at a time.
func (p Policy) Rest(t *Target, tweet state.Tweet, walkedAt time.Time) *extract.Feed {
	f := p.feedOver(t, interval.Range{Since: max(1, tweet.CreatedAt.Unix()), Until: p.Now.Unix() + 1})
	if walkedAt.Before(p.Now) {
		f.Enough = walkedAt.Add(-p.SettleTime(t)).Unix()
	}
	return f
}
