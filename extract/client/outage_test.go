package client

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func paused(reason string) func(error) bool {
	return func(err error) bool {
		pause, ok := errors.AsType[*Pause](err)
		return ok && pause.Reason == reason && pause.Detail != ""
	}
}

func TestOutagePausesAfterFewRequests(t *testing.T) {
	status := func(code int, header ...string) func(*http.Request, int) (*http.Response, error) {
		return func(*http.Request, int) (*http.Response, error) { return reply(code, ``, header...) }
	}
	usageWorks := func(r *http.Request, _ int) (*http.Response, error) {
		if r.URL.Path == usagePath {
			return reply(200, `{"remaining_requests":5}`)
		}
		return reply(503, ``)
	}
	//nolint:bodyclose // The client under test closes these responses.
	tests := []struct {
		name     string
		answer   func(*http.Request, int) (*http.Response, error)
		targets  int
		reason   string
		requests int
		within   time.Duration
	}{
		{"503, one target", status(503), 1, ReasonAPIDown, 8, 20 * time.Second},
		{"503, three targets", status(503), 3, ReasonAPIDown, 24, 25 * time.Second},
		{"503, many targets", status(503), 500, ReasonAPIDown, 20, 20 * time.Second},
		{"503 on all but usage", usageWorks, 500, ReasonAPIDown, 20, 20 * time.Second},
		{"503 for an hour", status(503, "Retry-After", "3600"), 1, ReasonAPIDown, 1, 20 * time.Second},
		{"no answers", hang, 500, ReasonAPIDown, 60, 6 * time.Minute},
		{"bare 429, one target", status(429), 1, ReasonRateLimited, 20, 20 * time.Second},
		{"bare 429, many targets", status(429), 500, ReasonRateLimited, 35, 20 * time.Second},
		{"429 with short waits", status(429, "Retry-After", "10"), 500, ReasonRateLimited, 5, time.Minute},
		{"429 with a long wait", status(429, "Retry-After", "3600"), 500, ReasonQuota, 1, time.Second},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c, api := fake(t, keyA, tt.answer)
				start := time.Now()
				errs := runAll(c, tt.targets, info)
				took := time.Since(start)
				t.Logf("%d requests in %v: %v", api.paid, took, errs[0])
				if n := count(errs, paused(tt.reason)); n != tt.targets || api.paid > tt.requests || took > tt.within {
					t.Errorf("%d paused; want all, within %d requests and %v", n, tt.requests, tt.within)
				}
			})
		})
	}
}

func TestBadTargetsFailOnlyThemselves(t *testing.T) {
	tests := []struct{ targets, bad int }{{1, 1}, {3, 1}, {3, 3}, {500, 1}, {500, 10}}
	for _, tt := range tests {
		t.Run(fmt.Sprintf("%d of %d", tt.bad, tt.targets), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c, _ := fake(t, keyA, func(r *http.Request, _ int) (*http.Response, error) {
					if r.URL.Path == "/v3/bad" {
						return reply(503, `{"message":"overloaded"}`)
					}
					return slowly(200, `{}`)
				})
				start := time.Now()
				errs := runAll(c, tt.targets, func(i int) Call {
					if i < tt.bad {
						return get("/bad")
					}
					return get("/info")
				})
				for i, err := range errs {
					own := err != nil && strings.Contains(err.Error(), "overloaded") &&
						!errors.As(err, new(*Pause)) && !errors.As(err, new(*StatusError))
					if i < tt.bad && !own || i >= tt.bad && err != nil {
						t.Fatalf("target %d: %v", i, err)
					}
				}
				if took := time.Since(start); tt.targets <= 3 && took > 12*time.Second {
					t.Errorf("took %v", took)
				}
			})
		})
	}
}

func TestSlowBadTargetFailsWithinTwentySeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, _ := fake(t, keyA, func(r *http.Request, _ int) (*http.Response, error) {
			if r.URL.Path == usagePath {
				return slowly(200, `{}`)
			}
			return slowly(503, ``)
		})
		start := time.Now()
		_, err := c.Do(t.Context(), get("/info"))
		if took := time.Since(start); err == nil || errors.As(err, new(*Pause)) || took > 20*time.Second {
			t.Errorf("%v after %v", err, took)
		}
	})
}

func TestShortOutageIsRiddenOut(t *testing.T) {
	for _, targets := range []int{1, 500} {
		synctest.Test(t, func(t *testing.T) {
			back := time.Now().Add(10 * time.Second)
			c, _ := fake(t, keyA, func(*http.Request, int) (*http.Response, error) {
				if time.Now().Before(back) {
					return reply(502, ``)
				}
				return slowly(200, `{}`)
			})
			if err := errors.Join(runAll(c, targets, info)...); err != nil {
				t.Errorf("%d targets: %.200v", targets, err)
			}
		})
	}
}

func TestFrequentFaultsFailNoTarget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, api := fake(t, keyA, func(_ *http.Request, n int) (*http.Response, error) {
			if rand.New(rand.NewPCG(uint64(n), 7)).IntN(5) == 0 {
				return reply(500, ``)
			}
			return slowly(200, `{}`)
		})
		start := time.Now()
		if err := errors.Join(runAll(c, 1000, info)...); err != nil {
			t.Errorf("%.200v", err)
		}
		if rate := float64(api.paid) / time.Since(start).Seconds(); api.paid < 1200 || rate < 17 {
			t.Errorf("%d attempts at %.1f a second", api.paid, rate)
		}
	})
}

func TestRefusalsUseUpNoTries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, api := fake(t, keyA, func(_ *http.Request, n int) (*http.Response, error) {
			switch {
			case n < maxTries:
				return reply(500, ``)
			case n < 2*maxTries:
				return reply(429, ``)
			default:
				return reply(200, `{}`)
			}
		})
		if _, err := c.Do(t.Context(), get("/info")); err != nil || api.paid != 2*maxTries {
			t.Errorf("%v after %d requests", err, api.paid)
		}
	})
}

func TestTimeOutIsRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, _ := fake(t, keyA, func(r *http.Request, n int) (*http.Response, error) {
			if n == 1 {
				return hang(r, n)
			}
			return reply(200, `{}`)
		})
		start := time.Now()
		_, err := c.Do(t.Context(), get("/info"))
		if took := time.Since(start); err != nil || took.Round(time.Second) != 90*time.Second {
			t.Errorf("%v after %v", err, took)
		}
	})
}

func TestLastAnswerOfAQuotaIsKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, api := fake(t, keyA, func(*http.Request, int) (*http.Response, error) {
			return reply(200, `{}`, "RateLimit", `"day";r=0;t=40213`)
		})
		if _, err := c.Do(t.Context(), get("/info")); err != nil {
			t.Fatal(err)
		}
		_, err := c.Do(t.Context(), get("/info"))
		want := Pause{ReasonQuota, "the day quota is used up until 2000-01-01T11:10:13Z", time.Now().Add(40213 * time.Second)}
		if pause, ok := errors.AsType[*Pause](err); !ok || *pause != want || api.paid != 1 {
			t.Errorf("%v after %d requests", err, api.paid)
		}
	})
}
