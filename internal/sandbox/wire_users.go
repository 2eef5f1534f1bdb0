package sandbox

import "time"

// createdAtLayout is what the API sends, although its spec promises ISO 8601.
const createdAtLayout = time.RubyDate

// writer encodes parts of a world in the API's shapes. Its user must hold the read lock.
type writer struct {
	*encoder
	w *World
}

func (o writer) user(u ref) {
	p := o.w.profile(u)
	o.userSummary(u, p)
	o.userDetails(u, p)
	if p.location == "" {
		o.null(`,"location":`)
	} else {
		o.string(`,"location":`, p.location)
	}
	o.raw("}")
}

// member writes the six fields that a community shows.
func (o writer) member(u ref) {
	o.userIdentity(u, o.w.profile(u))
	o.raw("}")
}

func (o writer) scoredFollower(m member) {
	o.userSummary(m.user, o.w.indexedProfile(m.user))
	o.float(`,"score":`, o.w.points(m.user))
	o.raw("}")
}

func (o writer) datedFollower(m member) {
	p := o.w.indexedProfile(m.user)
	o.userSummary(m.user, p)
	o.userDetails(m.user, p)
	key := `,"followerDate":`
	if m.user%2 == 1 {
		key = `,"follower_date":`
	}
	o.time(key, time.Unix(m.joined, 0), time.RFC3339)
	o.raw("}")
}

// indexedProfile is what Sorsa's own index shows, which never learns of a new handle.
func (w *World) indexedProfile(u ref) profile {
	p := w.profile(u)
	if renames := w.custom(u).renames; len(renames) > 0 {
		p.staleHandle = renames[0].from
	}
	return p
}

// userIdentity opens an object and leaves it open.
func (o writer) userIdentity(u ref, p profile) {
	w := o.w
	o.id(`{"id":`, w.users[u].id)
	if p.staleHandle != "" {
		o.string(`,"username":`, p.staleHandle)
	} else {
		o.close(w.appendHandle(o.open(`,"username":`), u))
	}
	o.close(w.appendDisplayName(o.open(`,"display_name":`), u))
	o.bool(`,"verified":`, p.verified)
	o.bool(`,"protected":`, w.users[u].protected)
	o.close(w.appendAvatar(o.open(`,"profile_image_url":`), u))
}

func (o writer) userSummary(u ref, p profile) {
	w, t := o.w, o.w.relations(u)
	o.userIdentity(u, p)
	o.close(w.appendBio(o.open(`,"description":`), u))
	o.count(`,"followers_count":`, len(t.followers))
	o.count(`,"followings_count":`, len(t.following))
	o.time(`,"created_at":`, w.epoch.time(w.users[u].id), createdAtLayout)
	o.count(`,"tweets_count":`, len(w.users[u].posts))
	o.close(w.appendBanner(o.open(`,"profile_background_image_url":`), u))
	o.bool(`,"can_dm":`, p.canDM)
}

func (o writer) userDetails(u ref, p profile) {
	w := o.w
	o.int(`,"favourites_count":`, p.favourites)
	o.int(`,"media_count":`, int64(w.users[u].mediaCount))
	o.bool(`,"possibly_sensitive":`, p.sensitive)
	if pinned := w.custom(u).pinned; pinned == none {
		o.null(`,"pinned_tweet_ids":`)
	} else {
		o.id(`,"pinned_tweet_ids":[`, w.posts[pinned].id)
		o.raw("]")
	}
	if p.hasLink {
		o.close(w.appendBioLink(o.open(`,"bio_urls":[`), u))
		o.raw("]")
	} else {
		o.null(`,"bio_urls":`)
	}
}
