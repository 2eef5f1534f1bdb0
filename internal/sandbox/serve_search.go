package sandbox

import (
	"maps"
	"time"
)

func (c *call) searchTweets(query string) *problem {
	return c.serveSearch(c.w.asUnderstood(query))
}

func (c *call) mentions(handle string) *problem {
	f := c.w.mentioning(c.w.byHandle(handle))
	for _, bound := range []string{"since", "until"} {
		if date := c.params.Get(bound + "_date"); date != "" {
			if _, err := time.Parse(time.DateOnly, date); err != nil {
				return badRequest(bound + "_date must be YYYY-MM-DD")
			}
			f = f.and(c.w.timeBound(bound, date))
		}
	}
	for param, operator := range mentionMinimums {
		if least := c.params.Get(param); least != "" && least != "null" {
			term, _ := c.w.operator(operator, least)
			f = f.and(term)
		}
	}
	return c.serveSearch(f)
}

var mentionMinimums = map[string]string{"min_likes": "min_faves", "min_replies": "min_replies", "min_retweets": "min_retweets"}

func (c *call) serveSearch(f filter) *problem {
	if c.indexDelay > 0 {
		f = f.and(c.w.inRange(idRange{0, c.w.epoch.floor(c.w.now().Add(-c.indexDelay))}))
	}
	return c.serve(c.ordered(c.w.search(f)).with(TrailingPage | LossyChains))
}

// ordered takes anything but "latest" for the default, "popular".
func (c *call) ordered(posts source) listing {
	if c.params.Get("order") != "latest" {
		posts = c.w.popularOf(posts)
	}
	inputs := maps.Clone(c.params)
	maps.DeleteFunc(inputs, func(name string, _ []string) bool { return !searchInputs[name] })
	return tweetListing(c.endpoint+inputs.Encode(), posts)
}

var searchInputs = map[string]bool{
	"query": true, "order": true, "since_date": true, "until_date": true,
	"min_likes": true, "min_replies": true, "min_retweets": true,
}

func (c *call) searchUsers(query string) *problem {
	return c.serve(userListing(c.endpoint+query, c.w.usersNamed(query)).sized(tweetsPerPage).with(TrailingPage))
}
