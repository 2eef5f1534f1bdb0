package sandbox

import (
	"iter"
	"strings"
	"time"
)

// User is the truth about an account. Text that it lacks is empty.
type User struct {
	ID                                           int64
	Username, DisplayName, Description, Location string
	CreatedAt                                    time.Time

	// Tweets counts retweets too; Media counts tweets that have attachments.
	Followers, Following, Tweets, Favourites, Media int64

	Verified, Protected, Suspended, CanDM, PossiblySensitive bool

	ProfileImageURL, BannerURL string
	BioURLs                    []string
	PinnedTweetIDs             []int64
}

// User returns the account that has a handle, even a suspended one.
func (w *World) User(handle string) (User, bool) {
	u := ofAccount(w, handle, w.user)
	return u, u.ID != 0
}

// UserByID returns the account that has an id, even a suspended one.
func (w *World) UserByID(id int64) (User, bool) {
	w.mu.RLock()
	defer w.mu.RUnlock()
	if u := w.byUserID(id); u != none {
		return w.user(u), true
	}
	return User{}, false
}

// Crowd returns up to n of the anonymous accounts, always the same ones.
func (w *World) Crowd(n int) []User {
	return reading(w, func() (users []User) {
		for i := range min(n, w.crowdSize) {
			users = append(users, w.user(w.firstCrowd+ref(i)))
		}
		return users
	})
}

// Followers returns the accounts that follow an account.
func (w *World) Followers(handle string) []User { return w.usersOf(handle, w.followers) }

// VerifiedFollowers returns the followers that are verified.
func (w *World) VerifiedFollowers(handle string) []User {
	return w.usersOf(handle, w.verifiedFollowers)
}

// Following returns the accounts that an account follows.
func (w *World) Following(handle string) []User { return w.usersOf(handle, w.following) }

// Follows reports whether one account follows another.
func (w *World) Follows(follower, followed string) bool {
	return ofAccount(w, follower, func(u ref) bool { return w.relations(u).following.has(w.byHandle(followed)) })
}

// Retweeters returns the accounts that retweeted a tweet.
func (w *World) Retweeters(id int64) []User {
	return ofTweet(w, id, func(p ref) []User { return convert(w.retweeters(p).items(), w.user) })
}

// Engagement is what one account did to one tweet.
type Engagement struct {
	// ReplyID and QuoteID name its newest reply and quote, or are 0.
	ReplyID, QuoteID int64
	Retweeted        bool
}

// Engagement answers the reply, quote and retweet checks.
func (w *World) Engagement(handle string, tweetID int64) Engagement {
	return ofTweet(w, tweetID, func(p ref) Engagement {
		id := func(k kind) int64 {
			if r := w.reactionBy(w.byHandle(handle), p, k); r != none {
				return w.posts[r].id
			}
			return 0
		}
		return Engagement{ReplyID: id(reply), QuoteID: id(quote), Retweeted: id(retweet) != 0}
	})
}

// ListMembers returns the members of the list.
func (w *World) ListMembers() []User { return w.rosterUsers(&w.list.members) }

// ListFollowers returns the followers of the list.
func (w *World) ListFollowers() []User { return w.rosterUsers(&w.list.followers) }

// CommunityMembers returns the members of the community.
func (w *World) CommunityMembers() []User { return w.rosterUsers(&w.community.members) }

// SearchUsers returns the accounts whose handle or display name contains query.
func (w *World) SearchUsers(query string) []User {
	return reading(w, func() []User { return convert(w.usersNamed(query).items(), w.user) })
}

func (w *World) followers(u ref) source { return w.relations(u).followers.newestFirst() }

func (w *World) following(u ref) source { return w.relations(u).following.newestFirst() }

func (w *World) verifiedFollowers(u ref) source { return w.followers(u).where(w.verified) }

func (w *World) retweeters(p ref) source {
	var entries []entry
	for e := range w.everyPost(w.reactionsTo(p, retweet))(top) {
		entries = append(entries, entry{e.key, w.posts[e.item].author})
	}
	return fixed(entries)
}

func (w *World) usersNamed(query string) source {
	query = strings.ToLower(strings.TrimPrefix(query, "@"))
	return func(below int64) iter.Seq[entry] {
		return func(yield func(entry) bool) {
			for u := ref(min(below, int64(len(w.users))) - 1); u >= 0; u-- {
				names := w.appendDisplayName(append(w.appendHandle(nil, u), '\n'), u)
				if !w.users[u].suspended && strings.Contains(strings.ToLower(string(names)), query) && !yield(entry{int64(u), u}) {
					return
				}
			}
		}
	}
}

func (w *World) usersOf(handle string, list func(ref) source) []User {
	return ofAccount(w, handle, func(u ref) []User { return convert(list(u).items(), w.user) })
}

func (w *World) rosterUsers(r *roster) []User {
	return reading(w, func() []User { return convert(r.newestFirst().items(), w.user) })
}

func (w *World) user(u ref) User {
	a, t, p := w.users[u], w.relations(u), w.profile(u)
	user := User{
		ID: a.id, Username: w.handle(u), CreatedAt: w.epoch.time(a.id), Location: p.location,
		DisplayName: string(w.appendDisplayName(nil, u)), Description: string(w.appendBio(nil, u)),
		Followers: int64(len(t.followers)), Following: int64(len(t.following)),
		Tweets: int64(len(a.posts)), Favourites: p.favourites, Media: int64(a.mediaCount),
		Verified: p.verified, Protected: a.protected, Suspended: a.suspended, CanDM: p.canDM, PossiblySensitive: p.sensitive,
		ProfileImageURL: string(w.appendAvatar(nil, u)), BannerURL: string(w.appendBanner(nil, u)),
	}
	if p.hasLink {
		user.BioURLs = []string{string(w.appendBioLink(nil, u))}
	}
	if pinned := w.custom(u).pinned; pinned != none {
		user.PinnedTweetIDs = []int64{w.posts[pinned].id}
	}
	return user
}

// ofAccount runs f on an account under the read lock, or returns nothing if there is none.
func ofAccount[T any](w *World, handle string, f func(ref) T) (result T) {
	w.mu.RLock()
	defer w.mu.RUnlock()
	if u := w.byHandle(handle); u != none {
		result = f(u)
	}
	return result
}
