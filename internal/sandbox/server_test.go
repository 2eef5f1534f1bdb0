package sandbox

import (
	"context"
	"encoding/json"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// accepted makes n requests at once and counts the 200s.
func accepted(s *Server, key string, n int) (ok int) {
	for range n {
		if ping(s, key).Code == 200 {
			ok++
		}
	}
	return ok
}

func outcome(rec *httptest.ResponseRecorder) string {
	return str(int64(rec.Code)) + " " + rec.Body.String()
}

func TestKeys(t *testing.T) {
	s := start(Config{Keys: []string{"good"}, UnpaidKeys: []string{"late"}})
	equal(t, "none", outcome(ping(s, "")), `403 {"message":"missing key in request header"}`)
	equal(t, "unpaid", outcome(ping(s, "late")), `403 {"message":"api key not payed"}`)
	equal(t, "wrong", outcome(ping(s, "bad")), `401 {"message":"invalid api key"}`)
	equal(t, "good", ping(s, "good").Code, 200)
	equal(t, "billed", s.Stats().ByKey, map[string]int{"good": 1})

	echo := start(Config{Keys: []string{"good"}, EchoKey: true, HideAvailable: true})
	equal(t, "echo", strings.Contains(ping(echo, "s3cret").Body.String(), "s3cret"), true)
	equal(t, "hidden header", ping(echo, "good").Header().Get("X-Requests-Available"), "")
}

func TestQuota(t *testing.T) {
	s := start(Config{Quota: 3})
	equal(t, "header", ping(s, "k").Header().Get("X-Requests-Available"), "2")
	equal(t, "usage", strings.Contains(ask(s, usageEndpoint, nil).Body.String(), `"remaining_requests":2,`), true)
	equal(t, "the rest", accepted(s, "k", 5), 2)
	equal(t, "spent", outcome(ask(s, usageEndpoint, nil)), `403 {"message":"request limit exceeded"}`)
	equal(t, "another key", accepted(s, "other", 5), 3)
	s.SetQuota("k", 4)
	equal(t, "topped up", accepted(s, "k", 9), 4)
	s.SetQuota("", -1)
	equal(t, "lifted", accepted(s, "other", 9), 9)
}

func TestFixedWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(Config{Limit: Limit{Rate: 20}})
		equal(t, "first window", accepted(s, "a", 25), 20)
		equal(t, "another key", accepted(s, "b", 25), 20)
		refusal := ping(s, "a")
		equal(t, "status", refusal.Code, 429)
		equal(t, "headers", refusal.Header().Get("Retry-After")+refusal.Header().Get("RateLimit"), "")
		waited := 0
		for ; ping(s, "a").Code == 429; waited++ {
			time.Sleep(time.Millisecond)
		}
		between(t, "milliseconds to a reset off the whole second", waited, 1, 999)
		equal(t, "all back at once", accepted(s, "a", 25), 19)
		equal(t, "accepted", len(s.AcceptedAt()), 60)
		equal(t, "refused", s.Stats().Refused, s.Stats().Requests-60)
	})
}

func TestTokenBucket(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(Config{Limit: Limit{Scheme: TokenBucket, Rate: 20, Burst: 100, Minute: 130, Day: 1000}})
		time.Sleep(10 * time.Second)
		h := ping(s, "a").Header()
		equal(t, "policy", h.Get("RateLimit-Policy"), `"key";q=100;w=5, "minute";q=130;w=60, "day";q=1000;w=86400`)
		equal(t, "state", h.Get("RateLimit"), `"key";r=99;t=1, "minute";r=129;t=50, "day";r=999;t=86390`)
		equal(t, "tightest", h.Get("X-RateLimit-Remaining"), "99")
		equal(t, "burst", accepted(s, "a", 120), 99)
		equal(t, "wait for a token", ping(s, "a").Header().Get("Retry-After"), "1")
		time.Sleep(time.Second)
		equal(t, "refill", accepted(s, "a", 30), 20)
		equal(t, "no key item", ask(s, usageEndpoint, nil).Header().Get("RateLimit"), `"minute";r=9;t=49, "day";r=879;t=86389`)
		equal(t, "quota over all keys", accepted(s, "b", 30), 9)

		refusal := ping(s, "b")
		equal(t, "wait for the minute", refusal.Header().Get("Retry-After"), "49")
		equal(t, "body", outcome(refusal), `429 {"error":{"code":"api.quota_exceeded","request_id":"req_184",`+
			`"details":{"quota":"minute","limit":130,"reset_at":"2000-01-01T00:01:00Z","retry_after":49}}}`)
		time.Sleep(49 * time.Second)
		equal(t, "next minute", accepted(s, "b", 30), 30)
	})
}

