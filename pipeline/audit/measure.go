package audit

import (
	"math"
	"slices"
)

// Measure is what an audit found of one source. Its JSON form is a contract with users.
type Measure struct {
	// Stored counts the tweets in the covered ranges, and Sampled those in the slices that were read again.
	Stored  int64 `json:"stored"`
	Sampled int64 `json:"sampled"`
	// Missed counts the tweets found there that were not stored, and Gone the stored ones that no longer exist.
	Missed int64 `json:"missed"`
	Gone   int64 `json:"gone"`
	// MissedShare estimates the share of all the ranges' tweets that was not stored, within a 95% interval.
	MissedShare float64 `json:"missed_share"`
	MissedLow   float64 `json:"missed_low"`
	MissedHigh  float64 `json:"missed_high"`
}

// Inconclusive reports whether too little was read to bound the share.
func (m Measure) Inconclusive() bool { return m.MissedHigh == 1 }

// StillMissing estimates the share that is missing now that the audit's finds are loaded.
func (m Measure) StillMissing() float64 {
	return m.MissedShare - float64(m.Missed)*(1-m.MissedShare)/float64(max(1, m.Stored))
}

// smallClump is how many tweets may be missing together in an ordinary slice, where none was seen to be.
const smallClump = 3

// estimate is a number of missing tweets that the sample did not find itself.
type estimate struct {
	tweets, variance float64
	// step is what it would gain if the sample had met one more clump.
	step float64
}

func (s *sampler) measure(stored int64) Measure {
	m, readings := Measure{Stored: stored, Gone: int64(s.gone), MissedHigh: 1}, slices.Concat(s.ordinary.read, s.odd.read)
	largest := 0
	for _, r := range readings {
		m.Sampled, m.Missed, largest = m.Sampled+int64(r.stored), m.Missed+int64(r.missed), max(largest, r.missed)
	}
	// A larger clump than oddGap would have made its slice odd.
	clump := max(smallClump, min(largest, oddGap))
	share := func(unfound float64) float64 {
		missing := float64(m.Missed) + unfound
		return missing / max(1, missing+float64(stored))
	}
	m.MissedShare, m.MissedLow = share(0), share(0)
	recall, recallVariance := s.recall(readings, m.Sampled)
	if s.ordinary.unsampled() || s.odd.unsampled() || recall < 0.5 {
		return m
	}
	var rest estimate
	rest.add(s.ordinary, float64(clump))
	rest.add(s.odd, float64(max(largest, oddGap)))
	if recall < 1 {
		// The second reading has missed tweets too, so it has found only that share of the missing ones.
		all := (float64(m.Missed) + rest.tweets) / recall
		rest.variance = (rest.variance+all*all*recallVariance)/(recall*recall) + all*(1-recall)*float64(clump)
		rest.tweets, rest.step = all-float64(m.Missed), max(rest.step, (1-recall)*float64(clump))/recall
	}
	low, high := rest.interval()
	m.MissedShare, m.MissedLow, m.MissedHigh = share(rest.tweets), share(low), share(high)
	return m
}

func (s stratum) unsampled() bool { return s.size > 0 && len(s.read) == 0 }

// add counts what a stratum's other slices lack, if they are like those that were read.
// The variance is between slices and not between tweets, which allows for clumps.
func (e *estimate) add(s stratum, clump float64) {
	if s.size == 0 {
		return
	}
	values := make([]float64, len(s.read))
	for i, r := range s.read {
		values[i] = float64(r.missed) + r.unread
		e.tweets, e.variance = e.tweets+r.unread, e.variance+r.unread*r.unread
	}
	mean, variance := meanAndVariance(values)
	n, others := float64(len(values)), float64(s.size-len(values))
	e.tweets += others * mean
	e.variance += float64(s.size) * others * variance / n
	e.step = max(e.step, others/n*max(clump, mean))
}

// meanAndVariance takes a lone value to be as uncertain as it is large.
func meanAndVariance(values []float64) (mean, variance float64) {
	n := float64(len(values))
	for _, v := range values {
		mean += v / n
	}
	if n == 1 {
		return mean, mean * mean
	}
	for _, v := range values {
		variance += (v - mean) * (v - mean) / (n - 1)
	}
	return mean, variance
}

// recall is the share of the stored tweets that came again, of those that still exist.
func (s *sampler) recall(readings []reading, sampled int64) (share, variance float64) {
	existing := 1 - float64(s.gone)/float64(max(1, s.checked))
	leftOut := existing * float64(len(s.unseen))
	if leftOut == 0 {
		return 1, 0
	}
	values := make([]float64, len(readings))
	for i, r := range readings {
		values[i] = existing * float64(len(r.unseen))
	}
	_, variance = meanAndVariance(values)
	all := float64(sampled-int64(len(s.unseen))) + leftOut
	return 1 - leftOut/all, variance * float64(len(values)) / (all * all)
}

// interval is Fay and Feuer's gamma interval for a weighted sum of rare events. Unlike
// a normal one it is not empty when the sample has met none.
func (e estimate) interval() (low, high float64) {
	const z = 1.96
	return gammaQuantile(e.tweets, e.variance, -z), gammaQuantile(e.tweets+e.step, e.variance+e.step*e.step, z)
}

// gammaQuantile is Wilson and Hilferty's approximation, at z standard deviations.
func gammaQuantile(mean, variance, z float64) float64 {
	// It fails below a shape of 1, which is that of a single event. Less than that may be none.
	if mean == 0 || z < 0 && variance > mean*mean {
		return 0
	}
	spread := min(1, variance/(mean*mean)) / 9
	return mean * math.Pow(max(0, 1-spread+z*math.Sqrt(spread)), 3)
}
