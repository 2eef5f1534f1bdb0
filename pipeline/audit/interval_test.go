package audit_test

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"sorsa-etl/extract"
	"sorsa-etl/extract/client"
	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/interval"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/internal/targets"
	"sorsa-etl/pipeline/audit"
	"sorsa-etl/pipeline/budget"
)

// topicFeed is a search of the sandbox whose tweets are stored in memory, which
// makes hundreds of large worlds quick enough.
type topicFeed struct {
	budget.Capped
	rig    *apptest.Rig
	api    *client.Client
	stored []audit.Tweet
}

func (*topicFeed) Send(extract.Page) error { return nil }

func (f *topicFeed) walker() *extract.Walker {
	return &extract.Walker{Client: f.api, Budget: &f.Capped, Pages: f, Left: f.Left, TryGo: func(func()) bool { return false }}
}

// spent passes on only what ends a sample; any other error leaves out one slice.
func spent(err error) error {
	if _, paused := errors.AsType[*client.Pause](err); paused {
		return audit.ErrSpent
	}
	return nil
}

func (f *topicFeed) Reread(s audit.Slice, limit int64) (found []audit.Tweet, downTo int64, err error) {
	items, downTo, err := f.walker().Reread(f.rig.T.Context(), &extract.Feed{
		Endpoint: extract.SearchTweets, Target: targets.Target{Text: s.Target}, Wanted: s.Range, Now: time.Now().Unix(), Limit: limit,
	})
	for _, item := range items {
		found = append(found, audit.Tweet{ID: item.ID, Second: item.Second})
	}
	return found, downTo, spent(err)
}

func (f *topicFeed) Prepare(all []audit.Slice) (map[audit.Slice][]audit.Tweet, error) {
	place := func(second int64) int {
		i, _ := slices.BinarySearchFunc(f.stored, second, func(t audit.Tweet, second int64) int { return cmp.Compare(t.Second, second) })
		return i
	}
	stored := make(map[audit.Slice][]audit.Tweet)
	for _, s := range all {
		stored[s] = f.stored[place(s.Since):place(s.Until)]
	}
	return stored, nil
}

func (f *topicFeed) Existing(ids []int64) (int, error) {
	var names []string
	for _, id := range ids {
		names = append(names, strconv.FormatInt(id, 10))
	}
	found, err := f.walker().Lookup(f.rig.T.Context(), extract.TweetInfoBulk, names)
	return len(found), spent(err)
}

// auditOnce stores a search of 48,000 tweets less a share of them, in clumps, and audits
// it with 100 requests. For every other seed, the API drops as many during the audit.
func auditOnce(t *testing.T, seed uint64, share float64, clump int) (m audit.Measure, truth float64) {
	config := sandbox.Config{
		Seed: seed, LieRate: 0.03, DropRate: share * float64(seed%2), DropClump: clump,
		Topics: []sandbox.Topic{{Word: "topic", Tweets: 48_000, BurstShare: float64(seed%3) / 4}},
	}
	apptest.Simulate(t, config, func(r *apptest.Rig) {
		keys, keyErr := client.ParseKeys(apptest.Key)
		api, err := client.New(client.Options{BaseURL: r.Env["SORSA_BASE_URL"], Keys: keys, Rate: 20, Transport: r, Isolated: true})
		if err := cmp.Or(keyErr, err); err != nil {
			r.T.Fatal(err)
		}
		defer func() { _ = api.Close() }()
		feed, dice := &topicFeed{rig: r, api: api}, rand.New(rand.NewPCG(seed, 2))
		covered := interval.Between(time.Now().Add(-7*24*time.Hour), time.Now().Add(time.Second))
		cutter := audit.NewCutter(dice)
		cutter.Begin(audit.Slice{Target: "topic", Range: covered})
		all := r.API.Search("topic", time.Time{}, time.Time{})
		slices.Reverse(all)
		for together := range slices.Chunk(all, clump) {
			if dice.Float64() < share {
				continue
			}
			for _, tweet := range together {
				feed.stored = append(feed.stored, audit.Tweet{ID: tweet.ID, Second: tweet.CreatedAt.Unix()})
				cutter.Add(tweet.CreatedAt.Unix())
			}
		}
		feed.Allow(nil, 100)
		m, err = audit.Sample(cutter.Frame(), feed)
		if err != nil || r.API.Stats().Billed > 100 {
			r.T.Fatalf("after %d requests: %v", r.API.Stats().Billed, err)
		}
		truth = float64(len(all)-len(feed.stored)) / float64(len(all))
	})
	return m, truth
}

// SORSA_TEST_SEEDS says in how many worlds each case is tried.
func TestTheIntervalHoldsTheTrueShare(t *testing.T) {
	seeds, err := strconv.Atoi(cmp.Or(os.Getenv("SORSA_TEST_SEEDS"), "1"))
	if err != nil {
		t.Fatal(err)
	}
	for _, share := range []float64{0, 0.01, 0.05, 0.2} {
		for _, clump := range []int{1, 6, 20, 100} {
			if share == 0 && clump > 1 {
				continue
			}
			t.Run(fmt.Sprint(share, " in clumps of ", clump), func(t *testing.T) {
				var outside int
				var width, highest float64
				for seed := uint64(1); seed <= uint64(seeds); seed++ {
					m, truth := auditOnce(t, seed, share, clump)
					if truth < m.MissedLow || truth > m.MissedHigh {
						outside++
					}
					width, highest = width+(m.MissedHigh-m.MissedLow)/float64(seeds), max(highest, m.MissedHigh)
				}
				t.Logf("held in %d of %d; mean width %.4f; highest end %.4f", seeds-outside, seeds, width, highest)
				if outside > seeds/10 || share == 0 && (outside > 0 || highest >= 0.01) || width > 0.06+share {
					t.Fail()
				}
			})
		}
	}
}
