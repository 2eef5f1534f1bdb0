package client

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func validJSON(body []byte) error { return json.Unmarshal(body, new(struct{})) }

func TestFirstAnswerDecidesRetryCostAndArchive(t *testing.T) {
	type answer = func() (*http.Response, error)
	status := func(code int, body string, header ...string) answer {
		return func() (*http.Response, error) { return reply(code, body, header...) }
	}
	sized := func(length int64, body string) answer {
		return func() (*http.Response, error) {
			resp, err := reply(200, body)
			resp.ContentLength = length
			return resp, err
		}
	}
	broken := func(op string) answer {
		return func() (*http.Response, error) { return nil, &net.OpError{Op: op, Err: errors.New("no luck")} }
	}
	tests := []struct {
		name        string
		first       answer
		sent, spent int
		discarded   []int
		err         string
	}{
		{"success", status(200, `{}`), 1, 1, nil, ""},
		{"400", status(400, `{"message":"bad\ninput\u001b"}`), 1, 1, []int{400}, "HTTP 400 Bad Request: bad input"},
		{"404", status(404, `{"message":"User not found."}`), 1, 1, []int{404}, "User not found."},
		{"other 403", status(403, `{"message":"protected"}`), 1, 1, []int{403}, "protected"},
		{"redirect", status(302, ``, "Location", "https://other.test/"), 1, 1, []int{302}, "not followed"},
		{"503", status(503, `<html>`), 2, 2, []int{503}, ""},
		{"broken body", status(200, `<html>`), 2, 2, []int{200}, ""},
		{"cut-off body", sized(100, `{}`), 2, 2, []int{200}, ""},
		{"announced too large", sized(MaxResponseBytes+1, ``), 1, 1, []int{200}, "larger than 16 MiB"},
		{"found too large", sized(-1, strings.Repeat(" ", MaxResponseBytes+1)), 1, 1, []int{200}, "larger than 16 MiB"},
		{"bare 429", status(429, ``), 2, 2, nil, ""},
		{"429 with Retry-After", status(429, ``, "Retry-After", "1"), 2, 1, nil, ""},
		{"429 with rate headers", status(429, ``, "RateLimit", `"key";r=0;t=1`), 2, 1, nil, ""},
		{"dial error", broken("dial"), 2, 1, nil, ""},
		{"reset connection", broken("read"), 2, 2, nil, ""},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c, api := fake(t, keyA, func(_ *http.Request, n int) (*http.Response, error) {
					if n == 1 {
						return tt.first()
					}
					return reply(200, `{}`)
				})
				var discarded []int
				budget := &countingBudget{limit: 10}
				call := get("/info")
				call.Budget, call.Accept = budget, validJSON
				call.Discard = func(r Response) { discarded = append(discarded, r.Status) }

				resp, err := c.Do(t.Context(), call)
				if tt.err == "" && (err != nil || string(resp.Body) != `{}`) {
					t.Errorf("got %q, %v", resp.Body, err)
				}
				if tt.err != "" && (err == nil || !strings.Contains(err.Error(), tt.err)) {
					t.Errorf("error %v, want %q", err, tt.err)
				}
				if api.paid != tt.sent || budget.spent != tt.spent || !slices.Equal(discarded, tt.discarded) {
					t.Errorf("sent %d, spent %d, discarded %v; want %d, %d, %v",
						api.paid, budget.spent, discarded, tt.sent, tt.spent, tt.discarded)
				}
			})
		})
	}
}