func TestLatencyAndJitter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, began := start(Config{Latency: 2 * time.Second, Jitter: 50 * time.Millisecond}), time.Now()
		took := make([]int, 400)
		var wg sync.WaitGroup
		for i := range took {
			wg.Go(func() {
				ping(s, "k")
				took[i] = int(time.Since(began).Milliseconds())
			})
		}
		synctest.Wait()
		equal(t, "in flight", s.Stats().InFlight, 400)
		wg.Wait()
		slices.Sort(took)
		between(t, "median", took[200], 1850, 2200)
		between(t, "95th percentile", took[380], 3400, 4400)
		between(t, "last arrival", int(s.AcceptedAt()[399].Sub(began).Milliseconds()), 45, 49)
	})
}

func TestAbandonedRequestIsStillBought(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, began := start(Config{Latency: time.Hour}), time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		r := newRequest("/trends", args{"woeid": "1"})
		r.Header.Set("Idempotency-Key", "once")
		do(s, "k", r.WithContext(ctx))
		equal(t, "held for", time.Since(began), time.Second)
		do(s, "k", r)
		equal(t, "stats", s.Stats(), Stats{
			Requests: 2, Billed: 2, Succeeded: 2, Repeated: 1, IdempotentRepeats: 1, MaxInFlight: 1,
			ByEndpoint: map[string]int{"/trends": 2}, ByKey: map[string]int{"k": 2},
		})
	})
}

func TestFaults(t *testing.T) {
	s, kinds := start(Config{FaultRate: 0.5}), map[string]bool{}
	for range 200 {
		rec := ping(s, "k")
		if kind := outcome(rec); !json.Valid(rec.Body.Bytes()) || !strings.Contains(kind, "score") {
			kinds[kind[:min(len(kind), 10)]] = true
		}
	}
	equal(t, "kinds", kinds, map[string]bool{
		`500 {"mess`: true, `503 {"mess`: true, "200 ": true, "200 <html>": true, "200 {}": true, `200 {"scor`: true,
	})
	between(t, "faults", s.Stats().Faults, 80, 120)
	s.SetFaultRate(0)
	s.ResetStats()
	accepted(s, "k", 20)
	equal(t, "healthy", s.Stats().Succeeded, 20)
}

func TestDroppedConnection(t *testing.T) {
	api := httptest.NewServer(start(Config{FaultRate: 1, Faults: []Fault{DroppedConnection}}))
	defer api.Close()
	r := httptest.NewRequestWithContext(t.Context(), "GET", api.URL+"/trends?woeid=1", nil)
	r.RequestURI = ""
	r.Header.Set("ApiKey", "k")
	if resp, err := api.Client().Do(r); err == nil {
		t.Errorf("got status %d, want a lost connection", resp.StatusCode)
		must(t, resp.Body.Close())
	}
}

func TestOutages(t *testing.T) {
	s := start(Config{})
	b, _ := s.User("demo_b")
	statuses := func() []int {
		return []int{
			ask(s, "/user-tweets", args{"user_id": str(b.ID)}).Code, ask(s, "/search-tweets", latest("(from:demo_b)")).Code,
			ask(s, "/info-batch", args{"usernames": "demo_b"}).Code, ping(s, "k").Code,
		}
	}
	s.SetFailing("demo_b", true)
	equal(t, "one target", statuses(), []int{503, 503, 200, 200})
	s.SetFailing("demo_b", false)
	equal(t, "mended", statuses(), []int{200, 200, 200, 200})
	s.SetDown(true)
	equal(t, "down", statuses(), []int{503, 503, 503, 503})
}

func TestOnRequestMayUseTheServer(t *testing.T) {
	var s *Server
	s = start(Config{OnRequest: func(r Request) { s.SetDown(r.Number > 3 && r.Params.Get("username") == "demo_a") }})
	equal(t, "before the outage", accepted(s, "k", 6), 3)
}
