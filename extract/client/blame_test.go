package client

import (
	"errors"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

func isGivenUp(err error) bool { return errors.Is(err, ErrGaveUp) && !errors.As(err, new(*Pause)) }

// byPath gives one answer on the usage endpoint, and another everywhere else.
func byPath(t *testing.T, usage, paid canned) (*Client, *fakeAPI) {
	t.Helper()
	return fake(t, keyA, func(r *http.Request, _ int) (*http.Response, error) {
		if r.URL.Path == usagePath {
			return reply(usage.status, usage.body)
		}
		return reply(paid.status, paid.body)
	})
}

func TestUsageDecidesWhoIsAtFault(t *testing.T) {
	overloaded, forbidden := canned{503, ``}, canned{403, `{"message":"no"}`}
	isTargets := func(err error) bool { return errors.As(err, new(*StatusError)) }
	tests := []struct {
		name        string
		usage, paid canned
		oneTry      bool
		calls       int
		want        func(error) bool
		requests    int
	}{
		{"five bad targets", working, overloaded, false, 5, isGivenUp, 17},
		{"nineteen bad targets", working, overloaded, false, 19, isGivenUp, 38},
		{"five in an outage", overloaded, overloaded, false, 5, paused(ReasonAPIDown), 13},
		{"known to be bad", working, overloaded, true, 250, isGivenUp, 250},
		{"known to be bad, in an outage", overloaded, overloaded, true, 250, paused(ReasonAPIDown), 50},
		{"403 for the targets", working, forbidden, false, 100, isTargets, 100},
		{"403 for the key", forbidden, forbidden, false, 100, isRefused, 3},
		{"403 from a gateway", canned{403, `<html>`}, canned{403, `<html>`}, false, 100, isRefused, 3},
		{"403 for a spent key", usedUp, forbidden, false, 100, paused(ReasonQuota), 3},
		{"403 while usage fails", overloaded, forbidden, false, 1, paused(ReasonAPIDown), 8},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c, api := byPath(t, tt.usage, tt.paid)
				call := get("/info")
				call.OneTry = tt.oneTry
				errs := runAll(c, tt.calls, func(int) Call { return call })
				if n := count(errs, tt.want); n != tt.calls || api.paid > tt.requests {
					t.Errorf("%d ended as wanted, after %d requests; the first with %v", n, api.paid, errs[0])
				}
			})
		})
	}
}

func TestOnlyARepeatedUnreadableBodyEndsTheTries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, api := fake(t, keyA, func(_ *http.Request, n int) (*http.Response, error) {
			return reply(200, fmt.Sprintf(`{"data":%d}`, n%3))
		})
		call := get("/info")
		call.Accept = func([]byte) error { return errors.New("no tweets") }
		if _, err := c.Do(t.Context(), call); !isGivenUp(err) || api.paid != 4 {
			t.Errorf("%v after %d requests", err, api.paid)
		}
	})
}

func TestAResponseHasTheServersDate(t *testing.T) {
	for header, want := range map[string]time.Time{"Sat, 01 Jan 2000 00:00:07 GMT": time.Date(2000, 1, 1, 0, 0, 7, 0, time.UTC), "soon": {}} {
		synctest.Test(t, func(t *testing.T) {
			c, _ := fake(t, keyA, func(*http.Request, int) (*http.Response, error) { return reply(200, `{}`, "Date", header) })
			if got, err := c.Do(t.Context(), get("/info")); err != nil || !got.Date.Equal(want) || len(c.Notices()) > 0 {
				t.Errorf("%q: got %v, %v and %q", header, got.Date, err, c.Notices())
			}
		})
	}
}

func TestAnEstimateIsNeverGivenAsTheFinalQuota(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		usage := working
		c, _ := fake(t, keyA, func(*http.Request, int) (*http.Response, error) { return reply(usage.status, usage.body) })
		if _, err := c.Usage(t.Context()); err != nil {
			t.Fatal(err)
		}
		runAll(c, 5, info)
		usage = canned{503, ``}
		estimate, _ := c.Remaining()
		if _, known := c.FinalRemaining(t.Context()); known || estimate != 65 {
			t.Errorf("the estimate is %d, and the final figure known: %v", estimate, known)
		}
	})
}
