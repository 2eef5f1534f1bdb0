package limit

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// answer builds an Answer from "Name: value" lines.
func answer(status int, lines ...string) Answer {
	a := Answer{Status: status, Header: http.Header{}}
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ": ")
		a.Header.Add(name, value)
	}
	return a
}

func withBody(a Answer, body string) Answer {
	a.Body = []byte(body)
	return a
}

func always() error { return nil }

func mustAcquire(t *testing.T, p *Pool) Permit {
	t.Helper()
	permit, err := p.Acquire(t.Context(), always)
	if err != nil {
		t.Fatal(err)
	}
	return permit
}

// warmPool returns a pool at 20 a second whose keys have each had a plain answer.
func warmPool(t *testing.T, ids ...string) *Pool {
	t.Helper()
	p := New(Options{IDs: ids, Rate: 20})
	for range ids {
		p.Done(mustAcquire(t, p), answer(200))
	}
	return p
}

// permitsIn counts the permits that come within d while nothing is answered.
func permitsIn(t *testing.T, p *Pool, d time.Duration) int {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), d)
	defer cancel()
	for n := 0; ; n++ {
		if _, err := p.Acquire(ctx, always); err != nil {
			return n
		}
	}
}

func TestWaitAfterAnAnswer(t *testing.T) {
	const keyPolicy = `RateLimit-Policy: "key";q=100;w=5`
	tests := []struct {
		name   string
		answer Answer
		wait   int // whole seconds
	}{
		{"minute spent, one line", answer(200, `RateLimit: "key";r=87;t=1, "minute";r=0;t=42`), 42},
		{"minute spent, two lines", answer(200, `RateLimit: "key";r=87;t=1`, `RateLimit: "minute";r=0;t=42`), 42},
		{"key spent", answer(200, `RateLimit: "key";r=0;t=3`), 3},
		{"key spent, with its policy", answer(200, keyPolicy, `RateLimit: "key";r=0;t=3`), 3},
		{"Retry-After", answer(429, `Retry-After: 20`, `RateLimit: "key";r=15;t=40`), 20},
		{"Retry-After beats a longer reset", answer(429, `Retry-After: 20`, `RateLimit: "key";r=0;t=40`), 20},
		{"Retry-After beats a shorter reset", answer(429, `Retry-After: 20`, keyPolicy, `RateLimit: "key";r=0;t=1`), 20},
		{"Retry-After as a date", answer(429, `Date: Sat, 01 Jan 2000 01:00:00 GMT`, `Retry-After: Sat, 01 Jan 2000 01:00:05 GMT`), 5},
		{"Retry-After in words", answer(429, `Retry-After: soon`, `RateLimit: "key";r=0;t=4`), 4},
		{"Retry-After below zero", answer(429, `Retry-After: -1`, `RateLimit: "key";r=0;t=4`), 4},
		{"wait only in the body", withBody(answer(429), `{"error":{"details":{"quota":"minute","retry_after":7}}}`), 7},
		{"reset only in the body", withBody(answer(429, `Date: Sat, 01 Jan 2000 01:00:00 GMT`), `{"error":{"details":{"reset_at":"2000-01-01T01:00:30Z"}}}`), 30},
		{"trailing comma", answer(200, `RateLimit: "key";r=0;t=5,`), 0},
		{"negative remainder", answer(200, `RateLimit: "key";r=-1`), 0},
		{"display string", answer(200, `RateLimit: "key";r=1;x=%"a"`), 0},
		{"inner list", answer(200, `RateLimit: ("key");r=0;t=5`), 0},
		{"empty policy", answer(200, `RateLimit-Policy: "key";q=0;w=0`), 0},
		{"bad line beside a good one", answer(200, `RateLimit: "key";r=`, `RateLimit: "minute";r=0;t=6`), 6},
		{"bad line beside X- headers", answer(200, `RateLimit: ,`, `X-RateLimit-Remaining: 0`, `X-RateLimit-Reset: 6`), 6},
		{"only X- headers", answer(200, `X-RateLimit-Remaining: 0`, `X-RateLimit-Reset: 9`), 9},
		{"X- reset as a Unix time", answer(200, `Date: Fri, 15 Jan 2027 08:00:00 GMT`, `X-RateLimit-Remaining: 0`, `X-RateLimit-Reset: 1800000011`), 11},
		{"the longest wait that is sat out", answer(429, `Retry-After: 120`), 120},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := warmPool(t, "a")
				p.Done(mustAcquire(t, p), tt.answer)
				start := time.Now()
				mustAcquire(t, p)
				if got := time.Since(start); int(got.Seconds()) != tt.wait {
					t.Errorf("waited %v, want %d s", got, tt.wait)
				}
			})
		})
	}
}

