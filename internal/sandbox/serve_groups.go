package sandbox

const membersPerPage = 20

func inList(param string, h handler) handler { return inGroup(param, "List", ListID, h) }

func inCommunity(param string, h handler) handler { return inGroup(param, "Community", CommunityID, h) }

// inGroup checks that a parameter names the list or the community.
func inGroup(param, what string, id int64, h handler) handler {
	return withParam(param, func(c *call, value string) *problem {
		if parseID(extract(groupLink, value)) != id {
			return notFound(what)
		}
		return h(c)
	})
}

func (c *call) listMembers() *problem {
	return c.serveUsers(userListing(c.endpoint, c.w.list.members.newestFirst()).sized(membersPerPage))
}

func (c *call) listFollowers() *problem {
	return c.serveUsers(userListing(c.endpoint, c.w.list.followers.newestFirst()))
}

func (c *call) listTweets() *problem {
	return c.serve(tweetListing(c.endpoint, c.w.listPosts().capped(c.cfg.ListHorizon)).holding(c.w.onList().match))
}

func (c *call) communityTweets() *problem {
	return c.serve(c.ordered(c.w.everyPost(c.w.communityPosts)).about("community ").holding(c.w.among(c.w.communityPosts).match))
}

func (c *call) communitySearch(query string) *problem {
	inCommunity := c.w.among(c.w.communityPosts)
	l := c.searchListing(inCommunity.and(c.w.asUnderstood(query)))
	return c.serve(l.about("community " + querySubject(query)).holding(inCommunity.match))
}

func (c *call) communityMembers() *problem {
	l := userListing(c.endpoint, c.w.community.members.newestFirst().capped(c.cfg.MemberCap)).sized(membersPerPage)
	l.write = writer.member
	return c.serveUsers(l)
}
