package limit

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/dunglas/httpsfv"
)

const (
	// maxSeconds keeps an absurd reset from overflowing a Duration.
	maxSeconds = 10 * 365 * 24 * 60 * 60
	// epochSeconds is where a reset stops being plausible as a delay and becomes a Unix time.
	epochSeconds = 1_000_000_000
)

// Answer is what the server said to one request. The zero value means that no answer came.
type Answer struct {
	Status int
	Header http.Header
	Body   []byte
}

// Announces reports whether the answer carries rate headers or Retry-After.
func (a Answer) Announces() bool {
	for _, name := range []string{"RateLimit", "RateLimit-Policy", "X-RateLimit-Remaining", "Retry-After"} {
		if a.Header.Get(name) != "" {
			return true
		}
	}
	return false
}

// RetryAfter returns the wait that Retry-After asks for, if it is well formed.
func (a Answer) RetryAfter() (time.Duration, bool) {
	value := a.Header.Get("Retry-After")
	if n, ok := wholeNumber(value); ok {
		return seconds(n), true
	}
	at, err := http.ParseTime(value)
	if err != nil {
		return 0, false
	}
	return max(0, at.Sub(a.serverTime())), true
}

// serverTime prefers the server's clock, because the local one may be off.
func (a Answer) serverTime() time.Time {
	if at, err := http.ParseTime(a.Header.Get("Date")); err == nil {
		return at
	}
	return time.Now()
}

// Throttled reports whether the answer is a 429.
func (a Answer) Throttled() bool { return a.Status == http.StatusTooManyRequests }

// served reports whether the request got past the limiter to a working API.
func (a Answer) served() bool {
	return a.Status != 0 && a.Status < http.StatusInternalServerError && !a.Throttled()
}

// policy is the size of one announced limit.
type policy struct {
	quota  int64
	window time.Duration
}

// reading is what one answer said is left of one limit.
type reading struct {
	name      string
	remaining int64
	reset     time.Duration
	size      int64 // X-RateLimit-Limit, which comes without a window
}

func (a Answer) policies() map[string]policy {
	found := map[string]policy{}
	for _, item := range items(a.Header.Values("RateLimit-Policy")) {
		quota, _ := item.number("q")
		window, _ := item.number("w")
		if unit, ok := item.params.Get("qu"); ok && unit != "requests" {
			continue
		}
		if quota > 0 && window > 0 {
			found[item.name] = policy{quota, seconds(window)}
		}
	}
	return found
}

// readings falls back on the X- headers, which only repeat the tightest item of RateLimit.
func (a Answer) readings() []reading {
	var found []reading
	for _, item := range items(a.Header.Values("RateLimit")) {
		remaining, ok := item.number("r")
		if !ok {
			continue
		}
		reset, ok := item.number("t")
		if !ok {
			reset = 1
		}
		found = append(found, reading{name: item.name, remaining: remaining, reset: seconds(reset)})
	}
	if len(found) > 0 {
		return found
	}
	return a.legacyReading()
}

func (a Answer) legacyReading() []reading {
	remaining, ok := wholeNumber(a.Header.Get("X-RateLimit-Remaining"))
	if !ok {
		return nil
	}
	reset, ok := wholeNumber(a.Header.Get("X-RateLimit-Reset"))
	if !ok {
		reset = 1
	}
	if reset > epochSeconds {
		reset = max(0, reset-a.serverTime().Unix())
	}
	r := reading{name: "request", remaining: remaining, reset: seconds(reset)}
	if size, ok := wholeNumber(a.Header.Get("X-RateLimit-Limit")); ok {
		// These headers switch between limits, and only the size tells them apart.
		r.name, r.size = strconv.FormatInt(size, 10)+"-request", size
	}
	return []reading{r}
}

// refusal returns how long a 429 asks the client to wait, and the quota that it blames, if any.
func (a Answer) refusal() (wait time.Duration, quota string, ok bool) {
	var body struct {
		Error struct {
			Details struct {
				Quota      string `json:"quota"`
				ResetAt    string `json:"reset_at"`
				RetryAfter int64  `json:"retry_after"`
			} `json:"details"`
		} `json:"error"`
	}
	_ = json.Unmarshal(a.Body, &body) // The body is optional, and so is each field.
	details := body.Error.Details
	if wait, ok := a.RetryAfter(); ok {
		return wait, details.Quota, true
	}
	if details.RetryAfter > 0 {
		return seconds(details.RetryAfter), details.Quota, true
	}
	if at, err := time.Parse(time.RFC3339, details.ResetAt); err == nil {
		return max(0, at.Sub(a.serverTime())), details.Quota, true
	}
	return 0, "", false
}

// item is a named member of a structured list.
type item struct {
	name   string
	params *httpsfv.Params
}

// items parses each header line by itself, so that a malformed one does not hide the others.
func items(lines []string) []item {
	var found []item
	for _, line := range lines {
		list, err := httpsfv.UnmarshalList([]string{line})
		if err != nil {
			continue
		}
		for _, member := range list {
			it, _ := member.(httpsfv.Item)
			switch name := it.Value.(type) {
			case string:
				found = append(found, item{name, it.Params})
			case httpsfv.Token:
				found = append(found, item{string(name), it.Params})
			}
		}
	}
	return found
}

func (it item) number(param string) (int64, bool) {
	value, _ := it.params.Get(param)
	n, ok := value.(int64)
	return n, ok && n >= 0
}

func wholeNumber(text string) (int64, bool) {
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	return n, err == nil && n >= 0
}

func seconds(n int64) time.Duration { return time.Duration(min(n, maxSeconds)) * time.Second }
