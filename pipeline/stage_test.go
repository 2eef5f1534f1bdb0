package pipeline_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
)

const oneDay = 24 * time.Hour

// evenPages is a world whose requests can be counted exactly.
var evenPages = sandbox.Config{Without: sandbox.AllQuirks}

// inWorld runs a test beside the others, on a fake clock.
func inWorld(t *testing.T, config sandbox.Config, test func(*apptest.Rig)) {
	t.Helper()
	t.Parallel()
	apptest.Simulate(t, config, test)
}

func wantEqual[T comparable](r *apptest.Rig, what string, got, want T) {
	r.T.Helper()
	if got != want {
		r.T.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func wantAtMost(r *apptest.Rig, what string, got, most int64) {
	r.T.Helper()
	r.T.Logf("%s: %d, of at most %d", what, got, most)
	if got > most {
		r.T.Errorf("%s: got %d, want at most %d", what, got, most)
	}
}

func wantText(r *apptest.Rig, text any, part string) {
	r.T.Helper()
	if !strings.Contains(fmt.Sprint(text), part) {
		r.T.Errorf("%v does not say %q", text, part)
	}
}

// succeed fails the test if a change to the world was refused.
func succeed(r *apptest.Rig, errs ...error) {
	r.T.Helper()
	for _, err := range errs {
		if err != nil {
			r.T.Fatal(err)
		}
	}
}

func postTweet(r *apptest.Rig, draft sandbox.Draft) sandbox.Tweet {
	r.T.Helper()
	tweet, err := r.API.Post(draft)
	succeed(r, err)
	return tweet
}

func accountID(r *apptest.Rig, handle string) string {
	user, _ := r.API.User(handle)
	return decimal(user.ID)
}

func decimal(id int64) string { return strconv.FormatInt(id, 10) }

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func sleepUntilMidnight(less time.Duration) {
	time.Sleep(time.Until(time.Now().Truncate(oneDay).Add(2*oneDay - less)))
}

func idRange(first, last int64) (ids []int64) {
	for id := first; id <= last; id++ {
		ids = append(ids, id)
	}
	return ids
}

func handleList(users []sandbox.User) (lines string) {
	for _, u := range users {
		lines += "@" + u.Username + "\n"
	}
	return lines
}

// returnedBy selects the tweets that a kind returned.
func returnedBy(kind string) string {
	return "SELECT tweet_id FROM tweet_sources WHERE kind = '" + kind + "'"
}

// searchable returns the true matches of a query since a time.
func searchable(r *apptest.Rig, query string, since time.Time) []int64 {
	return apptest.TweetIDs(r.API.Search(query, since, time.Time{}))
}

// wantLoaded fails unless a kind has returned at least these tweets.
func wantLoaded(r *apptest.Rig, kind string, want []int64) {
	r.T.Helper()
	if missing := apptest.Without(want, r.Ints(returnedBy(kind))); len(missing) > 0 || len(want) == 0 {
		r.T.Errorf("%s lacks %d of %d tweets: %v", kind, len(missing), len(want), missing[:min(5, len(missing))])
	}
}

// answer is a scripted response. The zero answer leaves it to the sandbox.
type answer struct {
	status int
	body   string
}

func ok200(body string) answer { return answer{http.StatusOK, body} }

// intercept answers one endpoint by its cursor.
func intercept(r *apptest.Rig, path string, respond func(cursor string) answer) {
	r.Handler = http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var a answer
		if request.URL.Path == "/v3"+path {
			a = respond(cursorIn(request))
		}
		if a.status == 0 {
			r.API.ServeHTTP(w, request)
			return
		}
		w.WriteHeader(a.status)
		_, _ = io.WriteString(w, a.body)
	})
}

func cursorIn(request *http.Request) string {
	var inputs struct {
		Cursor string `json:"next_cursor"`
	}
	_ = json.Unmarshal(peekBody(request), &inputs)
	return inputs.Cursor + request.URL.Query().Get("next_cursor")
}

func peekBody(request *http.Request) []byte {
	body, _ := io.ReadAll(request.Body)
	request.Body = io.NopCloser(bytes.NewReader(body))
	return body
}

// script is an account that has only the tweets that a test puts on its timeline.
// Tweet 500 was posted just before the settling stretch, and the others follow
// each other by a quarter of an hour.
type script struct {
	*apptest.Rig
	id    string
	start time.Time
}

func newScript(r *apptest.Rig) script {
	user, err := r.API.AddAccount("scripted")
	succeed(r, err)
	return script{r, decimal(user.ID), time.Now()}
}

func (s script) postedAt(id int64) time.Time {
	return s.start.Add(time.Duration(id-500)*15*time.Minute - 12*time.Minute)
}

func (s script) page(next string, ids ...int64) answer {
	tweets := make([]string, len(ids))
	for i, id := range ids {
		tweets[i] = fmt.Sprintf(`{"id":"%d","created_at":%q,"full_text":"hello","entities":[],"user":{"id":%q,"username":"scripted"}}`,
			id, s.postedAt(id).UTC().Format(time.RubyDate), s.id)
	}
	return ok200(fmt.Sprintf(`{"tweets":[%s],"next_cursor":%q}`, strings.Join(tweets, ","), next))
}

// shows makes the timeline these pages.
func (s script) shows(pages ...[]int64) {
	intercept(s.Rig, "/user-tweets", func(cursor string) answer {
		at, _ := strconv.Atoi(cursor)
		return s.page(strconv.Itoa((at+1)%len(pages)), pages[at]...)
	})
}

func (s script) pull(want pipeline.Status, flags ...string) pipeline.Summary {
	s.T.Helper()
	return s.Collect(want, append([]string{"pull", "timeline", s.id}, flags...)...)
}
