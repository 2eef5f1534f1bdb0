package client

import (
	"errors"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

type canned struct {
	status int
	body   string
}

var (
	working = canned{200, `{"remaining_requests":70,"valid_until":"2027-03-01T00:00:00Z"}`}
	earlier = canned{200, `{"remaining_requests":30,"valid_until":"2027-02-01 00:00:00"}`}
	usedUp  = canned{403, `{"message":"request limit exceeded"}`}
	unpaid  = canned{403, `{"message":"api key not payed"}`}
	missing = canned{403, `{"message":"missing key in request header"}`}
	wrong   = canned{401, `{"message":"bad key ` + keyA + `"}`}
)

func twoKeys(t *testing.T, a, b canned) (*Client, *fakeAPI) {
	t.Helper()
	return fake(t, keyA+","+keyB, func(r *http.Request, _ int) (*http.Response, error) {
		answer := map[string]canned{keyA: a, keyB: b}[r.Header.Get("ApiKey")]
		return reply(answer.status, answer.body)
	})
}

func isNil(err error) bool     { return err == nil }
func isRefused(err error) bool { return errors.Is(err, ErrKeyRefused) }

func TestKeysDropOut(t *testing.T) {
	tests := []struct {
		name   string
		a, b   canned
		want   func(error) bool
		paid   int
		notice string
	}{
		{"one spent", working, usedUp, isNil, 101, "key 2 of 2 dropped out: HTTP 403 Forbidden: request limit exceeded"},
		{"one wrong", wrong, working, isNil, 101, "key 1 of 2 dropped out: HTTP 401 Unauthorized: bad key [redacted]"},
		{"all spent", usedUp, usedUp, paused(ReasonQuota), 2, ""},
		{"spent and refused", unpaid, usedUp, paused(ReasonQuota), 2, ""},
		{"all refused", unpaid, missing, isRefused, 2, ""},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c, api := twoKeys(t, tt.a, tt.b)
				errs := runAll(c, 100, info)
				if count(errs, tt.want) != 100 || api.paid != tt.paid {
					t.Errorf("%d requests, first error %v", api.paid, errs[0])
				}
				if tt.notice != "" && !slices.Equal(c.Notices(), []string{tt.notice}) {
					t.Errorf("notices %q", c.Notices())
				}
			})
		})
	}
}

func TestUsage(t *testing.T) {
	march, february := time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC), time.Date(2027, 2, 1, 0, 0, 0, 0, time.UTC)
	other := func(err error) bool { return err != nil && !isRefused(err) }
	tests := []struct {
		name string
		a, b canned
		want Usage
		err  func(error) bool
	}{
		{"summed", working, earlier, Usage{100, february}, isNil},
		{"one spent", working, usedUp, Usage{70, march}, isNil},
		{"one refused", wrong, working, Usage{70, march}, isNil},
		{"all spent", usedUp, usedUp, Usage{}, isNil},
		{"odd date", canned{200, `{"valid_until":7,"remaining_requests":"5"}`}, usedUp, Usage{Remaining: 5}, isNil},
		{"all refused", wrong, unpaid, Usage{}, isRefused},
		{"failing", working, canned{503, ``}, Usage{}, other},
		{"no count", working, canned{200, `{}`}, Usage{}, other},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c, api := twoKeys(t, tt.a, tt.b)
				got, err := c.Usage(t.Context())
				if got != tt.want || !tt.err(err) || api.paid != 0 {
					t.Errorf("got %v, %v after %d paid requests", got, err, api.paid)
				}
				if n, known := c.Remaining(); err == nil && (n != tt.want.Remaining || !known) {
					t.Errorf("remaining %d, %v", n, known)
				}
			})
		})
	}
}

func TestUsageGivesUpQuickly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, _ := fake(t, keyA, hang)
		start := time.Now()
		if _, err := c.Usage(t.Context()); !errors.Is(err, errTimeout) || time.Since(start) != usageTimeout {
			t.Errorf("%v after %v", err, time.Since(start))
		}
	})
}

func TestRemainingFollowsTheLowestHeader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, _ := fake(t, keyA, func(_ *http.Request, n int) (*http.Response, error) {
			return reply(200, `{}`, "X-Requests-Available", []string{"9", "7", "8"}[n-1])
		})
		if _, known := c.Remaining(); known {
			t.Error("known before any answer")
		}
		runAll(c, 3, info)
		if n, known := c.Remaining(); n != 7 || !known {
			t.Errorf("remaining %d, %v", n, known)
		}
	})
}
