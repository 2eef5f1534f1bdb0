package extract

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"sorsa-etl/internal/interval"
)

// CanReread reports whether a search can give a range from the middle of a feed.
func (e Endpoint) CanReread() bool { return e != CommunityTweets }

// Reread searches for a feed's wanted range, whatever is covered. It returns the
// tweets, some perhaps twice, and the second down to which they are all that the API has.
func (w *Walker) Reread(ctx context.Context, f *Feed) (found []Item, downTo int64, err error) {
	// With all else taken as read, running into older tweets proves the range's end.
	f.Covered = map[Part]interval.Set{Whole: interval.Union(interval.Always).Remove(f.Wanted).Within(interval.Range{Since: beforeX, Until: interval.Always.Until})}
	f.watch = func(l listing) {
		found = append(found, slices.DeleteFunc(inOrder(l.items), func(item Item) bool {
			foreign := f.Endpoint == UserTweets && item.Account.ID != f.Target.ID
			return foreign || item.IsRetweet || item.Second < f.Wanted.Since || item.Second >= f.Wanted.Until
		})...)
	}
	switch f.Endpoint {
	case UserTweets:
		err = w.Search(ctx, f, fmt.Sprintf(map[Part]string{Whole: allTweets, Posts: WithoutReplies}[f.Needs], f.Handle))
	case ListTweets:
		err = w.Search(ctx, f, "list:"+strconv.FormatInt(f.Target.ID, 10))
	case CommunitySearch:
		s := wholeSearch(f, f.Target.Text)
		s.endpoint, s.community = f.Endpoint, f.Target.ID
		err = w.search(ctx, f, s)
	default:
		err = w.readGaps(ctx, f)
	}
	downTo = f.Wanted.Since
	for _, gap := range f.Gaps() {
		downTo = gap.Until
	}
	return found, downTo, err
}
