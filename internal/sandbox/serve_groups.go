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
	return c.serve(userListing(c.endpoint, c.w.list.members.newestFirst()).sized(membersPerPage))
}

func (c *call) listFollowers() *problem {
	return c.serve(userListing(c.endpoint, c.w.list.followers.newestFirst()))
}

func (c *call) listTweets() *problem { return c.serve(tweetListing(c.endpoint, c.w.listPosts())) }

func (c *call) communityTweets() *problem {
	return c.serve(c.ordered(c.w.everyPost(c.w.communityPosts)))
}

func (c *call) communitySearch(query string) *problem {
	return c.serveSearch(c.w.among(c.w.communityPosts).and(c.w.asUnderstood(query)))
}

func (c *call) communityMembers() *problem {
	l := userListing(c.endpoint, c.w.community.members.newestFirst()).sized(membersPerPage)
	l.write = writer.member
	return c.serve(l)
}
