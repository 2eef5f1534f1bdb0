package audit

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"sorsa-etl/extract"
	"sorsa-etl/internal/interval"
)

// Tweet is a tweet and the second in which it was posted.
type Tweet struct{ ID, Second int64 }

// Feeds is a source's feeds, as they are stored and as the API has them. An error ends the audit.
type Feeds interface {
	// Prepare is told of all the slices that may be read, and returns the stored tweets of each.
	Prepare([]Slice) (map[Slice][]Tweet, error)
	// Reread returns the tweets of a slice, from its newest down to where it stopped.
	// That is its Until if it could not be read. Calls are concurrent.
	Reread(s Slice, limit int64) (found []Tweet, downTo int64, err error)
	// Existing counts those of up to a batch of tweets that are still there.
	Existing(ids []int64) (int, error)
	// Left is how many more requests may be made.
	Left() int64
}

// ErrSpent is what Feeds returns when the budget is spent, which only ends the sample.
var ErrSpent = errors.New("the audit's budget is spent")

// reading is what one slice showed.
type reading struct {
	// stored counts the stored tweets of the part that was read, and unseen holds those that did not come again.
	stored int
	unseen []int64
	// missed counts the tweets that were not stored. unread is how many more the rest would hold at that pace.
	missed int
	unread float64
}

// stratum is the slices of one kind, and what has been read of them.
type stratum struct {
	size    int
	waiting []Slice
	read    []reading
}

type sampler struct {
	feeds         Feeds
	stored        map[Slice][]Tweet
	ordinary, odd stratum
	// limit keeps one slice from taking the whole budget.
	limit int64
	// unseen holds the stored tweets that did not come again, of which checked were looked up and gone not found.
	unseen        []int64
	checked, gone int
}

// oddShare is the part of the budget that goes to the odd slices, while there are others.
const oddShare = 0.3

// Sample reads slices of a frame until the budget is spent. After an error it still measures what it has read.
func Sample(frame Frame, feeds Feeds) (Measure, error) {
	budget := feeds.Left()
	stratumOf := func(all []Slice) stratum { return stratum{size: len(all), waiting: all[:min(int64(len(all)), budget)]} }
	s := &sampler{feeds: feeds, ordinary: stratumOf(frame.Ordinary), odd: stratumOf(frame.Odd), limit: extract.TweetsPerPage * max(5, budget/10)}
	err := s.run(budget)
	if errors.Is(err, ErrSpent) {
		err = nil
	}
	return s.measure(frame.Tweets), err
}

func (s *sampler) run(budget int64) (err error) {
	s.stored, err = s.feeds.Prepare(slices.Concat(s.odd.waiting, s.ordinary.waiting))
	if err != nil {
		return err
	}
	if err := s.read(&s.odd, int64(float64(budget)*(1-oddShare))); err != nil {
		return err
	}
	if err := s.read(&s.ordinary, 0); err != nil {
		return err
	}
	if err := s.read(&s.odd, 0); err != nil {
		return err
	}
	return s.findGone()
}

// read reads slices until only so many requests are left, besides those for look-ups.
func (s *sampler) read(from *stratum, leave int64) error {
	const mostAtOnce, roomForEach = 10, 3
	for len(from.waiting) > 0 {
		lookups := int64(len(s.unseen)+extract.BatchSize-1) / extract.BatchSize
		room := s.feeds.Left() - max(leave, lookups)
		if room <= 0 {
			return nil
		}
		// Few start near the end, so that the budget seldom stops one halfway.
		n := min(len(from.waiting), mostAtOnce, max(1, int(room/roomForEach)))
		readings, errs := make([]*reading, n), make([]error, n)
		var wave sync.WaitGroup
		for i, slice := range from.waiting[:n] {
			wave.Go(func() { readings[i], errs[i] = s.readSlice(slice) })
		}
		wave.Wait()
		from.waiting = from.waiting[n:]
		for _, r := range readings {
			if r != nil {
				from.read, s.unseen = append(from.read, *r), append(s.unseen, r.unseen...)
			}
		}
		if err := cmp.Or(errs...); err != nil {
			return err
		}
	}
	return nil
}

// readSlice returns nil if none of the slice was read.
func (s *sampler) readSlice(slice Slice) (*reading, error) {
	found, downTo, err := s.feeds.Reread(slice, s.limit)
	read := interval.Range{Since: downTo, Until: slice.Until}
	if read.Empty() {
		return nil, err
	}
	r, fresh := &reading{}, make(map[int64]bool)
	for _, tweet := range found {
		if tweet.Second >= downTo {
			fresh[tweet.ID] = true
		}
	}
	for _, tweet := range s.stored[slice] {
		if tweet.Second < downTo {
			continue
		}
		r.stored++
		if !fresh[tweet.ID] {
			r.unseen = append(r.unseen, tweet.ID)
		}
		delete(fresh, tweet.ID)
	}
	r.missed = len(fresh)
	r.unread = float64(r.missed) * float64(slice.Seconds()-read.Seconds()) / float64(read.Seconds())
	return r, err
}

// findGone tells the stored tweets that have gone from those that the search left out this time.
func (s *sampler) findGone() error {
	for batch := range slices.Chunk(s.unseen, extract.BatchSize) {
		existing, err := s.feeds.Existing(batch)
		if err != nil {
			return err
		}
		s.checked, s.gone = s.checked+len(batch), s.gone+len(batch)-existing
	}
	return nil
}
