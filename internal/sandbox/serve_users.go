package sandbox

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

const maxBatch = 100

func (c *call) info(u ref) *problem {
	c.user(u)
	return nil
}

func (c *call) infoBatch() *problem {
	names, ids := c.params["usernames"], c.params["user_ids"]
	if (len(names) == 0) == (len(ids) == 0) {
		return badRequest("either usernames or user_ids required")
	}
	return c.batch(`{"users":`, slices.Concat(names, ids), writer.user, func(value string) ref {
		value, _, _ = strings.Cut(value, ",")
		u := c.byUsername(value)
		if len(ids) > 0 {
			u = c.w.byUserID(parseID(value))
		}
		u, _ = c.existing(u)
		return u
	})
}

// batch writes what it finds once each and out of order, and says nothing of the rest.
func (c *call) batch(field string, wanted []string, write func(writer, ref), find func(string) ref) *problem {
	if len(wanted) > maxBatch {
		return badRequest("at most 100 items allowed")
	}
	found := slices.DeleteFunc(convert(wanted, find), func(r ref) bool { return r == none })
	slices.SortFunc(found, func(a, b ref) int { return cmp.Compare(c.w.shuffled(a), c.w.shuffled(b)) })
	found = slices.Compact(found)
	if len(found) == 0 {
		switch c.rng.below(3) {
		case 0:
			return notFound("Items")
		case 1:
			c.raw(field + "null}")
			return nil
		}
	}
	c.array(field, len(found), func(i int) { write(c.writer, found[i]) })
	c.raw("}")
	return nil
}

// shuffled gives r a sort key that is fixed but arbitrary.
func (w *World) shuffled(r ref) int64 {
	d := w.random(forPopularity, ^r)
	return int64(d.Uint64() >> 1)
}

func (c *call) about(u ref) *problem {
	a := c.w.about(u)
	c.string(`{"country":`, a.Country)
	c.bool(`,"is_blue_verified":`, c.w.profile(u).verified)
	c.raw(`,"premium_start_at":null,"source":"Web","affiliate_username":null`)
	c.int(`,"username_change_count":`, a.UsernameChanges)
	if a.LastUsernameChange.IsZero() {
		c.null(`,"last_username_change_at":`)
	} else {
		c.time(`,"last_username_change_at":`, a.LastUsernameChange, time.RFC3339)
	}
	c.raw("}")
	return nil
}

func cappedAccountList(list func(*World, ref) source) handler {
	return withOpenAccount(func(c *call, u ref) *problem {
		return c.serveUsers(userListing(c.scope(u), list(c.w, u).capped(c.followerCap)))
	})
}

func (c *call) verifiedFollowers(u ref) *problem {
	return c.serveUsers(userListing(c.scope(u), c.w.verifiedFollowers(u)))
}

func (c *call) usernameToID() *problem { return c.idOf(c.params.Get("user_handle")) }

func (c *call) linkToID(link string) *problem {
	return c.idOf(extract(profileLink, link))
}

func (c *call) idOf(handle string) *problem {
	u, bad := c.existing(c.byUsername(handle))
	if bad == nil {
		c.id(`{"id":`, c.w.users[u].id)
		c.raw("}")
	}
	return bad
}

func (c *call) idToUsername(u ref) *problem {
	c.string(`{"handle":`, c.w.handle(u))
	c.raw("}")
	return nil
}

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
