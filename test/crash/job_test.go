package crash

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"sorsa-etl/internal/sandbox"
)

// The job takes about four seconds at this rate: several commits, and enough
// that a kill could cost more than it may.
const (
	jobRate    = 40
	jobLatency = 80 * time.Millisecond
)

// The job's range is fixed, and long settled.
var (
	until = time.Now().UTC().Add(-24 * time.Hour).Truncate(time.Hour)
	since = until.AddDate(0, 0, -60)
)

var timelines = []string{"writer", "cut_short"}

func jobWorld() sandbox.Config {
	return sandbox.Config{
		Now: until, Latency: jobLatency, FaultRate: 0.05,
		Topics: []sandbox.Topic{{Word: "launch", Tweets: 1800, Authors: 100, BurstShare: 0.3, SameSecond: 30}},
		Accounts: []sandbox.Account{
			{Handle: "writer", Tweets: 300, Retweets: 30, Span: 40 * 24 * time.Hour},
			{Handle: "cut_short", Tweets: 200, TimelineEndsAfter: 90, Span: 40 * 24 * time.Hour},
			{Handle: "popular", Followers: 2500},
		},
	}
}

const jobFile = `rate: %[1]d
sources:
  - {name: launch, kind: search, targets: [launch], since: "%[2]s", until: "%[3]s"}
  - {name: team, kind: timeline, targets: [writer, cut_short, demo_missing], since: "%[2]s", until: "%[3]s"}
  - {name: audience, kind: followers, targets: [popular]}
  - name: engagement
    kind: tweets
    sql: SELECT id FROM source_tweets WHERE source = 'launch' ORDER BY id LIMIT %[4]d
`

const lookedUp = 300

// newJobRig returns a rig with job.yaml in its folder, and the job's ground
// truth in its inspector.
func newJobRig(t *testing.T, config sandbox.Config) *rig {
	t.Helper()
	r := newRig(t, config)
	job := fmt.Sprintf(jobFile, jobRate, since.Format(time.RFC3339), until.Format(time.RFC3339), lookedUp)
	must(t, os.WriteFile(filepath.Join(r.Dir, "job.yaml"), []byte(job), 0o666))
	r.exec(`CREATE TABLE true_tweets (kind VARCHAR, target VARCHAR, endpoint VARCHAR, id BIGINT, second BIGINT);
		CREATE TABLE true_follows (follower_id BIGINT, followed_id BIGINT)`)
	r.insert("true_tweets", r.trueTweets())
	r.insert("true_follows", r.trueFollows("popular"))
	return r
}

// newQuickJobRig is for tests that need the job's rows, and not its pace.
func newQuickJobRig(t *testing.T) *rig {
	t.Helper()
	config := jobWorld()
	config.Latency, config.FaultRate = 0, 0
	return newJobRig(t, config)
}

var quickJob = []string{"run", "job.yaml", "--rate", "1000"}

// trueTweets has a row for each tweet and each endpoint that must give it.
func (r *rig) trueTweets() (rows []string) {
	add := func(kind, target, endpoint string, tweet sandbox.Tweet) {
		if !tweet.CreatedAt.Before(since) && tweet.CreatedAt.Before(until) {
			rows = append(rows, fmt.Sprintf("'%s', '%s', '%s', %d, %d", kind, target, endpoint, tweet.ID, tweet.CreatedAt.Unix()))
		}
	}
	for _, tweet := range r.api.Search("launch", since, until) {
		add("search", "launch", "/search-tweets", tweet)
	}
	for _, handle := range timelines {
		user, _ := r.api.User(handle)
		for _, own := range r.api.OwnTweets(handle) {
			if own.ByTimeline {
				add("timeline", strconv.FormatInt(user.ID, 10), "/user-tweets", own.Tweet)
			}
			if own.BySearch {
				add("timeline", strconv.FormatInt(user.ID, 10), "/search-tweets", own.Tweet)
			}
		}
	}
	return rows
}

func (r *rig) trueFollows(handle string) (rows []string) {
	followed, _ := r.api.User(handle)
	for _, follower := range r.api.Followers(handle) {
		rows = append(rows, fmt.Sprintf("%d, %d", follower.ID, followed.ID))
	}
	return rows
}
