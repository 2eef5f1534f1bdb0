package doctor

import (
	"net/url"
	"slices"
	"time"

	"sorsa-etl/extract"
	"sorsa-etl/internal/interval"
	"sorsa-etl/internal/targets"
	"sorsa-etl/pipeline/plan"
)

// No account has this handle or this id.
const (
	missingHandle = "zq9x_no_one_7kj"
	missingID     = 9_000_000_000_000_000_001
)

func (e *exam) missingTargets() Check {
	if account, why := e.profile(); account == nil {
		return why
	}
	batch := e.ask(extract.InfoByHandles, url.Values{extract.InfoByHandles.Input: {missingHandle, e.Account}})
	switch {
	case isRefusal(batch.err):
		return broken("a batch with one missing account got %s", batch.err)
	case batch.err != nil:
		return batch.unanswered()
	case len(batch.users) != 1:
		return broken("a batch of one real and one missing account gave %d", len(batch.users))
	}
	alone := e.ask(extract.UserTweets, extract.UserTweets.Inputs(targets.Target{ID: missingID}))
	switch _, unavailable := extract.Unavailable(alone.err); {
	case unavailable:
		return held("a batch left the missing account out, and its timeline got %s", alone.err)
	case isRefusal(alone.err):
		return broken("a missing account's timeline got %s", alone.err)
	case alone.err != nil:
		return alone.unanswered()
	default:
		return broken("a missing account's timeline gave a page of %d tweets, and no error", len(alone.tweets))
	}
}

func (e *exam) timelineOrder() Check {
	p := e.timeline()
	if p.err != nil {
		return p.unanswered()
	}
	inThread := func(t tweet) bool {
		return t.isReply() || slices.ContainsFunc(p.tweets, func(other tweet) bool { return other.id("in_reply_to_tweet_id") == t.ID })
	}
	// The first may be pinned.
	plain := where(p.tweets[min(1, len(p.tweets)):], func(t tweet) bool { return t.isBy(e.Account) && !inThread(t) })
	switch wrong := outOfOrder(plain); {
	case wrong > 2:
		return broken("%d of %d tweets on the timeline of @%s were followed by a newer one", wrong, len(plain), e.Account)
	case len(plain) < enough || wrong > 1:
		return untested("the timeline of @%s had %d tweets outside threads; name a busier --account", e.Account, len(plain))
	default:
		return held("%d tweets on the timeline of @%s ran newest first", len(plain), e.Account)
	}
}

// mentionsBetween asks /mentions. A zero day is no bound.
func (e *exam) mentionsBetween(since, until time.Time) page {
	inputs := extract.Mentions.Inputs(targets.Target{Text: e.Account})
	for name, day := range map[string]time.Time{"since_date": since, "until_date": until} {
		if !day.IsZero() {
			inputs.Set(name, day.Format(time.DateOnly))
		}
	}
	return e.full(extract.Mentions, inputs)
}

func (e *exam) tooFewMentions() Check {
	return untested("@%s has too few mentions to compare; name a busier --account", e.Account)
}

// mentions compares the two where both pages reach.
func (e *exam) mentions() Check {
	if account, why := e.profile(); account == nil {
		return why
	}
	direct, searched := e.mentionsBetween(time.Time{}, time.Time{}), e.newestOf("@"+e.Account+" -from:"+e.Account)
	for _, p := range []page{direct, searched} {
		if p.err != nil {
			return p.unanswered()
		}
	}
	a, b := direct.trusted(), searched.trusted()
	switch {
	case len(direct.tweets) >= enough && len(searched.tweets) == 0 && e.results["from"] != Broken:
		return broken("/mentions gave %d tweets, and the search none", len(direct.tweets))
	case len(searched.tweets) >= enough && len(direct.tweets) == 0:
		return broken("the search gave %d tweets, and /mentions none", len(searched.tweets))
	case len(a) == 0 || len(b) == 0:
		return e.tooFewMentions()
	}
	inBoth := func(t tweet) bool {
		// The later request can have newer tweets.
		existed := t.second < min(a[0].second, b[0].second) || e.age(t) > plan.DefaultSettle
		return existed && t.second > max(a[len(a)-1].second, b[len(b)-1].second)
	}
	a, b = where(a, inBoth), where(b, inBoth)
	shared := len(where(a, searched.has))
	switch differing := len(a) + len(b) - 2*shared; {
	case differing > max(strays, shared/4):
		return broken("over the same time they shared %d tweets, and %d were in only one", shared, differing)
	case shared < enough:
		return e.tooFewMentions()
	default:
		return held("over the same time they shared %d of %d tweets", shared, shared+differing)
	}
}

