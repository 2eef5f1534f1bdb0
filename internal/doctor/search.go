package doctor

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"sorsa-etl/extract"
	"sorsa-etl/extract/client"
	"sorsa-etl/internal/interval"
)

// enough is the fewest tweets from which anything is concluded about a page.
const enough = 8

func (e *exam) tooFew(n int) Check {
	return untested("the query %q gave %d tweets that can be compared; name a busier one with --query", e.Query, n)
}

func (e *exam) searchOrder() Check {
	p := e.newest()
	switch wrong := outOfOrder(p.tweets); {
	case p.err != nil:
		return p.unanswered()
	case wrong > strays:
		return broken("%d of the %d newest tweets were followed by a newer one", wrong, len(p.tweets))
	case len(p.tweets) < enough:
		return e.tooFew(len(p.tweets))
	default:
		return held("%d tweets ran newest first", len(p.tweets))
	}
}

func (e *exam) secondPage() page {
	return e.first(extract.SearchTweets, withCursor(searchInputs(e.Query, ever), e.newest().cursor))
}

func (e *exam) cursors() Check {
	first := e.newest()
	if first.err == nil && first.cursor == "" {
		// One missing cursor may be a false end.
		clear(e.pages)
		first = e.newest()
	}
	switch {
	case first.err != nil:
		return first.unanswered()
	case first.cursor == "":
		return e.withoutCursor(first)
	}
	second := e.secondPage()
	switch repeated := len(where(second.tweets, first.has)); {
	case isRefusal(second.err):
		return broken("the first page's cursor was refused: %s", second.err)
	case second.err != nil:
		return second.unanswered()
	case len(second.tweets) == 0:
		return e.tooFew(len(first.tweets))
	case 2*repeated > len(second.tweets):
		return broken("the cursor gave %d of the first page's tweets again", repeated)
	default:
		return held("the cursor led on to %d other tweets", len(second.tweets)-repeated)
	}
}

// withoutCursor asks whether there was more below a page that twice had no cursor.
func (e *exam) withoutCursor(first page) Check {
	// A second place, in case the first is an advert's or gives a short page.
	for _, t := range slices.Backward(first.tweets[max(0, len(first.tweets)-2):]) {
		below := e.search(e.Query, interval.Range{Since: ever.Since, Until: t.second})
		switch more := where(below.tweets, func(t tweet) bool { return !first.has(t) }); {
		case below.cursor != "":
			return untested("a page twice had no cursor, though a later one did")
		case len(more) > strays:
			return broken("a page twice had no next_cursor, though older tweets exist; its other fields: [%s]", strings.Join(first.fields, ", "))
		}
	}
	return e.tooFew(len(first.tweets))
}

func isRefusal(err error) bool {
	_, is := errors.AsType[*client.StatusError](err)
	return is
}

// step is two tweets that follow each other in the query, in different seconds.
type step struct{ newer, older tweet }

// steps returns those of the newest pages. None is on a whole minute, where a bound that is rounded would pass.
func (e *exam) steps() (steps []step) {
	trusted := e.newest().trusted()
	for i := 1; i < len(trusted); i++ {
		if s := (step{trusted[i-1], trusted[i]}); s.newer.second > s.older.second && s.newer.second%60 != 0 {
			steps = append(steps, s)
		}
	}
	return steps
}

// atTwoSteps believes that a test is broken only if it is at two places, since a tweet can be deleted or dropped.
func (e *exam) atTwoSteps(test func(step) Check) Check {
	if p := e.newest(); p.err != nil {
		return p.unanswered()
	}
	steps := e.steps()
	if len(steps) < 2 {
		return untested("the newest tweets of %q were too few, out of order, or all of one second; name another query with --query", e.Query)
	}
	check := test(steps[len(steps)-1])
	if check.Result == Held {
		return check
	}
	if other := test(steps[len(steps)/2-1]); other.Result != Broken || check.Result == Broken {
		return other
	}
	return untested("two tries did not agree")
}

