package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"sorsa-etl/extract"
	"sorsa-etl/internal/interval"
	"sorsa-etl/pipeline/plan"
)

// operator judges a search that should find only tweets that match. known is how many are known to exist.
func (e *exam) operator(text string, known int, matches func(tweet) bool) Check {
	p := e.newestOf(text)
	found := len(where(p.tweets, matches))
	switch others := len(p.tweets) - found; {
	case isRefusal(p.err):
		return broken("%s got %s", text, p.err)
	case p.err != nil:
		return p.unanswered()
	case others > strays:
		return broken("%d of the %d tweets that %s found do not match it", others, len(p.tweets), text)
	case found > 0:
		return held("%s found %d matching tweets", text, found)
	case known >= strays:
		return broken("%s found nothing, though %d or more such tweets exist", text, known)
	default:
		return untested("%s found nothing, and too few such tweets are known to exist", text)
	}
}

// ownPosts returns the account's tweets on its timeline that a search should find, newest first.
func (e *exam) ownPosts() []tweet {
	own := where(e.timeline().tweets, func(t tweet) bool { return t.isBy(e.Account) && !t.isRetweet() })
	return slices.SortedFunc(slices.Values(own), func(a, b tweet) int { return cmp.Compare(b.second, a.second) })
}

func (e *exam) from() Check {
	if account, why := e.profile(); account == nil {
		return why
	}
	check := e.operator("from:"+e.Account, len(e.ownPosts()), func(t tweet) bool { return t.isBy(e.Account) })
	if check.Result == Broken {
		check.Detail += "; if search only hides this account, another --account will hold"
	}
	return check
}

func (e *exam) replies() Check {
	if check, unmet := e.needs("from"); unmet {
		return check
	}
	all := e.newestOf("from:" + e.Account).tweets
	check := e.operator(fmt.Sprintf(extract.OnlyReplies, e.Account), len(where(all, tweet.isReply)), tweet.isReply)
	if check.Result != Held {
		return check
	}
	// Of the replies that it has just found, the opposite query should have only those in the account's threads.
	text := fmt.Sprintf(extract.WithoutReplies, e.Account)
	replies, rest := e.newestOf(fmt.Sprintf(extract.OnlyReplies, e.Account)), e.newestOf(text)
	trusted := rest.trusted()
	if len(trusted) == 0 {
		return untested("%s, but %s found too few to compare", check.Detail, text)
	}
	inThread := func(t tweet) bool { return t.isBy(t.text("in_reply_to_username")) }
	recent := where(replies.tweets, func(t tweet) bool { return t.isBy(e.Account) && t.second > trusted[len(trusted)-1].second })
	wrong := len(where(recent, func(t tweet) bool { return inThread(t) != rest.has(t) }))
	switch threads := len(where(recent, inThread)); {
	case wrong > 1:
		return broken("%s took or left out %d of %d replies wrongly", text, wrong, len(recent))
	case threads == 0 || wrong > 0:
		return untested("%s, but @%s has too few recent threads to test to: on", check.Detail, e.Account)
	default:
		return held("%s, and to: kept the %d in its own threads", check.Detail, threads)
	}
}

// mostOf returns the tweet, of all that were seen and that keep accepts, with the highest count in a field.
func (e *exam) mostOf(field string, keep func(tweet) bool) (best tweet, count int) {
	for _, t := range where(e.tweets, keep) {
		if n := int(t.id(field)); n > count && !t.isRetweet() {
			best, count = t, n
		}
	}
	return best, count
}

func (e *exam) conversation() Check {
	root, replies := e.mostOf("reply_count", func(t tweet) bool { return !t.isReply() && e.settled(t) })
	if replies == 0 {
		return untested("no tweet that was seen had replies; name a busier --account")
	}
	// The tweet itself is in its conversation, and proves nothing.
	return e.operator(fmt.Sprint("conversation_id:", root.ID), replies, func(t tweet) bool { return t.id("conversation_id_str") == root.ID && t.ID != root.ID })
}

func (e *exam) quotes() Check {
	original, quotes := e.mostOf("quote_count", e.settled)
	if quotes == 0 {
		return untested("no tweet that was seen had quotes; name a busier --account")
	}
	return e.operator(fmt.Sprint("quoted_tweet_id:", original.ID), quotes, func(t tweet) bool { return t.child("quoted_status").id("id") == original.ID })
}

// age is by the server's clock.
func (e *exam) age(t tweet) time.Duration {
	return time.Since(interval.Time(t.second)) - median(e.ahead)
}

// settled reports whether the search should have a tweet, and the first reactions to it.
func (e *exam) settled(t tweet) bool {
	found := e.newest().tweets
	return e.age(t) > plan.DefaultSettle && (e.results["indexing"] != Broken || len(found) > 0 && t.second < found[0].second)
}

func (e *exam) indexing() Check {
	if young := where(e.newest().tweets, func(t tweet) bool { return e.age(t) < plan.DefaultSettle }); len(young) > 0 {
		return held("a search found a tweet that was %s old", max(0, e.age(young[0])).Round(time.Second))
	}
	if e.results["from"] == Held && e.results["search-order"] == Held {
		found := e.newestOf("from:" + e.Account)
		absent := where(e.ownPosts(), func(t tweet) bool {
			return e.age(t) > plan.DefaultSettle && !slices.ContainsFunc(found.tweets, func(f tweet) bool { return f.second >= t.second })
		})
		if len(absent) > 1 {
			return broken("a search lacked the %d newest posts of @%s, the oldest after %s", len(absent), e.Account, e.age(absent[len(absent)-1]).Round(time.Minute))
		}
	}
	return untested("no tweet that was seen was under 10 minutes old; name a busier --query")
}
