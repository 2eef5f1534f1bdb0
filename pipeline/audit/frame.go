// Package audit measures the share of tweets that covered ranges lack, by reading
// a random sample of them again. It does no I/O of its own.
package audit

import (
	"math/rand/v2"
	"slices"

	"sorsa-etl/extract"
	"sorsa-etl/internal/interval"
)

// sliceTweets leaves room on a page for the older tweets that prove a slice read.
const sliceTweets = extract.TweetsPerPage - 3

// oddGap is how many times the usual time between tweets must pass without one
// for a slice to look as if it has lost a clump of them.
const oddGap = 10

// Slice is a stretch of a feed that one request can read again.
type Slice struct {
	Target string
	interval.Range
}

// Frame is all of a source's covered time, in slices that hold equally many stored tweets.
//
// A few large clumps can hold most of what is missing, and a plain sample would
// seldom meet one. But a clump leaves a silence, so the slices with one are sampled apart.
type Frame struct {
	Ordinary, Odd []Slice
	Tweets        int64
}

// Cutter makes a frame from the times of the stored tweets.
type Cutter struct {
	dice  *rand.Rand
	frame Frame
	// cuts holds the slices of the present range, of which the last is open.
	cuts []cut
	// gaps holds the seconds before each tweet of the open slice, and room is how many it is to have.
	gaps []int64
	room int
	last int64
}

type cut struct {
	Slice
	// usual is the time between its tweets, or negative if it has too few to tell.
	usual   float64
	longest int64
}

// NewCutter returns a Cutter whose bounds depend on the dice.
func NewCutter(dice *rand.Rand) *Cutter { return &Cutter{dice: dice} }

// Begin starts a covered range.
func (c *Cutter) Begin(covered Slice) {
	c.endRange()
	c.cuts, c.room, c.last = append(c.cuts, cut{Slice: covered}), 1+c.dice.IntN(sliceTweets), covered.Since
}

// Add takes the second of the range's next tweet, oldest first.
func (c *Cutter) Add(second int64) {
	c.frame.Tweets++
	if len(c.gaps) >= c.room && second > c.last {
		// The silence before a tweet stays whole in that tweet's slice.
		rest := c.cuts[len(c.cuts)-1].Slice
		rest.Since = c.last + 1
		c.endSlice(rest.Since)
		c.cuts, c.room = append(c.cuts, cut{Slice: rest}), sliceTweets
	}
	c.gaps, c.last = append(c.gaps, second-c.last), second
}

func (c *Cutter) endSlice(until int64) {
	open := &c.cuts[len(c.cuts)-1]
	slices.Sort(c.gaps)
	open.Until, open.usual, open.longest = until, usualGap(c.gaps), c.gaps[len(c.gaps)-1]
	c.gaps = c.gaps[:0]
}

// usualGap estimates the mean of sorted gaps without the two longest, which may be
// clumps. Each of those counts as the third, as for lifetimes that are cut off.
func usualGap(sorted []int64) float64 {
	const leftOut, fewest = 2, 4
	kept := len(sorted) - leftOut
	if kept < fewest {
		return -1
	}
	sum := leftOut * sorted[kept-1]
	for _, gap := range sorted[:kept] {
		sum += gap
	}
	return float64(sum) / float64(kept)
}

func (c *Cutter) endRange() {
	if len(c.cuts) == 0 {
		return
	}
	until := c.cuts[len(c.cuts)-1].Until
	c.gaps = append(c.gaps, until-c.last)
	c.endSlice(until)
	const neighbours = 2
	for i, cut := range c.cuts {
		if cut.isOddAmong(c.cuts[max(0, i-neighbours):min(len(c.cuts), i+neighbours+1)]) {
			c.frame.Odd = append(c.frame.Odd, cut.Slice)
		} else {
			c.frame.Ordinary = append(c.frame.Ordinary, cut.Slice)
		}
	}
	c.cuts = c.cuts[:0]
}

func (c cut) isOddAmong(around []cut) bool {
	var sum, known float64
	for _, other := range around {
		if other.usual >= 0 {
			sum, known = sum+other.usual, known+1
		}
	}
	// Times are whole seconds, so a gap can seem one longer than it was.
	return known > 0 && float64(c.longest-1) > oddGap*sum/known
}

// Frame returns the slices, each kind in a random order.
func (c *Cutter) Frame() Frame {
	c.endRange()
	for _, s := range [][]Slice{c.frame.Ordinary, c.frame.Odd} {
		c.dice.Shuffle(len(s), func(i, j int) { s[i], s[j] = s[j], s[i] })
	}
	return c.frame
}