func TestLongWaitBlocks(t *testing.T) {
	tests := []struct {
		name   string
		answer Answer
		quota  string
		wait   time.Duration
	}{
		{"day spent", answer(200, `RateLimit: "key";r=5;t=1, "day";r=0;t=40213`), "day", 40213 * time.Second},
		{"absurd reset", answer(200, `RateLimit: "day";r=0;t=999999999999999`), "day", maxSeconds * time.Second},
		{"named by the body", withBody(answer(429, `Retry-After: 9000`), `{"error":{"code":"api.quota_exceeded","details":{"quota":"month"}}}`), "month", 9000 * time.Second},
		{"named by a header", answer(429, `Retry-After: 9000`, `RateLimit: "day";r=0;t=9000`), "day", 9000 * time.Second},
		{"not named", answer(429, `Retry-After: 121`), "", 121 * time.Second},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := warmPool(t, "a")
				p.Done(mustAcquire(t, p), tt.answer)
				until := time.Now().Add(tt.wait)
				_, err := p.Acquire(t.Context(), always)
				blocked, ok := errors.AsType[*BlockedError](err)
				if !ok || blocked.Quota != tt.quota || !blocked.Until.Equal(until) {
					t.Fatalf("got %v, want the %q quota until %v", err, tt.quota, until)
				}
				if text := err.Error(); !strings.Contains(text, tt.quota) || !strings.Contains(text, until.UTC().Format(time.RFC3339)) {
					t.Errorf("%q does not name the quota and its reset", text)
				}
			})
		})
	}
}

func TestOneRequestIsTriedAfterAReset(t *testing.T) {
	for _, news := range []Answer{answer(200, `RateLimit: "minute";r=1199;t=60`), answer(200)} {
		synctest.Test(t, func(t *testing.T) {
			p := warmPool(t, "a")
			p.Done(mustAcquire(t, p), answer(200, `RateLimit: "minute";r=0;t=42`))
			probe := mustAcquire(t, p)
			if n := permitsIn(t, p, 3*time.Second); n != 0 {
				t.Errorf("%d more permits before the first was answered", n)
			}
			p.Done(probe, news)
			if n := permitsIn(t, p, time.Second); n < 19 {
				t.Errorf("%d permits in the second after %v", n, news.Header)
			}
		})
	}
}

func TestLargeQuotaDoesNotSetThePace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := warmPool(t, "a")
		p.Done(mustAcquire(t, p), answer(200, `RateLimit-Policy: "day";q=200000;w=86400`, `RateLimit: "day";r=180311;t=40213`))
		if n := permitsIn(t, p, 10*time.Second); n < 190 || n > 200 {
			t.Errorf("%d permits in 10 s", n)
		}
	})
}

func TestAllowanceCountsRequestsInFlightAndNeverRises(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := warmPool(t, "a")
		slow, quick := mustAcquire(t, p), mustAcquire(t, p)
		mustAcquire(t, p)
		p.Done(quick, answer(200, `RateLimit: "minute";r=5;t=50`))
		p.Done(slow, answer(200, `RateLimit: "minute";r=900;t=50`))
		if n := permitsIn(t, p, 40*time.Second); n != 3 {
			t.Errorf("%d permits, want 5 less the 2 in flight", n)
		}
	})
}

func TestLateAnswerFromAnEndedWindowIsIgnored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := warmPool(t, "a")
		old := mustAcquire(t, p)
		time.Sleep(30 * time.Second)
		p.Done(mustAcquire(t, p), answer(200, `RateLimit: "minute";r=1000;t=50`))
		p.Done(old, answer(200, `RateLimit: "minute";r=0;t=20`))
		if n := permitsIn(t, p, time.Second); n < 19 {
			t.Errorf("%d permits in a second", n)
		}
	})
}

func TestAnswerWithoutAKeyItemKeepsTheKeysRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := warmPool(t, "a")
		p.Done(mustAcquire(t, p), answer(200, `RateLimit-Policy: "key";q=40;w=5`, `RateLimit: "key";r=39;t=1`))
		p.Done(mustAcquire(t, p), answer(200, `RateLimit-Policy: "day";q=9000;w=86400`, `RateLimit: "day";r=8000;t=900`))
		if n := permitsIn(t, p, 10*time.Second); n < 76 || n > 80 {
			t.Errorf("%d permits in 10 s at 8 a second", n)
		}
	})
}

