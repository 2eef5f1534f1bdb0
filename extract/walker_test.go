package extract

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"sorsa-etl/extract/client"
	"sorsa-etl/internal/interval"
	"sorsa-etl/internal/targets"
)

// scripted is an API that gives its answers in turn, and the sink of the walk that asks.
type scripted struct {
	t       *testing.T
	answers []string
	// cursors holds the cursor of each request.
	cursors []string
	covered interval.Set
	last    Page
}

func (s *scripted) RoundTrip(request *http.Request) (*http.Response, error) {
	var body struct {
		Cursor string `json:"next_cursor"`
	}
	if request.Body != nil {
		_ = json.NewDecoder(request.Body).Decode(&body) // A GET has none.
	}
	s.cursors = append(s.cursors, body.Cursor+request.URL.Query().Get("next_cursor"))
	recorder := httptest.NewRecorder()
	if len(s.cursors) > len(s.answers) {
		http.Error(recorder, `{"message":"user_id required"}`, http.StatusBadRequest)
	} else {
		_, _ = recorder.WriteString(s.answers[len(s.cursors)-1])
	}
	return recorder.Result(), nil
}

func (s *scripted) Send(page Page) error {
	for _, c := range page.Covered {
		s.covered = s.covered.Add(c.Range)
	}
	s.last = page
	return nil
}

func walkScript(t *testing.T, answers []string, walk func(*scripted, *Walker)) {
	synctest.Test(t, func(t *testing.T) {
		s := &scripted{t: t, answers: answers}
		keys, _ := client.ParseKeys("test-key-0123456789")
		api, err := client.New(client.Options{BaseURL: "http://127.0.0.1:1", Keys: keys, Rate: 20, Transport: s, Isolated: true})
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = api.Close() }()
		walk(s, &Walker{Client: api, Pages: s, TryGo: func(func()) bool { return false }})
		if len(s.cursors) != len(answers) {
			t.Errorf("made %d requests, want %d", len(s.cursors), len(answers))
		}
	})
}

// tweetsAt is a page of tweets whose ids are the seconds in which they were posted.
func tweetsAt(next string, seconds ...int64) string {
	items := make([]string, len(seconds))
	for i, second := range seconds {
		items[i] = fmt.Sprintf(`{"id":"%d","created_at":%q}`, second, interval.Time(second).Format(time.RubyDate))
	}
	return fmt.Sprintf(`{"tweets":[%s],"next_cursor":%q}`, strings.Join(items, ","), next)
}

func TestList(t *testing.T) {
	for name, c := range map[string]struct {
		list    List
		answers []string
		cursors string
		items   int64
		end     string
	}{
		"past an empty page": {List{From: Position{ItemCount: new(int64(3))}},
			[]string{tweetsAt("a", 9, 8), tweetsAt("b"), tweetsAt("", 7)}, ",a,b", 3, "finished"},
		"from a saved place": {List{From: Position{Cursor: "b", Items: 2, Pages: 2, ItemCount: new(int64(3))}},
			[]string{tweetsAt("", 7)}, "b", 3, "finished"},
		"past a false end": {List{},
			[]string{tweetsAt("a", 9), tweetsAt(""), tweetsAt("", 8), tweetsAt("b", 8), tweetsAt("", 7), tweetsAt("", 7)}, ",a,a,a,b,b", 3, "finished"},
		"to an end that an earlier run met": {List{From: Position{EndedAfter: new(int64(8))}}, []string{tweetsAt("", 9, 8)}, "", 2, "finished"},
		"to a renamed cursor":               {List{}, []string{`{"tweets":[{"id":"9"}],"nextCursor":"a"}`}, "", 0, "failed"},
		"to a limit":                        {List{Limit: 3}, []string{tweetsAt("a", 9, 8), tweetsAt("b", 7, 6)}, ",a", 4, "cut"},
		"to what is known":                  {List{KnownUntil: interval.Time(50)}, []string{tweetsAt("a", 70, 60, 40, 30)}, "", 4, "finished"},
		"round a cursor twice":              {List{}, []string{tweetsAt("a", 9), tweetsAt("b", 8), tweetsAt("a", 7)}, ",a,b", 3, "failed"},
	} {
		t.Run(name, func(t *testing.T) {
			walkScript(t, c.answers, func(s *scripted, w *Walker) {
				c.list.Endpoint, c.list.Target, c.list.PerPage = Comments, targets.Target{ID: 1}, TweetsPerPage
				reached, cut, err := w.List(s.t.Context(), c.list)
				end := map[[3]bool]string{{true}: "finished", {1: true}: "cut", {2: true}: "failed"}[[3]bool{s.last.Finished != nil, cut, err != nil}]
				if cursors := strings.Join(s.cursors, ","); cursors != c.cursors || reached.Items != c.items || end != c.end {
					s.t.Errorf("sent %q, read %d items and %s (%v); want %q, %d and %s", cursors, reached.Items, end, err, c.cursors, c.items, c.end)
				}
			})
		})
	}
}

func TestFeedCoversOnlySettledSecondsThatItHasPassed(t *testing.T) {
	for name, c := range map[string]struct {
		endpoint Endpoint
		answers  []string
		want     interval.Range
	}{
		"a search":             {SearchTweets, []string{tweetsAt("a", 950, 800, 700), tweetsAt("b", 600, 400, 400, 300)}, interval.Range{Since: 100, Until: 900}},
		"a list of tweets":     {ListTweets, []string{tweetsAt("a", 950, 800, 700), tweetsAt("b", 600, 400, 300)}, interval.Range{Since: 100, Until: 900}},
		"with an old one atop": {ListTweets, []string{tweetsAt("a", 200, 800, 700), tweetsAt("b", 600, 400, 300)}, interval.Range{Since: 100, Until: 900}},
	} {
		t.Run(name, func(t *testing.T) {
			walkScript(t, c.answers, func(s *scripted, w *Walker) {
				stored := interval.Range{Since: 100, Until: 500}
				s.covered = interval.Set{stored}
				f := &Feed{Endpoint: c.endpoint, Target: targets.Target{Text: "a"}, Wanted: interval.Range{Since: 100, Until: 1000}, Covered: map[Part]interval.Set{Whole: s.covered}, Settled: 900, Now: 1000}
				if err := w.Feed(s.t.Context(), f); err != nil || !slices.Equal(s.covered, interval.Set{c.want}) {
					s.t.Errorf("covered %v (%v), want %v", s.covered, err, c.want)
				}
			})
		})
	}
}

func TestAnOldTweetAtTheEndOfAShortFeedMovesNoCoverage(t *testing.T) {
	withStray, whole := tweetsAt("", 800, 200), tweetsAt("", 800, 700, 600, 400, 300)
	walkScript(t, []string{withStray, whole}, func(s *scripted, w *Walker) {
		s.covered = interval.Set{{Since: 100, Until: 500}}
		f := &Feed{Endpoint: ListTweets, Target: targets.Target{ID: 1}, Wanted: interval.Range{Since: 100, Until: 1000}, Covered: map[Part]interval.Set{Whole: s.covered}, Settled: 900, Now: 1000}
		if err := w.Feed(s.t.Context(), f); err != nil || len(s.cursors) != 2 {
			s.t.Errorf("asked %d times (%v), want 2", len(s.cursors), err)
		}
	})
}
