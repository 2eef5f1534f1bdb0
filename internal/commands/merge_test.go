package commands_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"sorsa-etl/internal/apptest"
)

const userHistory = "SELECT user_id, day(observed_at), followers_count, description FROM user_history"

func TestTheNewestSightingWinsAndHistoryHasEachChange(t *testing.T) {
	simulate(t, func(r *apptest.Rig) {
		importOn(r, 2, profile(1, "a", 5, "bio"), `{"users":[`+profile(2, "b", 5, "")+","+profile(2, "b", 6, "")+`]}`)
		importOn(r, 3, profile(1, "a", 5, "bio"))
		last := []string{profile(1, "a", 7, ""), post(1, "a", `"likes_count":1`), post(1, "a", `"likes_count":2`)}
		importOn(r, 4, last...)
		if again := importOn(r, 4, last...); again.NewRows+again.UpdatedRows > 0 {
			r.T.Errorf("the same file again changed %+v", again.Tables)
		}
		importOn(r, 1, profile(1, "a", 4, "old"))

		expectRows(r, "SELECT id, followers_count, description, day(first_seen_at), day(last_seen_at) FROM users", "1 7 NULL 1 4", "2 6 NULL 2 2")
		expectRows(r, userHistory, "1 1 4 old", "1 2 5 bio", "1 4 7 NULL", "2 2 6 NULL")
		expectRows(r, "SELECT day(observed_at), likes_count FROM tweet_history", "4 2")
	})
}

func TestAnUndatedImportAddsRowsAndOverwritesNone(t *testing.T) {
	simulate(t, func(r *apptest.Rig) {
		importOn(r, 1, profile(1, "a", 5, ""))
		importOn(r, undated, profile(1, "other", 9, "bio"), profile(2, "b", 2, "bio"), profile(3, "c", 3, ""))
		importOn(r, undated, profile(2, "b", 8, ""))
		importOn(r, 2, profile(3, "c", 4, ""))

		expectRows(r, "SELECT username, followers_count, description, day(last_seen_at) FROM users", "a 5 NULL 1", "b 2 bio NULL", "c 4 NULL 2")
		expectRows(r, userHistory, "1 1 5 NULL", "2 NULL 2 bio", "3 NULL 3 NULL", "3 2 4 NULL")
	})
}

func TestAPoorerCopyNeverErasesARicherOne(t *testing.T) {
	rich := func(id int) string {
		return post(id, "whole", `"entities":[{"type":"photo"}],"reply_count":3,"view_count":90,"bookmark_count":2,"likes_count":5,"user":`+profile(id, "a", 5, "bio"))
	}
	poor := func(id int) string {
		member := fmt.Sprintf(`{"id":"%d","username":"a","display_name":"A","verified":false,"protected":false,"profile_image_url":"u"}`, id)
		return post(100+id, "quote", `"quoted_status":`+post(id, "whole", `"entities":[],"reply_count":0,"view_count":0,"bookmark_count":null,"likes_count":6,"user":`+member))
	}
	simulate(t, func(r *apptest.Rig) {
		// 1 and 2 arrive in order of time, 3 and 4 against it, 5 and 6 together.
		importOn(r, 2, rich(1), poor(2), rich(5), poor(5), poor(6), rich(6))
		importOn(r, 3, poor(1), rich(2), rich(3), poor(4))
		importOn(r, 1, poor(3), rich(4))

		expectRows(r, "SELECT count(*), media[1].type, reply_count, view_count, bookmark_count FROM tweets WHERE id < 100 GROUP BY ALL", "6 photo 3 90 2")
		expectRows(r, "SELECT id, likes_count FROM tweets WHERE id < 100", "1 6", "2 5", "3 5", "4 6", "5 6", "6 5")
		expectRows(r, "SELECT count(*), followers_count, description FROM users GROUP BY ALL", "6 5 bio")
	})
}

func TestTheOrderOfImportsDoesNotMatter(t *testing.T) {
	const days, entities = 4, 60
	random := rand.New(rand.NewPCG(1, 2))
	// Values repeat, so some sightings change nothing until an older one arrives.
	var sightings [days][]string
	for id := 1; id <= entities; id++ {
		for day := range days {
			count := 1 + random.IntN(2)
			if random.IntN(4) > 0 {
				author := profile(id, []string{"a", "b"}[random.IntN(2)], count, []string{"", "x", "y"}[random.IntN(3)])
				sightings[day] = append(sightings[day], post(id, "t", fmt.Sprintf(`"entities":[],"likes_count":%d,"user":%s`, count, author)))
			}
		}
	}
	simulate(t, func(r *apptest.Rig) {
		tablesAfter := func(order []int) (rows []string) {
			r.Warehouse = r.T.TempDir()
			for _, day := range order {
				importOn(r, day+1, sightings[day]...)
			}
			for _, table := range []string{"users", "user_history", "tweets", "tweet_history"} {
				rows = append(rows, rowsOf(r, "SELECT * EXCLUDE (_part) FROM "+table)...)
			}
			return rows
		}
		want := tablesAfter([]int{0, 1, 2, 3})
		for _, order := range [][]int{{3, 1, 0, 2}, {1, 3, 2, 0}, {0, 2, 3, 1}} {
			if got := tablesAfter(order); !slices.Equal(got, want) || len(want) < 6*entities {
				r.T.Errorf("the order %v gave %d rows, not the same %d", order, len(got), len(want))
			}
		}
	})
}
