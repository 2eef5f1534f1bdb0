package sandbox

import (
	"cmp"
	"time"
)

func (a Account) span() time.Duration {
	const most = 5 * 365 * 4
	return cmp.Or(a.Span, max(30*day, time.Duration(min(a.Tweets, most))*6*time.Hour))
}

func (g *generator) addAccountHistory(u ref, a Account) {
	g.editCustom(u).timelineEnd = a.TimelineEndsAfter
	g.addOwnTweets(u, a)
	for _, at := range g.moments(a.Retweets, a.span()) {
		g.add(newPost(u, retweet, g.addOriginal(at)), at)
	}
	for range a.Ancient {
		g.add(newPost(u, plain, none), g.epoch.start().Add(-year-g.d.within(year)))
	}
	for _, at := range g.moments(a.Mentions, a.span()) {
		p := newPost(g.someone(), plain, none)
		p.mention = u
		g.add(p, at)
	}
	g.addFollows(u, a)
}

func (g *generator) addOwnTweets(u ref, a Account) {
	previous := none
	for i, at := range g.moments(a.Tweets, a.span()) {
		previous = g.add(g.ownTweet(u, previous, at), at)
		if i == 0 && a.Tweets >= 10 {
			g.editCustom(u).pinned = previous
		}
		if g.d.oneIn(50) {
			g.strays[previous] = g.addOriginal(at)
		}
	}
}

func (g *generator) ownTweet(u, previous ref, at time.Time) post {
	p := newPost(u, plain, none)
	switch roll := g.d.below(100); {
	case previous == none:
	case roll < 12:
		p = newPost(u, reply, g.addOriginal(at))
	case roll < 24 && g.addressee(previous) == none:
		p = newPost(u, reply, previous)
	case roll < 32:
		p = newPost(u, quote, g.addOriginal(at))
	}
	if g.d.oneIn(8) {
		p.mention = g.someone()
	}
	return p
}

func (g *generator) addFollows(u ref, a Account) {
	const span = 180 * day
	times := g.moments(a.Followers, span)
	for i, follower := range g.several(a.Followers) {
		g.follow(follower, u, times[i])
	}
	times = g.moments(a.Following, span)
	for i, followed := range g.several(a.Following) {
		g.follow(u, followed, times[i])
	}
}

// addCrowdFollows gives the crowd's busiest authors audiences of different sizes.
func (g *generator) addCrowdFollows() {
	const authors, audience = 150, 120
	for u := g.firstCrowd; u < g.firstCrowd+authors; u++ {
		for _, follower := range g.several(g.d.skewed(audience)) {
			if follower != u {
				g.follow(follower, u, g.end.Add(-year))
			}
		}
	}
}

func (g *generator) addGroups() {
	joined := g.end.Add(-year)
	var team []ref
	for _, handle := range teamHandles {
		team = append(team, g.byHandle(handle))
	}
	for _, u := range append(g.several(24), team...) {
		g.join(&g.list.members, u, joined)
	}
	for _, u := range g.several(230) {
		g.join(&g.list.followers, u, joined)
	}
	members := g.several(64)
	for _, u := range append(team, members...) {
		g.join(&g.community.members, u, joined)
	}
	for _, at := range g.moments(110, 20*day) {
		author := members[g.d.below(len(members))]
		g.insert(&g.communityPosts, g.add(newPost(author, plain, none), at))
	}
}

func (g *generator) growCommunity(size int) {
	founders := g.community.members
	for u := g.firstCrowd; len(g.community.members) < size; u++ {
		if !founders.has(u) {
			g.join(&g.community.members, u, g.end.Add(-day))
		}
	}
}

func (g *generator) addListTweets(n int) {
	for _, at := range g.moments(n, 30*day) {
		author := g.list.members[g.d.below(len(g.list.members))].user
		g.add(newPost(author, plain, none), at)
	}
}

// addArticleAndPopularTweet adds the article, and a tweet with several pages of each reaction.
func (g *generator) addArticleAndPopularTweet() {
	g.star = g.byHandle(StarHandle)
	g.article = g.add(newPost(g.star, plain, none), g.end.Add(-5*day))
	g.popular = g.add(newPost(g.star, plain, none), g.end.Add(-2*day))
	g.counts[g.article] = Counts{Likes: 320, Views: 41_000, Bookmarks: 77}
	g.counts[g.popular] = Counts{Likes: 48_000, Views: 3_000_000_000, Bookmarks: 900}
	g.addReactions(g.article, reply, 3)
	g.addReactions(g.popular, reply, 65)
	g.addReactions(g.popular, quote, 45)
	g.addReactions(g.popular, retweet, 250)
}
