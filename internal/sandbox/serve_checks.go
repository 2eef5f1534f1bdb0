package sandbox

import (
	"slices"
	"time"
)

// checkFollow asks whether the second account follows the first.
func (c *call) checkFollow() *problem {
	followed, bad := c.account("_1")
	if bad != nil {
		return bad
	}
	follower, bad := c.account("_2")
	if bad != nil {
		return bad
	}
	c.bool(`{"follow":`, c.w.open(follower) && c.w.relations(follower).following.has(followed))
	c.bool(`,"user_protected":`, c.w.users[follower].protected)
	c.raw("}")
	return nil
}

// check finds the account and the tweet that a check is about.
func check(answer func(c *call, u, p ref) *problem) handler {
	return withTweet(func(c *call, p ref) *problem {
		return withAccount(func(c *call, u ref) *problem { return answer(c, u, p) })(c)
	})
}

func (c *call) checkComment(u, p ref) *problem {
	r := c.w.reactionBy(u, p, reply)
	c.bool(`{"commented":`, r != none)
	if r != none {
		c.raw(`,"tweet":`)
		c.tweet(r)
	}
	c.raw("}")
	return nil
}

func (c *call) checkQuoted(u, p ref) *problem {
	status, r := "quoted", c.w.reactionBy(u, p, quote)
	if r == none {
		status, r = "retweet", c.w.reactionBy(u, p, retweet)
	}
	if r == none {
		c.string(`{"status":`, "not_found")
	} else {
		c.string(`{"status":`, status)
		c.time(`,"date":`, c.w.postedAt(r), time.DateTime)
		c.tweetText(`,"text":`, c.w.appendText(c.scratch[:0], r))
	}
	c.bool(`,"user_protected":`, c.w.users[u].protected)
	c.raw("}")
	return nil
}

// checkRetweet looks at one page of retweeters for each request.
func (c *call) checkRetweet(u, p ref) *problem {
	pg, bad := c.readPage(listing{scope: c.scope(p), subject: retweetersOf(p), entries: c.w.retweeters(p), size: retweetersPerPage})
	if bad != nil {
		return bad
	}
	found := slices.Contains(pg.items, u)
	pg.last = pg.last || found || !c.w.open(u)
	c.bool(`{"retweet":`, found)
	c.bool(`,"user_protected":`, c.w.users[u].protected)
	c.finishPage(pg)
	return nil
}

func (c *call) checkMember(u ref) *problem {
	c.bool(`{"is_member":`, c.w.community.members.has(u))
	c.raw("}")
	return nil
}
