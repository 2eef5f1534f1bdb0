package sandbox

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

var (
	testNow = time.Date(2026, 8, 2, 12, 0, 0, 0, time.UTC)
	always  time.Time
)

func start(cfg Config) *Server {
	cfg.Now = testNow
	return New(cfg)
}

type args map[string]string

func (a args) with(name, value string) args {
	a = maps.Clone(a)
	a[name] = value
	return a
}

func latest(query string) args { return args{"query": query, "order": "latest"} }

func about(id int64) args { return args{"tweet_link": str(id)} }

func str(id int64) string { return strconv.FormatInt(id, 10) }

func newRequest(endpoint string, a args) *http.Request {
	if routes[endpoint].method == http.MethodPost {
		body, _ := json.Marshal(a)
		return httptest.NewRequest(http.MethodPost, "/v3"+endpoint, bytes.NewReader(body))
	}
	query := url.Values{}
	for name, value := range a {
		query.Set(name, value)
	}
	if len(a) > 0 {
		endpoint += "?" + query.Encode()
	}
	return httptest.NewRequest(http.MethodGet, endpoint, nil)
}

func do(s *Server, key string, r *http.Request) *httptest.ResponseRecorder {
	r.Header.Set("ApiKey", key)
	rec := httptest.NewRecorder()
	s.ServeHTTP(rec, r)
	return rec
}

func ask(s *Server, endpoint string, a args) *httptest.ResponseRecorder {
	return do(s, "k", newRequest(endpoint, a))
}

// ping is the cheapest billed request.
func ping(s *Server, key string) *httptest.ResponseRecorder {
	return do(s, key, newRequest("/score", args{"username": "demo_a"}))
}

// decode fails on a field that T lacks.
func decode[T any](t *testing.T, rec *httptest.ResponseRecorder) (v T) {
	t.Helper()
	if rec.Code != http.StatusOK {
		t.Fatalf("status %d: %s", rec.Code, rec.Body)
	}
	dec := json.NewDecoder(rec.Body)
	dec.DisallowUnknownFields()
	must(t, dec.Decode(&v))
	return v
}

type wireUser struct {
	ID           string    `json:"id"`
	Username     string    `json:"username"`
	DisplayName  string    `json:"display_name"`
	Description  string    `json:"description"`
	Location     string    `json:"location"`
	CreatedAt    string    `json:"created_at"`
	Followers    int64     `json:"followers_count"`
	Following    int64     `json:"followings_count"`
	Tweets       int64     `json:"tweets_count"`
	Favourites   int64     `json:"favourites_count"`
	Media        int64     `json:"media_count"`
	Verified     bool      `json:"verified"`
	Protected    bool      `json:"protected"`
	CanDM        bool      `json:"can_dm"`
	Sensitive    bool      `json:"possibly_sensitive"`
	Image        string    `json:"profile_image_url"`
	Banner       string    `json:"profile_background_image_url"`
	BioURLs      []string  `json:"bio_urls"`
	Pinned       []string  `json:"pinned_tweet_ids"`
	Score        float64   `json:"score"`
	FollowerDate time.Time `json:"followerDate"`
	OtherDate    time.Time `json:"follower_date"`
}

type wireTweet struct {
	ID           string     `json:"id"`
	CreatedAt    string     `json:"created_at"`
	Text         string     `json:"full_text"`
	Lang         string     `json:"lang"`
	User         wireUser   `json:"user"`
	Retweeted    *wireTweet `json:"retweeted_status"`
	Quoted       *wireTweet `json:"quoted_status"`
	Replies      int64      `json:"reply_count"`
	Retweets     int64      `json:"retweet_count"`
	Likes        int64      `json:"likes_count"`
	Quotes       int64      `json:"quote_count"`
	Bookmarks    *int64     `json:"bookmark_count"`
	Views        *int64     `json:"view_count"`
	IsQuote      bool       `json:"is_quote_status"`
	IsReply      bool       `json:"is_reply"`
	Conversation string     `json:"conversation_id_str"`
	InReplyTo    string     `json:"in_reply_to_tweet_id"`
	InReplyToWho string     `json:"in_reply_to_username"`
	Limited      bool       `json:"is_replies_limited"`
	AI           bool       `json:"made_with_ai"`
	Paid         bool       `json:"paid_partnership"`
	Entities     []Media    `json:"entities"`
}

type wirePage struct {
	Tweets []wireTweet     `json:"tweets"`
	Users  []wireUser      `json:"users"`
	Next   json.RawMessage `json:"next_cursor"`
}

// cursor is empty at the end.
func (p wirePage) cursor() string {
	c := strings.Trim(string(p.Next), `"`)
	if c == "null" || c == "0" || strings.HasPrefix(c, "0|") {
		return ""
	}
	return c
}

func (p wirePage) ids() []int64 {
	return slices.Concat(
		convert(p.Tweets, func(t wireTweet) int64 { return parseID(t.ID) }),
		convert(p.Users, func(u wireUser) int64 { return parseID(u.ID) }))
}

func walkUpTo(t *testing.T, s *Server, endpoint string, a args, limit int) (pages []wirePage) {
	t.Helper()
	for len(pages) < limit {
		p := decode[wirePage](t, ask(s, endpoint, a))
		pages = append(pages, p)
		if p.cursor() == "" {
			break
		}
		a = a.with("next_cursor", p.cursor())
	}
	return pages
}

func walk(t *testing.T, s *Server, endpoint string, a args) []wirePage {
	t.Helper()
	return walkUpTo(t, s, endpoint, a, 2000)
}

// found returns the ids on pages, without junk.
func found(pages []wirePage) []int64 {
	return slices.DeleteFunc(slices.Concat(convert(pages, wirePage.ids)...), func(id int64) bool { return id == 0 })
}

func tweetIDs(tweets []Tweet) []int64 { return convert(tweets, func(t Tweet) int64 { return t.ID }) }

func userIDs(users []User) []int64 { return convert(users, func(u User) int64 { return u.ID }) }

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func between(t *testing.T, what string, got, low, high int) {
	t.Helper()
	if got < low || got > high {
		t.Errorf("%s: got %d, want %d to %d", what, got, low, high)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func publish(t *testing.T, s *Server, d Draft) Tweet {
	t.Helper()
	tweet, err := s.Post(d)
	must(t, err)
	return tweet
}

func countOf[T any](items []T, is func(T) bool) int {
	return len(slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !is(item) }))
}
