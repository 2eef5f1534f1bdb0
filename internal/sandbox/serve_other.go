package sandbox

import (
	"cmp"
	"time"
)

func (c *call) trends(woeid string) *problem {
	if parseID(woeid) != WOEID {
		return notFound("Place")
	}
	trends := c.w.Trends()
	c.array(`{"trends":`, len(trends), func(i int) {
		c.string(`{"name":`, trends[i].Name)
		c.string(`,"query":`, trends[i].Query)
		c.string(`,"url":`, trends[i].URL)
		c.raw("}")
	})
	c.raw("}")
	return nil
}

const spaceSettings = `,"is_subscribed":false,"settings":{"conversation_controls":0,"disallow_join":false,` +
	`"is_employee_only":false,"is_locked":false,"is_muted":false,"is_space_available_for_clipping":true,` +
	`"is_space_available_for_replay":true,"max_admin_capacity":3,"max_guest_sessions":10,` +
	`"narrow_cast_space_type":0,"no_incognito":false}`

func (c *call) space() *problem {
	switch extract(groupLink, cmp.Or(c.params.Get("id"), c.params.Get("link"))) {
	case SpaceID:
	case "":
		return badRequest("id or link required")
	default:
		return notFound("Space")
	}
	s := c.w.theSpace()
	c.string(`{"id":`, s.ID)
	c.string(`,"title":`, s.Title)
	c.string(`,"state":`, s.State)
	c.string(`,"media_key":`, s.MediaKey)
	c.int(`,"created_at":`, s.CreatedAt.UnixMilli())
	c.int(`,"scheduled_start":`, s.ScheduledStart.UnixMilli())
	c.int(`,"updated_at":`, s.UpdatedAt.UnixMilli())
	c.raw(spaceSettings + `,"creator":`)
	c.user(c.w.star)
	c.spaceAudience(s)
	c.raw("}")
	return nil
}

func (c *call) spaceAudience(s Space) {
	total := len(s.Admins) + len(s.Speakers) + len(s.Listeners)
	c.count(`,"participants":{"total":`, total)
	c.participants(`,"admins":`, s.Admins, s.ScheduledStart)
	c.participants(`,"speakers":`, s.Speakers, s.ScheduledStart)
	c.participants(`,"listeners":`, s.Listeners, s.ScheduledStart)
	c.count(`},"stats":{"total_participants":`, total)
	c.int(`,"total_live_listeners":`, s.LiveListeners)
	c.int(`,"total_replay_watched":`, s.ReplayWatched)
	c.raw("}")
}

func (c *call) participants(key string, users []User, start time.Time) {
	c.array(key, len(users), func(i int) {
		u := users[i]
		c.id(`{"id":`, u.ID)
		c.string(`,"username":`, u.Username)
		c.string(`,"name":`, u.DisplayName)
		c.string(`,"avatar":`, u.ProfileImageURL)
		c.string(`,"periscope_user_id":`, "1p"+u.Username)
		c.int(`,"start":`, start.UnixMilli())
		c.bool(`,"is_verified":`, u.Verified)
		c.raw(`,"is_muted_by_admin":false,"is_muted_by_guest":false}`)
	})
}

func (c *call) keyUsage() *problem {
	c.count(`{"remaining_requests":`, c.available)
	c.count(`,"key_requests":`, c.quota)
	c.count(`,"total_requests":`, c.quota-c.available)
	c.time(`,"valid_until":`, c.w.end.Add(30*day), time.RFC3339)
	c.raw("}")
	return nil
}
