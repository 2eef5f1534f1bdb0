package merge

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"sorsa-etl/load/duck"
	"sorsa-etl/schemas"
)

// day is a day of June 2026; 0 is no time at all.
func day(n int) time.Time {
	if n == 0 {
		return time.Time{}
	}
	return time.Date(2026, 6, n, 0, 0, 0, 0, time.UTC)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newWriter(t *testing.T) *Writer {
	t.Helper()
	engine, err := duck.Start(t.TempDir())
	must(t, err)
	must(t, engine.Attach(":memory:", duck.Catalog))
	s, err := engine.Session(t.Context())
	must(t, err)
	t.Cleanup(func() { _, _ = s.Close(), engine.Close() })
	ddl := "CREATE SCHEMA etl;"
	for _, table := range slices.Concat(schemas.Bookkeeping, schemas.All) {
		ddl += table.DDL()
	}
	must(t, s.Exec(ddl))
	return NewWriter(s, 0)
}

// wantRows compares each row's cells, with spaces between them and - for NULL.
func wantRows(t *testing.T, w *Writer, query string, want ...string) {
	t.Helper()
	got, err := duck.All[string](w.session, "SELECT concat_ws(' ', unpack(coalesce(COLUMNS(*)::VARCHAR, '-'))) FROM ("+query+") ORDER BY 1")
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("%s\n got %q, %v\nwant %q", query, got, err, want)
	}
}

// partial is a copy of account 1 such as a tweet holds.
func partial(on int, followers int64) schemas.Change {
	return schemas.Put(schemas.Users, struct {
		ID, FollowersCount      int64
		FirstSeenAt, LastSeenAt time.Time
	}{1, followers, day(on), day(on)})
}

// full is a full copy. Its bio is NULL if absent, and otherwise may be "".
func full(on int, followers int64, bio ...string) schemas.Change {
	change := partial(on, followers)
	change.Row[schemas.Users.Index(schemas.Users.FullOnly)] = schemas.Int(1)
	for _, text := range bio {
		change.Row[schemas.Users.Index("description")] = schemas.Cell{Text: text, Known: true}
	}
	return change
}

func follow(follower int64, on int) schemas.Change {
	return schemas.Put(schemas.Follows, struct {
		FollowerID, FollowedID  int64
		FirstSeenAt, LastSeenAt time.Time
	}{follower, 9, day(on), day(on)})
}

func covered(since, until int) schemas.Change {
	return schemas.Put(schemas.Coverage, struct {
		Kind, Target, Endpoint string
		Since, Until           time.Time
	}{"search", "q", "/e", day(since), day(until)})
}

type fetch struct {
	Kind, Target string
	FetchedAt    time.Time
	TweetID      int64
	Endpoint     string
}

const (
	users   = "SELECT followers_count, description, day(first_seen_at), day(last_seen_at) FROM users"
	entries = "SELECT day(observed_at), followers_count, description FROM user_history"
	follows = "SELECT follower_id, day(first_seen_at), day(last_seen_at), ended_at IS NOT NULL FROM follows"
	ranges  = "SELECT day(since), day(until) FROM etl.coverage"
)

