package plan

import (
	"math"
	"time"

	"sorsa-etl/extract"
)

// Cost is a range of requests, with the money and time that they take. The
// upper figures are null if some size is unknown.
type Cost struct {
	MinRequests int64    `json:"min_requests"`
	MaxRequests *int64   `json:"max_requests"`
	MinDollars  float64  `json:"min_dollars"`
	MaxDollars  *float64 `json:"max_dollars"`
	MinSeconds  int64    `json:"min_seconds"`
	MaxSeconds  *int64   `json:"max_seconds"`
}

// Dollars is the price of so many requests.
func (job Job) Dollars(requests int64) float64 {
	return math.Round(float64(requests)*job.Price*1e4) / 1e4
}

// pageTime is how long the API usually takes over a page.
const pageTime = 2 * time.Second

// Size is a range of requests. With Unknown, only its lower end means anything.
type Size struct {
	least, most int64
	// leastInTurn and mostInTurn are the longest chain that must go page by page.
	leastInTurn, mostInTurn int64
	Unknown                 bool
}

func between(least, most int64) Size {
	return Size{least: least, most: most, leastInTurn: least, mostInTurn: most}
}

func exactly(requests int64) Size { return between(requests, requests) }

func oneOrMore() Size {
	s := exactly(1)
	s.Unknown = true
	return s
}

func (s Size) inParallel() Size {
	const rampUp = 8
	s.leastInTurn, s.mostInTurn = min(s.least, 1), min(s.most, rampUp)
	return s
}

// Add counts work that runs beside this.
func (s *Size) Add(other Size) {
	*s = Size{s.least + other.least, s.most + other.most, max(s.leastInTurn, other.leastInTurn), max(s.mostInTurn, other.mostInTurn), s.Unknown || other.Unknown}
}

// cappedAt applies a limit of items, which also bounds what is unknown.
func (s Size) cappedAt(limit, perPage int64) Size {
	if limit == 0 {
		return s
	}
	most := pages(limit, perPage)
	if !s.Unknown {
		most = min(most, s.most)
	}
	return between(min(s.least, most), most)
}

// Cost prices the requests, for keys that allow so many a second.
func (s Size) Cost(job Job, rate float64) Cost {
	if job.Budget.Minute > 0 {
		rate = min(rate, float64(job.Budget.Minute)/60)
	}
	seconds := func(requests, inTurn int64) int64 {
		return int64(math.Ceil(max(float64(requests)/rate, float64(inTurn)*pageTime.Seconds())))
	}
	c := Cost{MinRequests: s.least, MinDollars: job.Dollars(s.least), MinSeconds: seconds(s.least, s.leastInTurn)}
	if !s.Unknown {
		c.MaxRequests, c.MaxDollars, c.MaxSeconds = &s.most, new(job.Dollars(s.most)), new(seconds(s.most, s.mostInTurn))
	}
	return c
}

func pages(items, perPage int64) int64 { return (items + perPage - 1) / perPage }

// endlessPages is what it can take to see that an endless list has ended.
const endlessPages = 6

// Batches is the size of looking up so many targets.
func Batches(targets int64) Size { return exactly(pages(targets, extract.BatchSize)).inParallel() }

// WalkSize is what a due list or feed will cost.
func (p Policy) WalkSize(t *Target, pace Pace) Size {
	kind := p.Kind
	switch {
	case kind.IsFeed():
		return p.feedSize(t, pace)
	case kind.ScansRetweets:
		return oneOrMore()
	case kind.PerPage == 0:
		return exactly(1)
	case t.Count == nil:
		return oneOrMore().cappedAt(p.Limit, kind.PerPage)
	}
	items := *t.Count - p.Resume(t).Items
	if kind.NewestFirst && t.Fetch.ItemCount != nil {
		items -= *t.Fetch.ItemCount
	}
	n := max(1, pages(items, kind.PerPage))
	// A few pages in a hundred come short or empty.
	s := between(n, n+n/25)
	if kind.Endpoint.Endless {
		s = between(1, s.most+endlessPages)
	}
	return s.cappedAt(p.Limit, kind.PerPage)
}

// provingEnd is what it can take to prove that a feed has ended.
const provingEnd = 3

// Pace is how many tweets a feed's covered seconds hold.
type Pace struct{ Tweets, Seconds int64 }

// feedSize extrapolates a due feed's cost from its pace. Tweets come in bursts, so
// the range is wide, and wider for a small sample.
func (p Policy) feedSize(t *Target, pace Pace) Size {
	if pace.Seconds == 0 {
		return oneOrMore().cappedAt(p.Limit, extract.TweetsPerPage)
	}
	spread := 2.0
	if pace.Tweets < 100 {
		spread = 4
	}
	gaps := p.Feed(t).Gaps()
	expected := float64(pace.Tweets) / float64(pace.Seconds) * float64(gaps.Seconds())
	s := between(max(1, pages(int64(expected/spread), extract.TweetsPerPage)), pages(int64(expected*spread), extract.TweetsPerPage)+int64(len(gaps))+provingEnd)
	if p.mayBeQuiet(t) {
		s.least = 0
	}
	if p.Kind.Endpoint.Sliced {
		s = s.inParallel()
	}
	return s.cappedAt(p.Limit, extract.TweetsPerPage)
}

// WalkIsCheaper reports whether walking a tweet's retweeters takes fewer requests
// than checking so many accounts, most of which must look through all its retweets.
func WalkIsCheaper(retweets, accounts int64) bool {
	walk := pages(retweets, Retweeters.PerPage) + endlessPages + pages(accounts, extract.BatchSize)
	return walk < accounts*max(1, pages(retweets, extract.RetweetsPerCheck))
}
