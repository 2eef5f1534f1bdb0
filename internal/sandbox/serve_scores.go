package sandbox

// scored finds the account, which is not found unless it is indexed, and closes
// the object that write opens.
func scored(write func(*call, ref)) handler {
	return withAccount(func(c *call, u ref) *problem {
		if !c.w.indexed(u) {
			return notFound("User")
		}
		write(c, u)
		c.raw("}")
		return nil
	})
}

func scoredList(list func(*World, ref) roster, write func(writer, member)) handler {
	return scored(func(c *call, u ref) {
		members := list(c.w, u)
		c.array(`{"users":`, len(members), func(i int) { write(c.writer, members[i]) })
	})
}

func (c *call) score(u ref) { c.float(`{"score":`, c.w.points(u)) }

func (c *call) scoreChanges(u ref) {
	s := c.w.score(u)
	c.float(`{"week_delta":`, s.WeekDelta)
	c.float(`,"month_delta":`, s.MonthDelta)
}

func (c *call) followerStats(u ref) {
	s := c.w.score(u)
	c.int(`{"followers_count":`, s.Followers)
	c.int(`,"influencers_count":`, s.Influencers)
	c.int(`,"projects_count":`, s.Projects)
	c.int(`,"venture_capitals_count":`, s.VentureCapitals)
	c.bool(`,"user_protected":`, false)
}