func TestRules(t *testing.T) {
	type changes = []schemas.Change
	for _, test := range []struct {
		name    string
		changes changes
		// want holds each query's rows, with commas between.
		want map[string]string
	}{
		{"the newest wins", changes{full(1, 5, "a"), full(2, 6, "b")}, map[string]string{users: "6 b 1 2", entries: "1 5 a,2 6 b"}},
		{"no change is no entry", changes{full(1, 5, "a"), full(2, 5, "a")}, map[string]string{users: "5 a 1 2", entries: "1 5 a"}},
		{"NULL erases nothing", changes{full(1, 5, "a"), full(2, 6)}, map[string]string{users: "6 a 1 2", entries: "1 5 a,2 6 a"}},
		{"empty text erases", changes{full(1, 5, "a"), full(2, 5, "")}, map[string]string{users: "5 - 1 2", entries: "1 5 a,2 5 -"}},
		{"a partial copy changes counts", changes{full(1, 5, "a"), partial(2, 6)}, map[string]string{users: "6 a 1 2"}},
		{"a late arrival takes its place", changes{full(1, 5), full(3, 7), full(2, 6)}, map[string]string{users: "7 - 1 3", entries: "1 5 -,2 6 -,3 7 -"}},
		{"an older copy does not undo an erasure", changes{full(2, 5, ""), full(1, 5, "a")}, map[string]string{users: "5 - 1 2", entries: "1 5 a,2 5 -"}},
		{"an undated copy leaves a full row", changes{full(1, 5), full(0, 6, "a")}, map[string]string{users: "5 - 1 1", entries: "1 5 -"}},
		{"an undated copy fills a partial row", changes{partial(1, 5), full(0, 6, "a")}, map[string]string{users: "5 a 1 1", entries: "1 5 a"}},
		{"a spell is extended", changes{follow(1, 1), follow(1, 3), follow(1, 2), follow(2, 2)}, map[string]string{follows: "1 1 3 false,2 2 2 false"}},
		{"ranges that touch are joined", changes{covered(1, 2), covered(5, 6), covered(3, 4), covered(2, 3)}, map[string]string{ranges: "1 4,5 6"}},
		{"the last row replaces", changes{
			schemas.Put(schemas.Fetches, fetch{Kind: "k", Target: "a", FetchedAt: day(2)}), schemas.Put(schemas.Fetches, fetch{Kind: "k", Target: "a", FetchedAt: day(1)}),
			schemas.Put(schemas.Fetches, fetch{Kind: "k", Target: "b"}), schemas.Remove(schemas.Fetches, fetch{Kind: "k", Target: "b"}),
		}, map[string]string{"SELECT target, day(fetched_at) FROM etl.fetches": "a 1"}},
		{"the first row stays", changes{
			schemas.Put(schemas.TweetSources, fetch{Kind: "k", Target: "a", Endpoint: "first"}), schemas.Put(schemas.TweetSources, fetch{Kind: "k", Target: "a", Endpoint: "second"}),
		}, map[string]string{"SELECT endpoint FROM tweet_sources": "first"}},
	} {
		// Where the commits fall must not matter.
		for _, size := range []int{1, len(test.changes)} {
			t.Run(fmt.Sprintf("%s, %d to a commit", test.name, size), func(t *testing.T) {
				t.Parallel()
				w := newWriter(t)
				for commit := range slices.Chunk(test.changes, size) {
					must(t, w.Commit(commit...))
				}
				for query, rows := range test.want {
					wantRows(t, w, query, strings.Split(rows, ",")...)
				}
			})
		}
	}
}

func TestOnlyALaterSightingClearsMissingSince(t *testing.T) {
	w := newWriter(t)
	must(t, w.Commit(full(1, 5)))
	must(t, w.session.Exec("UPDATE users SET missing_since = $1", day(3)))
	must(t, w.Commit(full(2, 6), full(0, 7)))
	wantRows(t, w, "SELECT day(missing_since) FROM users", "3")
	must(t, w.Commit(partial(4, 6)))
	wantRows(t, w, "SELECT day(missing_since) FROM users", "-")
}

func TestOnlyALaterSightingOpensANewSpell(t *testing.T) {
	w := newWriter(t)
	must(t, w.Commit(follow(1, 1), follow(1, 2)))
	must(t, w.session.Exec("UPDATE follows SET ended_at = $1", day(3)))
	must(t, w.Commit(follow(1, 2)))
	wantRows(t, w, follows, "1 1 2 true")
	must(t, w.Commit(follow(1, 4)))
	wantRows(t, w, follows, "1 1 2 true", "1 4 4 false")
}

func TestNewRowsFillPartsInOrderWhicheverWayTheyCome(t *testing.T) {
	w := newWriter(t)
	insert := func(from, to int64) {
		must(t, w.Write(func(tx *Tx) error {
			_, err := tx.InsertQuery(schemas.Runs, "SELECT 'run' AS command, range AS id FROM range($1::BIGINT, $2::BIGINT)", from, to)
			return err
		}))
	}
	size := schemas.Runs.PartRows
	insert(0, size-1)
	must(t, w.Commit(schemas.Runs.Put(schemas.Int(size-1)), schemas.Runs.Put(schemas.Int(size))))
	insert(size+1, 2*size+1)
	wantRows(t, w, fmt.Sprintf("SELECT count(*), bool_and(_part = id // %d) FROM etl.runs", size), fmt.Sprint(2*size+1, " true"))
	wantRows(t, w, "SELECT list(part ORDER BY part) FROM etl.unpublished GROUP BY commit_id", "[0, 1]", "[0]", "[1, 2]")
}

func TestFilesOfDifferentUploadsAreMerged(t *testing.T) {
	w := newWriter(t)
	must(t, w.Commit(full(1, 5, "a"), follow(1, 1), follow(2, 1)))
	must(t, w.session.Exec(`INSERT INTO follows SELECT * REPLACE ($1 AS first_seen_at, $1 AS last_seen_at, 1 AS _part) FROM follows WHERE follower_id = 1`, day(2)))
	must(t, w.session.Exec(`INSERT INTO users SELECT * REPLACE (6 AS followers_count, NULL AS description, $1 AS last_seen_at, 1 AS _part) FROM users`, day(2)))
	must(t, w.Write(MergeDuplicates))
	wantRows(t, w, users, "6 a 1 2")
	wantRows(t, w, follows, "1 1 2 false", "2 1 1 false")
	wantRows(t, w, entries, "1 5 a")
	must(t, w.Write(CompleteHistory))
	wantRows(t, w, entries, "1 5 a", "2 6 a")
}
