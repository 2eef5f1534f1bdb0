package transform_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"sorsa-etl/internal/saved"
	"sorsa-etl/internal/targets"
	"sorsa-etl/schemas"
	"sorsa-etl/transform"
)

var observed = time.Date(2026, 6, 2, 0, 0, 0, 0, time.UTC)

func read(shape transform.Shape, body []byte) transform.Result {
	return transform.Read(shape, transform.Response{Kind: "kind", Target: targets.Target{ID: 1, Subject: 2, Text: "space"}, Endpoint: "/path", ObservedAt: observed, Body: body})
}

func TestTrendsKeepTheirRank(t *testing.T) {
	for _, path := range []string{"../testdata/trends.json", "../../shared/sorsa/trends.json"} {
		t.Run(path, func(t *testing.T) {
			body, err := os.ReadFile(path)
			if errors.Is(err, fs.ErrNotExist) && strings.Contains(path, "shared") {
				t.Skip("needs ../shared beside the checkout")
			}
			var want struct{ Trends []map[string]string }
			if err := errors.Join(err, json.Unmarshal(body, &want)); err != nil {
				t.Fatal(err)
			}
			result := read(transform.Trends, body)
			if len(result.Changes) != len(want.Trends) || len(want.Trends) == 0 || len(result.UnknownFields) > 0 {
				t.Fatalf("got %+v", result)
			}
			for i, trend := range want.Trends {
				for column, cell := range map[string]schemas.Cell{
					"woeid": schemas.Int(1), "rank": schemas.Int(int64(i + 1)), "observed_at": schemas.Time(observed),
					"name": schemas.Text(trend["name"]), "query": schemas.Text(trend["query"]), "url": schemas.Text(trend["url"]),
				} {
					if got := result.Changes[i].Row[schemas.Trends.Index(column)]; got != cell {
						t.Errorf("trend %d: %s is %v, want %v", i+1, column, got, cell)
					}
				}
			}
		})
	}
}

func TestNestingPastTheLimitIsRejectedAndTheRestKept(t *testing.T) {
	const levels = 100
	result := read(transform.Saved, []byte(strings.Repeat(`{"id":"7","full_text":"a","quoted_status":`, levels)+"null"+strings.Repeat("}", levels)))
	tweets := slices.DeleteFunc(result.Changes, func(c schemas.Change) bool { return c.Table != schemas.Tweets })
	if len(tweets) != transform.MaxNesting || len(result.Rejects) != 1 {
		t.Errorf("got %d tweets, %v, %v", len(tweets), result.Rejects, result.Err)
	}
}

func TestABrokenResponseGivesNoRows(t *testing.T) {
	body := seeds(t)[0]
	for length := 0; length < len(body)-1; length += 7 {
		if result := read(transform.Tweets, body[:length]); result.Err == nil || len(result.Changes) > 0 {
			t.Fatalf("cut at %d: %d changes, %v", length, len(result.Changes), result.Err)
		}
	}
}

func seeds(tb testing.TB) [][]byte {
	page, err := os.ReadFile("../testdata/search-tweets.json")
	if err != nil {
		tb.Fatal(err)
	}
	bodies := [][]byte{page}
	for _, text := range []string{
		`{"id":9007199254740993,"full_text":"#a $B @c http://d.example &amp; \ud83d","retweeted_status":{"id":"2","user":null},"entities":[{"type":"\u0000"}]}`,
		`{"users":[{"id":"1","username":"a","bio_urls":["b"],"pinned_tweet_ids":["3"],"score":1.5,"followerDate":"2026-06-01 09:30:00"},{"id":""}]}`,
		`{"trends":[{"name":"a","query":"b"}]}`,
		`{"id":"1a","creator":{"id":"1"},"author":{"id":"2"},"participants":{"admins":[{"id":"1","start":1780000000000}]},"settings":{},"stats":{}}`,
		`{"commented":true,"status":"quoted","tweet":{"id":"1"},"next_cursor":"0"}`,
		"[{\"username\":\"\xff\",\"id\":1}, null,\n\"x\"]\r\n{'id': 1}\n{\"tweets\":[\n{\"tweets\":[]}",
	} {
		bodies = append(bodies, []byte(text))
	}
	return bodies
}

// checkLoadable fails on what DuckDB would refuse, or would store as NULL.
func checkLoadable(t *testing.T, result transform.Result) {
	if result.Err != nil && (len(result.Changes) > 0 || !utf8.ValidString(result.Err.Error())) {
		t.Errorf("%d changes beside the error %q", len(result.Changes), result.Err)
	}
	for _, change := range result.Changes {
		if len(change.Row) != len(change.Table.Columns) {
			t.Fatalf("%s has a row of %d cells", change.Table.Name, len(change.Row))
		}
		for i, column := range change.Table.Columns {
			cell := change.Row[i]
			if !utf8.ValidString(cell.Text) || cell.Known && column.Storage == schemas.AsJSON && !json.Valid([]byte(cell.Text)) ||
				!cell.Known && i < change.Table.KeyLen {
				t.Errorf("%s.%s is %#v", change.Table.Name, column.Name, cell)
			}
		}
	}
}

func FuzzShapes(f *testing.F) {
	shapes := []transform.Shape{
		transform.Tweets, transform.Users, transform.FoundUsers, transform.VerifiedFollowers, transform.Trends, transform.Check,
		transform.Members(schemas.Follows, "followed_id"),
		transform.Related(schemas.TopFollowers, "user_id", "follower_id"), transform.Related(schemas.NewFollows, "followed_id", "follower_id"),
		transform.Observation(schemas.Scores), transform.Observation(schemas.ScoreChanges),
		transform.Observation(schemas.FollowerStats), transform.Observation(schemas.UserAbout),
		transform.ObservationBy(schemas.Articles, "author", "user_id"), transform.ObservationBy(schemas.Spaces, "creator", "creator_id"),
	}
	for _, body := range seeds(f) {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, shape := range shapes {
			checkLoadable(t, read(shape, body))
		}
	})
}

func FuzzSavedFiles(f *testing.F) {
	for _, file := range seeds(f) {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		line := 1
		// The only errors are those of a damaged gzip stream.
		_ = saved.Split(bytes.NewReader(file), func(piece saved.Piece) error {
			if piece.Line < line || piece.Err != nil && json.Valid(file) && file[0] == '{' {
				t.Errorf("after line %d came line %d: %v", line, piece.Line, piece.Err)
			}
			line = piece.Line
			checkLoadable(t, read(transform.Saved, piece.Text))
			return nil
		})
	})
}
