package sandbox

import (
	"maps"
	"strings"
	"time"
)

func (c *call) searchTweets(query string) *problem {
	l := c.searchListing(c.w.asUnderstood(query))
	return c.serve(l.about(querySubject(query)).holding(c.w.compile(withoutBounds(lexQuery(query))).match))
}

func (c *call) mentions(handle string) *problem {
	all := c.w.mentioningHandle(handle).and(c.w.from(c.w.byHandle(handle)).not())
	f := all
	for _, bound := range []string{"since", "until"} {
		if date := c.params.Get(bound + "_date"); date != "" {
			at, err := time.Parse(time.DateOnly, date)
			if err != nil {
				return badRequest(bound + "_date must be YYYY-MM-DD")
			}
			if bound == "since" && c.cfg.ExclusiveSinceDate {
				at = at.Add(day)
			}
			f = f.and(c.w.timeBound(bound, at.Format(time.DateOnly)))
		}
	}
	for param, operator := range mentionMinimums {
		if least := c.params.Get(param); least != "" && least != "null" {
			term, _ := c.w.operator(operator, least)
			f = f.and(term)
		}
	}
	return c.serve(c.searchListing(f).about(querySubject("@" + strings.TrimPrefix(handle, "@"))).holding(all.match))
}

var mentionMinimums = map[string]string{"min_likes": "min_faves", "min_replies": "min_replies", "min_retweets": "min_retweets"}

func (c *call) searchListing(f filter) listing {
	if c.cfg.IndexDelay > 0 {
		f = f.and(c.w.inRange(idRange{0, c.w.epoch.floor(c.w.now().Add(-c.cfg.IndexDelay))}))
	}
	return c.ordered(c.w.search(f)).with(TrailingPage | LossyChains)
}

// ordered takes anything but "latest" for the default, "popular".
func (c *call) ordered(posts source) listing {
	if c.params.Get("order") != "latest" {
		posts = c.w.popularOf(posts)
	}
	inputs := maps.Clone(c.params)
	maps.DeleteFunc(inputs, func(name string, _ []string) bool { return !searchInputs[name] })
	scope := c.endpoint + inputs.Encode()
	return tweetListing(scope, c.withDrops(posts, scope))
}

func (c *call) withDrops(posts source, scope string) source {
	if c.dropRate == 0 {
		return posts
	}
	seed, clump := c.w.seed^hashOf(scope), uint64(max(1, c.cfg.DropClump))
	return posts.where(func(p ref) bool {
		d := newRandom(seed, forDrop, (uint64(c.w.rank(c.w.all, c.w.posts[p].id))+seed%clump)/clump)
		return !d.chance(c.dropRate)
	})
}

var searchInputs = map[string]bool{
	"query": true, "order": true, "since_date": true, "until_date": true,
	"min_likes": true, "min_replies": true, "min_retweets": true,
}

func (c *call) searchUsers(query string) *problem {
	return c.serveUsers(userListing(c.endpoint+query, c.w.usersNamed(query)).sized(tweetsPerPage).with(TrailingPage))
}