// mentionsBounds asks for the day of a known mention, as a run would, and for what lies before that day.
func (e *exam) mentionsBounds() Check {
	const day = 24 * time.Hour
	newest := e.mentionsBetween(time.Time{}, time.Time{})
	known := newest.trusted()
	switch {
	case newest.err != nil:
		return newest.unanswered()
	case len(known) < 2:
		return e.tooFewMentions()
	}
	start := interval.Time(known[len(known)/2].second).Truncate(day)
	ofDay := func(t tweet) bool { return interval.Time(t.second).Truncate(day).Equal(start) }
	within, before := e.mentionsBetween(start.Add(-day), start.Add(day)), e.mentionsBetween(time.Time{}, start)
	// Newer mentions may have pushed the known one off the page.
	last := where(known, ofDay)[0]
	reaches := slices.ContainsFunc(within.tweets, func(t tweet) bool { return ofDay(t) && t.second >= last.second })
	switch date := start.Format(time.DateOnly); {
	case within.err != nil:
		return within.unanswered()
	case before.err != nil:
		return before.unanswered()
	case !reaches:
		return broken("bounds around %s left out the mention of %s", date, clock(last.second))
	case before.has(known[len(known)/2]) || len(where(before.tweets, func(t tweet) bool { return t.second >= start.Unix() })) > strays:
		return broken("until_date %s gave mentions of that day or later", date)
	default:
		return held("bounds around %s gave that day's last mention, and until_date left the day out", date)
	}
}

func (e *exam) pageSizes() Check {
	if check, unmet := e.needs("cursors"); unmet {
		return check
	}
	// Any one page can come short, so the longest counts.
	var tweets, followed int
	for _, p := range e.pages {
		tweets = max(tweets, len(p.tweets))
		if p.cursor != "" && len(p.tweets) >= enough {
			followed++
		}
	}
	switch {
	case !about(tweets, extract.TweetsPerPage) && followed >= 4:
		return broken("the longest of %d pages had %d tweets", followed, tweets)
	case !about(tweets, extract.TweetsPerPage):
		return e.tooFew(tweets)
	}
	account, why := e.profile()
	if account == nil {
		return why
	}
	if account.id("followers_count") < 4*extract.UsersPerPage {
		return untested("a page had %d tweets, but @%s has too few followers to fill pages; name another --account", tweets, e.Account)
	}
	inputs := extract.Followers.Inputs(targets.Target{ID: account.id("id")})
	p, users, pages := e.first(extract.Followers, inputs), 0, 1
	for ; p.err == nil && !about(len(p.users), extract.UsersPerPage) && pages < 3; pages++ {
		users = max(users, len(p.users))
		p = e.ask(extract.Followers, withCursor(inputs, p.cursor))
	}
	switch users = max(users, len(p.users)); {
	case p.err != nil:
		return p.unanswered()
	case about(len(p.users), extract.UsersPerPage):
		return held("full pages had %d tweets and %d accounts", tweets, users)
	default:
		return broken("the longest of %d pages of followers had %d accounts", pages, users)
	}
}

// about allows for junk items, a pinned tweet and adverts.
func about(size, full int) bool { return 5*max(size-full, full-size) <= full }
