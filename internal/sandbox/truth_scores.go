package sandbox

import (
	"cmp"
	"slices"
	"time"
)

// Score is what the vendor's own index says about an account.
type Score struct {
	Score, WeekDelta, MonthDelta float64
	// Followers counts the indexed followers; the others count kinds of them.
	Followers, Influencers, Projects, VentureCapitals int64
}

// ScoredUser is an indexed account in someone's top or new followers or following.
type ScoredUser struct {
	User
	Score      float64
	FollowedAt time.Time
}

// About is an account's country and history of handles.
type About struct {
	Country         string
	UsernameChanges int64
	// LastUsernameChange is zero if there was none.
	LastUsernameChange time.Time
}

// Score returns an account's score if it is indexed. Named accounts are, unless
// they are closed, and so are three in four of the crowd.
func (w *World) Score(handle string) (Score, bool) {
	s := ofAccount(w, handle, w.score)
	return s, s.Score != 0
}

// TopFollowers returns the 20 indexed followers with the highest scores.
func (w *World) TopFollowers(handle string) []ScoredUser {
	return w.scoredUsers(handle, w.topFollowers)
}

// TopFollowing returns the 20 indexed followed accounts with the highest scores.
func (w *World) TopFollowing(handle string) []ScoredUser {
	return w.scoredUsers(handle, w.topFollowing)
}

// NewFollowers returns the indexed followers of the last seven days.
func (w *World) NewFollowers(handle string) []ScoredUser {
	return w.scoredUsers(handle, w.newFollowers)
}

// NewFollowing returns the indexed accounts followed in the last seven days.
func (w *World) NewFollowing(handle string) []ScoredUser {
	return w.scoredUsers(handle, w.newFollowing)
}

// About returns an account's country and history of handles.
func (w *World) About(handle string) About { return ofAccount(w, handle, w.about) }

func (w *World) scoredUsers(handle string, list func(ref) roster) []ScoredUser {
	return ofAccount(w, handle, func(u ref) []ScoredUser {
		return convert(list(u), func(m member) ScoredUser {
			return ScoredUser{w.user(m.user), w.points(m.user), time.Unix(m.joined, 0).UTC()}
		})
	})
}

func (w *World) indexed(u ref) bool { return w.open(u) && (!w.inCrowd(u) || u%4 != 3) }

func (w *World) points(u ref) float64 {
	d := w.random(forScore, u)
	return float64(100_000+d.below(400_000)) / 100
}

func (w *World) score(u ref) Score {
	if !w.indexed(u) {
		return Score{}
	}
	d := w.random(forScore, ^u)
	s := Score{Score: w.points(u), WeekDelta: float64(d.below(400)-150) / 4, MonthDelta: float64(d.below(1600)-600) / 4}
	for _, m := range w.indexedOf(w.relations(u).followers) {
		s.Followers++
		switch m.user % 10 {
		case 0:
			s.VentureCapitals++
		case 1, 2:
			s.Projects++
		default:
			s.Influencers++
		}
	}
	return s
}

func (w *World) topFollowers(u ref) roster { return w.best(w.relations(u).followers) }
func (w *World) topFollowing(u ref) roster { return w.best(w.relations(u).following) }
func (w *World) newFollowers(u ref) roster { return w.lastWeek(w.relations(u).followers) }
func (w *World) newFollowing(u ref) roster { return w.lastWeek(w.relations(u).following) }

// indexedOf returns a copy of r with only the indexed accounts, newest first.
func (w *World) indexedOf(r roster) roster {
	r = slices.DeleteFunc(slices.Clone(r), func(m member) bool { return !w.indexed(m.user) })
	slices.Reverse(r)
	return r
}

func (w *World) best(r roster) roster {
	r = w.indexedOf(r)
	slices.SortStableFunc(r, func(a, b member) int { return cmp.Compare(w.points(b.user), w.points(a.user)) })
	return r[:min(len(r), 20)]
}

func (w *World) lastWeek(r roster) roster {
	since := w.now().Add(-7 * day).Unix()
	return slices.DeleteFunc(w.indexedOf(r), func(m member) bool { return m.joined < since })
}

var countries = []string{"Mockland", "Republic of Sample", "Stubistan", "Placeholder Islands"}

func (w *World) about(u ref) About {
	d := w.random(forIdentity, ^u)
	a := About{Country: d.pick(countries), UsernameChanges: int64(d.below(3))}
	if a.UsernameChanges > 0 {
		a.LastUsernameChange = w.epoch.time(w.users[u].id).Add(d.within(year)).Truncate(time.Second)
	}
	for _, r := range w.custom(u).renames {
		a.UsernameChanges++
		a.LastUsernameChange = r.at
	}
	return a
}
