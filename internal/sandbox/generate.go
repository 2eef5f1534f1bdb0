package sandbox

import (
	"cmp"
	"slices"
	"time"
)

// minCrowd is enough for the built-in list, community and popular tweet.
const minCrowd = 400

// generator writes a world's history.
type generator struct {
	*World
	d random
}

func newWorld(cfg Config) *World {
	accounts, topics := cfg.allAccounts(), cfg.allTopics()
	g := generator{World: emptyWorld(cfg, topics), d: newRandom(cfg.Seed, forHistory, 0)}
	g.addUsers(accounts, crowdFor(max(cfg.Users, cfg.CommunityMembers), accounts, topics))
	g.reserve(topics)
	for u, a := range accounts {
		g.addAccountHistory(ref(u), a)
	}
	g.addCrowdFollows()
	g.addGroups()
	g.addArticleAndPopularTweet()
	for _, t := range topics {
		g.addTopic(t)
	}
	g.growCommunity(cfg.CommunityMembers)
	g.addListTweets(cfg.ListTweets)
	g.sortIndexes()
	return g.World
}

func emptyWorld(cfg Config, topics []Topic) *World {
	clock := cfg.clock()
	now := cmp.Or(cfg.Now, clock)
	return &World{
		seed:      cfg.Seed,
		without:   cfg.Without,
		epoch:     epochFor(now),
		end:       now.Truncate(time.Second).UTC(),
		offset:    max(0, now.Sub(clock)) - cfg.ClockBehind,
		cursorKey: `,"` + cmp.Or(cfg.CursorField, "next_cursor") + `":`,
		vocab:     newVocabulary(topics),
		named:     map[string]ref{},
		topics:    []topic{{}},
		byWord:    map[string]*index{},
		texts:     map[ref]string{},
		reactions: map[ref]*reactions{},
		counts:    map[ref]Counts{},
		blankTill: map[ref]time.Time{},
		strays:    map[ref]ref{},
	}
}

func crowdFor(users int, accounts []Account, topics []Topic) int {
	size := max(users, minCrowd)
	for _, a := range accounts {
		size = max(size, a.Followers, a.Following)
	}
	for _, t := range topics {
		size = max(size, t.authors())
	}
	return size
}

// reserve makes room at once, because growing would double a big world's memory.
func (g *generator) reserve(topics []Topic) {
	n := 0
	for _, t := range topics {
		n += max(0, t.Tweets+t.Tweets/25)
	}
	n += 5000
	g.posts, g.all = slices.Grow(g.posts, n), slices.Grow(g.all, n)
}

func (g *generator) addUsers(accounts []Account, crowd int) {
	g.firstCrowd, g.crowdSize = ref(len(accounts)), crowd
	g.users = make([]account, 0, len(accounts)+crowd)
	g.userByID = make(map[int64]ref, cap(g.users))
	for _, a := range accounts {
		u := g.addUser(a.Ancient > 0)
		g.setHandle(u, a.Handle)
		g.users[u].protected, g.users[u].suspended = a.Protected, a.Suspended
		g.users[u].hiddenFromSearch = a.HiddenFromSearch
	}
	for range crowd {
		g.addUser(false)
	}
}

// addUser adds an account made between 2007 and 2019, or in the first of those
// years if early is set.
func (w *World) addUser(early bool) ref {
	u := ref(len(w.users))
	d, span := w.random(forIdentity, u), 12*year
	if early {
		span = year
	}
	for {
		id := w.epoch.id(w.epoch.start().Add(d.within(span)-3*year), int(u))
		if w.byUserID(id) == none {
			w.users, w.userByID[id] = append(w.users, account{id: id}), u
			return u
		}
	}
}

func (g *generator) someone() ref { return g.firstCrowd + ref(g.d.below(g.crowdSize)) }

// several returns n different members of the crowd.
func (g *generator) several(n int) []ref {
	users, size := make([]ref, max(n, 0)), g.crowdSize
	start := g.d.below(size)
	for i := range users {
		users[i] = g.firstCrowd + ref((start+i)%size)
	}
	for i := range users {
		j := g.d.below(i + 1)
		users[i], users[j] = users[j], users[i]
	}
	return users
}

// moment picks a time whose whole second lies inside the last span of history.
func (g *generator) moment(span time.Duration) time.Time {
	return g.end.Add(-1 - g.d.within(span-time.Second))
}

// moments returns n rising times.
func (g *generator) moments(n int, span time.Duration) []time.Time {
	times := make([]time.Time, max(n, 0))
	for i := range times {
		times[i] = g.moment(span)
	}
	slices.SortFunc(times, time.Time.Compare)
	return times
}

// addOriginal adds a stranger's tweet from a little before at, to be reacted to.
func (g *generator) addOriginal(at time.Time) ref {
	return g.add(newPost(g.someone(), plain, none), at.Add(-time.Minute-g.d.within(6*time.Hour)))
}

// addReactions adds n reactions of one kind to p, each by a different account.
func (g *generator) addReactions(p ref, k kind, n int) {
	since := g.end.Sub(g.postedAt(p))
	for _, u := range g.several(n) {
		g.add(newPost(u, k, p), g.moment(since))
	}
}

func (g *generator) sortIndexes() {
	for _, x := range []index{g.all, g.communityPosts} {
		g.sortIndex(x)
	}
	for _, x := range g.byWord {
		g.sortIndex(*x)
	}
	for u := range g.users {
		g.sortIndex(g.users[u].posts)
		g.sortIndex(g.relations(ref(u)).mentions)
	}
	for _, r := range g.reactions {
		for _, x := range r {
			g.sortIndex(x)
		}
	}
	g.sorted = true
}
