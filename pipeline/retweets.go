package pipeline

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"sorsa-etl/load/state"
	"sorsa-etl/pipeline/plan"
	"sorsa-etl/schemas"
)

// retweetChecks asks whether accounts retweeted a tweet. The API looks through the
// retweets anew for each account, so for many, one walk of the retweeters is cheaper.
type retweetChecks struct {
	lists
	// count bounds each check.
	count *int64
	// retweeters is sorted, and answers the checks if shared is set.
	retweeters []int64
	shared     bool
}

// prepare learns the tweet's count of retweets, and walks its retweeters if that pays.
func (r *retweetChecks) prepare() error {
	subject := strconv.FormatInt(r.second.Subject, 10)
	tweet, err := state.ReadTweet(r.ctx, r.store, r.second.Subject)
	// An old count would cut a check short, but a new one must not take the run's last request.
	if err == nil && (tweet.ID == 0 || r.share.Left() > 1) {
		_, err = lookups{r.source}.lookUpSubject(plan.Tweets, plan.Tweets.Endpoint, subject)
		if err := cmp.Or(err, r.run.stages.Flush()); err != nil {
			return err
		}
		tweet, err = state.ReadTweet(r.ctx, r.store, r.second.Subject)
	}
	r.count = tweet.RetweetCount
	if err != nil || r.count == nil || !plan.WalkIsCheaper(*r.count, r.outcomes[plan.Due]) {
		return err
	}
	return r.walkRetweeters(subject)
}

// walkRetweeters runs a source of its own on this one's budget. If its list is
// short, the accounts are checked one by one after all.
func (r *retweetChecks) walkRetweeters(tweet string) (err error) {
	walk := newSource(r.run, r.RetweetersSource(tweet))
	defer walk.stop(nil)
	walk.share, walk.workers = r.share, r.workers
	walk.list, err = walk.input().Read(r.ctx)
	if err != nil {
		return err
	}
	defer func() { _ = walk.list.Close() }()
	err = lists{walk}.fetch()
	r.workers.Wait()
	if err := cmp.Or(err, context.Cause(walk.ctx), r.run.stages.Flush()); err != nil {
		return err
	}
	if done := walk.tally.snapshot(); done.Fetched+done.Fresh+done.Quiet == 1 {
		r.retweeters, err = state.Retweeters(r.ctx, r.store, state.Key{Kind: plan.Retweeters.Name, Target: tweet})
		slices.Sort(r.retweeters)
		r.shared = true
	}
	return err
}

func (r *retweetChecks) retweeted(t *plan.Target) bool {
	_, found := slices.BinarySearch(r.retweeters, t.ID)
	return found
}

// needsLookup asks for a profile where the list lacks the account, which may be
// missing or protected.
func (r *retweetChecks) needsLookup(t *plan.Target) bool {
	return r.shared && t.Account.ID == 0 && !r.retweeted(t)
}

func (r *retweetChecks) walk(w *walk) (plan.Outcome, error) {
	if !r.shared {
		w.target.Count = r.count
		return r.lists.walk(w)
	}
	return plan.Fetched, r.run.stages.Change(retweetCheck(r.Kind, w.target, r.retweeted(w.target)),
		state.Put(state.Fetch{Key: w.key, FetchedAt: time.Now()}), state.Remove(state.Cursor{Key: w.key}), state.Remove(state.Unavailable{Key: w.key}))
}

// retweetCheck is the row of an answer that no one response gave.
func retweetCheck(kind *plan.Kind, t *plan.Target, retweeted bool) schemas.Change {
	row := struct {
		Kind                  string
		UserID, SubjectID     int64
		ObservedAt            time.Time
		Result, UserProtected *bool
	}{Kind: kind.Name, UserID: t.ID, SubjectID: t.Subject, ObservedAt: time.Now()}
	if t.Account.ID != 0 {
		row.UserProtected = &t.Account.Protected
	}
	if retweeted || !t.Account.Protected {
		row.Result = &retweeted
	}
	return schemas.Put(schemas.Checks, row)
}