func TestBurstBelowThePolicyIsNotRunningLow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := warmPool(t, "a")
		for range 20 {
			p.Done(mustAcquire(t, p), answer(200, `RateLimit-Policy: "key";q=8;w=1`, `RateLimit: "key";r=1;t=1`))
		}
		if rate := p.Rate(); rate != 8*headroom {
			t.Errorf("rate %v", rate)
		}
	})
}

func TestSlowsAsTheBurstRunsLow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := warmPool(t, "a")
		for r := 99; r > 5; r -= 3 {
			p.Done(mustAcquire(t, p), answer(200, `RateLimit-Policy: "key";q=100;w=5`, fmt.Sprintf(`RateLimit: "key";r=%d;t=1`, r)))
		}
		if n := permitsIn(t, p, time.Second); n < 2 || n > 10 {
			t.Errorf("%d permits in a second", n)
		}
	})
}

func TestUsageAnswerDoesNotEndTheSlowStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(Options{IDs: []string{"a"}, Rate: 20})
		permit, err := p.AcquireKey(t.Context(), 0)
		if err != nil {
			t.Fatal(err)
		}
		p.Done(permit, answer(200))
		if n := permitsIn(t, p, 2100*time.Millisecond); n != 2*startRate {
			t.Errorf("%d permits in 2 s", n)
		}
	})
}

func TestRetryAfterHoldsCallersThatAlreadyWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := warmPool(t, "a")
		refused := mustAcquire(t, p)
		got := make(chan int)
		for range 10 {
			go func() { got <- permitsIn(t, p, 19*time.Second) }()
		}
		synctest.Wait()
		p.Done(refused, answer(429, `Retry-After: 20`))
		for range 10 {
			if n := <-got; n != 0 {
				t.Errorf("a waiting caller got %d permits", n)
			}
		}
	})
}

func TestWorkGoesToTheKeysThatCanSend(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := warmPool(t, "a", "b", "c")
		p.Done(mustAcquire(t, p), answer(200, `RateLimit: "day";r=0;t=9000`))
		p.Drop(1)
		for range 5 {
			if key := mustAcquire(t, p).Key; key != 2 {
				t.Fatalf("permit for key %d", key)
			}
		}
		if rate := p.Rate(); rate != 20*headroom {
			t.Errorf("rate %v, want one key's", rate)
		}
		p.Drop(2)
		if _, err := p.Acquire(t.Context(), always); !errors.As(err, new(*BlockedError)) {
			t.Errorf("with one blocked key left: %v", err)
		}
		p.Drop(0)
		if _, err := p.Acquire(t.Context(), always); !errors.Is(err, ErrNoKeys) {
			t.Errorf("with no key left: %v", err)
		}
	})
}

func TestRoomThatIsNotAdmittedGoesToTheNextCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := warmPool(t, "a")
		no := errors.New("no")
		if _, err := p.Acquire(t.Context(), func() error { return no }); !errors.Is(err, no) {
			t.Fatal(err)
		}
		start := time.Now()
		mustAcquire(t, p)
		if waited := time.Since(start); waited != 0 {
			t.Errorf("waited %v", waited)
		}
	})
}

func FuzzHeaders(f *testing.F) {
	f.Add(`"key";r=1;x=%"a"`, `"key";q=100;w=5`, "soon")
	f.Add(`"key";r=0;t=999999999999999`, `"key";q=1;w=999999999999999`, "9223372036854775807")
	f.Add(`a;r=@`, `%"`, "-1")
	f.Fuzz(func(t *testing.T, reading, policy, number string) {
		k, now := newKey(20), time.Now()
		a := answer(429, "RateLimit: "+reading, "RateLimit-Policy: "+policy, "Retry-After: "+number,
			"X-RateLimit-Limit: "+number, "X-RateLimit-Remaining: "+number, "X-RateLimit-Reset: "+number)
		k.observe(now, Permit{seq: k.send(now), at: now}, a)
		if rate, delay := k.rate(now), k.delay(now, 1); !(rate > 0 && rate <= 20) || delay <= 0 {
			t.Errorf("rate %v and delay %v right after a request", rate, delay)
		}
	})
}
