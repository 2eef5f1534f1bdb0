package sandbox

import (
	"cmp"
	"slices"
	"time"
)

func (t Topic) authors() int { return max(1, min(cmp.Or(t.Authors, t.Tweets/5), t.Tweets)) }

func (g *generator) addTopic(t Topic) {
	number, authors := g.topicFor(t.Word), t.authors()
	var plains []ref
	for i, ms := range g.topicTimes(t) {
		at := time.UnixMilli(ms)
		p := g.topicTweet(g.topicAuthor(i, t.Tweets, authors), plains, at)
		p.topic = number
		if r := g.add(p, at); p.kind == plain {
			plains = append(plains, r)
		}
	}
	g.discuss(plains, t.Discussed)
}

// topicTimes returns rising Unix milliseconds, a third the size of as many Times.
func (g *generator) topicTimes(t Topic) []int64 {
	span := cmp.Or(t.Span, 7*day)
	times := make([]int64, 0, max(t.Tweets, 0))
	fill := func(n int, from time.Time, length time.Duration) {
		for range min(n, t.Tweets-len(times)) {
			times = append(times, from.Add(g.d.within(length)).UnixMilli())
		}
	}
	start, usable := g.end.Add(time.Second-span), span-time.Second
	fill(t.SameSecond, g.end.Add(-span/2).Truncate(time.Second), time.Second)
	bursts, length := cmp.Or(t.Bursts, 4), min(cmp.Or(t.BurstLength, 3*time.Minute), usable)
	for range bursts {
		fill(int(t.BurstShare*float64(t.Tweets))/bursts, start.Add(g.d.within(usable-length)), length)
	}
	fill(t.Tweets, start, usable)
	slices.Sort(times)
	return times
}

// topicAuthor gives every author one tweet, and the rest mostly to a busy few.
func (g *generator) topicAuthor(i, tweets, authors int) ref {
	if nth := i * authors / tweets; i == 0 || nth != (i-1)*authors/tweets {
		return g.firstCrowd + ref(nth)
	}
	if g.d.oneIn(4) {
		return g.firstCrowd + ref(g.d.skewed(authors))
	}
	return g.firstCrowd + ref(g.d.below(authors))
}

// topicTweet may reply to or quote one of the latest of the topic's plain tweets.
func (g *generator) topicTweet(author ref, plains []ref, at time.Time) post {
	p := newPost(author, plain, none)
	if len(plains) > 0 {
		recent := plains[len(plains)-1-g.d.below(min(len(plains), 50))]
		switch roll := g.d.below(100); {
		case !g.postedAt(recent).Before(at.Truncate(time.Second)):
		case roll < 10:
			p = newPost(author, reply, recent)
		case roll < 13:
			p = newPost(author, quote, recent)
		case roll < 15:
			p = newPost(author, quote, g.addOriginal(at))
		}
	}
	if g.d.oneIn(10) {
		p.mention = g.firstCrowd + ref(g.d.skewed(g.crowdSize))
	}
	return p
}

// discuss adds reactions to the newest n posts that are old enough to have them.
func (g *generator) discuss(posts []ref, n int) {
	for _, p := range slices.Backward(posts) {
		if n <= 0 {
			return
		}
		if g.end.Sub(g.postedAt(p)) > 20*time.Minute {
			g.addReactions(p, reply, 10+g.d.below(35))
			g.addReactions(p, quote, 1+g.d.below(6))
			g.addReactions(p, retweet, 3+g.d.below(25))
			n--
		}
	}
}