func (e *exam) since() Check {
	return e.atTwoSteps(func(s step) Check {
		at := s.newer.second
		// Two seconds, so that it does not depend on whether until: includes its own.
		p := e.search(e.Query, interval.Range{Since: at, Until: at + 2})
		later := e.search(e.Query, interval.Range{Since: s.older.second + 1, Until: at + 2})
		switch {
		case p.err != nil:
			return p.unanswered()
		case later.err != nil:
			return later.unanswered()
		case later.has(s.older):
			return broken("since:%s gave a tweet of the second before", clock(s.older.second+1))
		case p.hasSecond(at):
			return held("since:%s gave the tweet of that second, and no bound gave one from before it", clock(at))
		case len(p.tweets) >= enough || !e.search(e.Query, interval.Range{Since: at - 3600, Until: at + 2}).hasSecond(at):
			return untested("a tweet that was seen before did not come again")
		default:
			return broken("since:%s left out a tweet of that second", clock(at))
		}
	})
}

func (e *exam) until() Check {
	const day = 24 * 60 * 60
	return e.atTwoSteps(func(s step) Check {
		at, since := s.newer.second, s.older.second-2*day
		p := e.search(e.Query, interval.Range{Since: since, Until: at})
		later := e.search(e.Query, interval.Range{Since: since, Until: at + 1})
		switch {
		case p.err != nil:
			return p.unanswered()
		case later.err != nil:
			return later.unanswered()
		case p.has(s.newer) || len(where(p.tweets, func(t tweet) bool { return t.second >= at })) > strays:
			return broken("until:%s gave tweets of that second or later", clock(at))
		case !later.hasSecond(at):
			return broken("until:%s left out a tweet of the second before", clock(at+1))
		default:
			return held("until:%s left out the tweet of that second, and a second later gave it", clock(at))
		}
	})
}

// ends walks a range of a few tweets.
func (e *exam) ends() Check {
	if check, unmet := e.needs("cursors"); unmet {
		return check
	}
	steps := e.steps()
	if len(steps) == 0 {
		return e.tooFew(0)
	}
	const mostFull = 3
	last := steps[len(steps)-1].newer
	inputs := searchInputs(e.Query, interval.Range{Since: last.second - 1, Until: last.second + 2})
	p, empty := e.first(extract.SearchTweets, inputs), 0
	for pages := 1; pages-empty <= mostFull; pages++ {
		switch {
		case isRefusal(p.err) && pages > 1:
			return broken("what was given as a cursor was then refused, so it may mark the end: %s", p.err)
		case p.err != nil:
			return p.unanswered()
		case p.cursor == "":
			return held("a short search ended with a known mark on page %d", pages)
		case empty > mostEmpty:
			return broken("%d empty pages came with cursors such as %.20q, and no end", empty, p.cursor)
		}
		p = e.ask(extract.SearchTweets, withCursor(inputs, p.cursor))
		if len(p.tweets) == 0 {
			empty++
		}
	}
	return untested("a search of three seconds had more than %d pages", mostFull)
}

// oldCursors sends an invented cursor, since none can be made to expire.
func (e *exam) oldCursors() Check {
	if check, unmet := e.needs("cursors"); unmet {
		return check
	}
	p := e.ask(extract.SearchTweets, withCursor(searchInputs(e.Query, ever), "no-longer-valid"))
	refusal, refused := errors.AsType[*client.StatusError](p.err)
	switch {
	case refused && refusal.Status == http.StatusBadRequest:
		return held("an invented cursor got %s", refusal)
	case refused:
		return broken("an invented cursor got %s", refusal)
	case p.err != nil:
		return p.unanswered()
	default:
		return broken("an invented cursor got a page of %d tweets, and no error", len(p.tweets))
	}
}

func (e *exam) faces() Check {
	if plain := e.newest(); len(plain.tweets) == 0 {
		return e.tooFew(0)
	}
	switch p := e.search("("+e.Query+") OR :(", ever); {
	case isRefusal(p.err):
		return broken("a query that ends in :( got %s", p.err)
	case p.err != nil:
		return p.unanswered()
	case len(p.tweets) == 0:
		return broken("adding OR :( to the query made it find nothing")
	default:
		return held("a query that ends in OR :( found %d tweets", len(p.tweets))
	}
}
