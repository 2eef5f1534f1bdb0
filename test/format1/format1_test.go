package format1

import (
	"maps"
	"testing"
	"time"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/pipeline"
)

// A change to the sandbox that moves an id or a cursor would make the fixture useless.
func TestTheSandboxStillServesTheFixturesWorld(t *testing.T) {
	apptest.Simulate(t, Config, func(r *apptest.Rig) {
		time.Sleep(time.Until(Made))
		Change(r.T, r.API)
		Unpack(r.T, r.Warehouse)
		r.Must(pipeline.Done, PausedFollowers...)
		r.Must(pipeline.Done, PausedSearch...)

		for _, handle := range []string{"demo_a", "demo_f"} {
			r.WantIDs("SELECT follower_id FROM follows JOIN users ON id = followed_id WHERE ended_at IS NULL AND username = '"+handle+"'",
				apptest.UserIDs(r.API.Followers(handle)))
		}
		since, until := time.Date(2026, 9, 1, 0, 0, 0, 0, time.UTC), time.Date(2026, 10, 14, 0, 0, 0, 0, time.UTC)
		r.WantIDs("SELECT tweet_id FROM tweet_sources WHERE kind = 'search'", apptest.TweetIDs(r.API.Search("ducklake", since, until)))

		// The fixture has 1 of the 3 pages of followers, and 3 of the 8 pages of the search, whose end takes one more to confirm.
		want := map[string]int{"/followers": 2, "/search-tweets": 6}
		if got := r.API.Stats().ByEndpoint; !maps.Equal(got, want) {
			r.T.Errorf("continuing bought %v, want %v", got, want)
		}
	})
}