func TestRepeatedPostIsIdentical(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var ids []string
		c, _ := fake(t, keyA, func(r *http.Request, n int) (*http.Response, error) {
			body, _ := io.ReadAll(r.Body)
			if string(body) != `{"q":1}` || r.Header.Get("ApiKey") != keyA || r.URL.String() != "https://api.test/v3/search?a=1&a=2" {
				t.Errorf("attempt %d: %s with body %q", n, r.URL, body)
			}
			ids = append(ids, r.Header.Get("Idempotency-Key"))
			return reply([]int{500, 429, 200, 200}[n-1], `{}`)
		})
		call := Call{Request: Request{http.MethodPost, "/search", url.Values{"a": {"1", "2"}}, []byte(`{"q":1}`)}}
		for range 2 {
			if _, err := c.Do(t.Context(), call); err != nil {
				t.Fatal(err)
			}
		}
		if ids[0] == "" || ids[1] != ids[0] || ids[2] != ids[0] || ids[3] == ids[0] {
			t.Errorf("idempotency keys %q, want three alike and then a new one", ids)
		}
	})
}

func TestBudgetIsExactWithManyInFlight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, api := fake(t, keyA, func(*http.Request, int) (*http.Response, error) { return slowly(200, `{}`) })
		call := get("/info")
		call.Budget = &countingBudget{limit: 70}
		errs := runAll(c, 200, func(int) Call { return call })
		if stopped := count(errs, func(err error) bool { return errors.Is(err, errBudget) }); api.paid != 70 || stopped != 130 {
			t.Errorf("sent %d and stopped %d, want 70 and 130", api.paid, stopped)
		}
	})
}

func count(errs []error, match func(error) bool) int {
	return len(slices.DeleteFunc(slices.Clone(errs), func(err error) bool { return !match(err) }))
}

func TestCancelKeepsThePaidAnswerAndEndsWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, api := fake(t, keyA, func(r *http.Request, _ int) (*http.Response, error) {
			time.Sleep(2 * time.Second)
			if err := r.Context().Err(); err != nil {
				return nil, err
			}
			return reply(200, `{}`)
		})
		cause := errors.New("interrupted")
		ctx, cancel := context.WithCancelCause(t.Context())
		time.AfterFunc(10*time.Millisecond, func() { cancel(cause) })
		results := make(chan error)
		for range 3 {
			go func() { _, err := c.Do(ctx, get("/info")); results <- err }()
		}
		got := []error{<-results, <-results, <-results}
		if want := []error{cause, cause, nil}; !slices.Equal(got, want) || api.paid != 1 {
			t.Errorf("got %v after %d requests, want %v after 1", got, api.paid, want)
		}
	})
}

func hang(r *http.Request, _ int) (*http.Response, error) {
	<-r.Context().Done()
	return nil, r.Context().Err()
}

func TestAbortEndsRequestsInFlight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, api := fake(t, keyA, hang)
		start := time.Now()
		time.AfterFunc(100*time.Millisecond, c.Abort)
		errs := runAll(c, 60, info)
		aborted := count(errs, func(err error) bool { return errors.Is(err, ErrAborted) })
		if took := time.Since(start); aborted != 60 || api.paid != 1 || took != 100*time.Millisecond {
			t.Errorf("%d aborted after %d requests and %v", aborted, api.paid, took)
		}
	})
}

func TestCapacityFollowsRateAndLatency(t *testing.T) {
	tests := []struct {
		keys     string
		latency  time.Duration
		from, to int
	}{
		{keyA, time.Millisecond, 49, 4},
		{keyA, 4 * time.Second, 49, 98},
		{keyA + "," + keyB, 2 * time.Second, 98, 98},
		{keyA, time.Minute, 49, 512},
	}
	for _, tt := range tests {
		synctest.Test(t, func(t *testing.T) {
			c, _ := fake(t, tt.keys, func(*http.Request, int) (*http.Response, error) {
				time.Sleep(tt.latency)
				return reply(200, `{}`)
			})
			from := c.Capacity()
			runAll(c, 500, info)
			if to := c.Capacity(); from != tt.from || to != tt.to {
				t.Errorf("latency %v: capacity went from %d to %d, want %d to %d", tt.latency, from, to, tt.from, tt.to)
			}
		})
	}
}
