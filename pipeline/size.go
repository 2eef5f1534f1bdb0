package pipeline

import (
	"math"
	"time"

	"sorsa-etl/extract"
)

// pageTime is how long the API usually takes over a page.
const pageTime = 2 * time.Second

// size is a range of requests. With unknown, only its lower end means anything.
type size struct {
	least, most int64
	// leastInTurn and mostInTurn are the longest chain that must go page by page.
	leastInTurn, mostInTurn int64
	unknown                 bool
}

func between(least, most int64) size {
	return size{least: least, most: most, leastInTurn: least, mostInTurn: most}
}

func exactly(requests int64) size { return between(requests, requests) }

func atLeast(requests int64) size {
	s := exactly(requests)
	s.unknown = true
	return s
}

func (s size) inParallel() size {
	const rampUp = 8
	s.leastInTurn, s.mostInTurn = min(s.least, 1), min(s.most, rampUp)
	return s
}

func (s *size) add(other size) {
	*s = size{s.least + other.least, s.most + other.most, max(s.leastInTurn, other.leastInTurn), max(s.mostInTurn, other.mostInTurn), s.unknown || other.unknown}
}

// cappedAt applies a limit of items, which also bounds what is unknown.
func (s size) cappedAt(limit, perPage int64) size {
	if limit == 0 {
		return s
	}
	most := pages(limit, perPage)
	if !s.unknown {
		most = min(most, s.most)
	}
	return between(min(s.least, most), most)
}

func (s size) cost(job Job, rate float64) Cost {
	if job.Budget.Minute > 0 {
		rate = min(rate, float64(job.Budget.Minute)/60)
	}
	seconds := func(requests, inTurn int64) int64 {
		return int64(math.Ceil(max(float64(requests)/rate, float64(inTurn)*pageTime.Seconds())))
	}
	c := Cost{MinRequests: s.least, MinDollars: dollars(s.least, job.Price), MinSeconds: seconds(s.least, s.leastInTurn)}
	if !s.unknown {
		c.MaxRequests, c.MaxDollars, c.MaxSeconds = &s.most, new(dollars(s.most, job.Price)), new(seconds(s.most, s.mostInTurn))
	}
	return c
}

func pages(items, perPage int64) int64 { return (items + perPage - 1) / perPage }

// endlessPages is what it can take to see that an endless list has ended.
const endlessPages = 6

func (e *estimator) walkSize(t *target) size {
	kind := e.Kind
	if e.Refetch {
		e.forget(t)
	}
	switch {
	case kind.Endpoint.Until != "":
		return atLeast(1)
	case kind.PerPage == 0:
		return exactly(1)
	case !t.count.Known:
		return atLeast(1).cappedAt(e.Limit, kind.PerPage)
	}
	items := t.count.Int - t.cursor.Items
	if kind.NewestFirst {
		items -= t.fetchedCount.Int
	}
	n := max(1, pages(items, kind.PerPage))
	// A few pages in a hundred come short or empty.
	s := between(n, n+n/25)
	if kind.Endpoint.Endless {
		s = between(1, s.most+endlessPages)
	}
	return s.cappedAt(e.Limit, kind.PerPage)
}

// feedSize extrapolates from the tweets in what is covered. Tweets come in
// bursts, so the range is wide, and wider for a small sample.
func (e *estimator) feedSize(t *target, coveredTweets int64) size {
	coveredSeconds := t.covered().Seconds()
	if e.Refetch {
		e.forget(t)
	}
	gaps := e.feedOf(t).Gaps()
	if coveredSeconds == 0 {
		return atLeast(1).cappedAt(e.Limit, extract.TweetsPerPage)
	}
	spread := 2.0
	if coveredTweets < 100 {
		spread = 4
	}
	expected := float64(coveredTweets) / float64(coveredSeconds) * float64(gaps.Seconds())
	s := between(max(1, pages(int64(expected/spread), extract.TweetsPerPage)), pages(int64(expected*spread), extract.TweetsPerPage)+int64(len(gaps))+1)
	if e.mayBeQuiet(t) {
		s.least = 0
	}
	if e.Kind.Endpoint == extract.SearchTweets || e.Kind.Endpoint == extract.Mentions {
		s = s.inParallel()
	}
	e.note("extrapolated from the pace of the tweets already loaded; a burst can exceed it")
	return s.cappedAt(e.Limit, extract.TweetsPerPage)
}
