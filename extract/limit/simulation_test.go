package limit

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// scheme decides a request at its arrival.
type scheme func(now time.Time) Answer

func fixedWindow(limit int) scheme {
	var second int64
	var used int
	return func(now time.Time) Answer {
		if now.Unix() != second {
			second, used = now.Unix(), 0
		}
		used++
		if used > limit {
			return answer(429)
		}
		return answer(200)
	}
}

// tokenBucket announces its limit; legacy restricts it to the X- headers.
func tokenBucket(rate, window float64, legacy bool) scheme {
	burst := rate * window
	tokens, last := burst, time.Now()
	return func(now time.Time) Answer {
		tokens, last = min(burst, tokens+now.Sub(last).Seconds()*rate), now
		a := answer(429, "Retry-After: 1")
		if tokens >= 1 {
			tokens--
			a = answer(200)
		}
		a.Header.Set("X-RateLimit-Limit", fmt.Sprint(burst))
		a.Header.Set("X-RateLimit-Remaining", fmt.Sprint(int(tokens)))
		a.Header.Set("X-RateLimit-Reset", "1")
		if !legacy {
			a.Header.Set("RateLimit-Policy", fmt.Sprintf(`"key";q=%v;w=%v`, burst, window))
			a.Header.Set("RateLimit", fmt.Sprintf(`"key";r=%d;t=1`, int(tokens)))
		}
		return a
	}
}

func minuteQuota(limit int) scheme {
	used := map[int64]int{}
	return func(now time.Time) Answer {
		minute, reset := now.Unix()/60, 60-now.Unix()%60
		if used[minute] == limit {
			return answer(429, fmt.Sprint("Retry-After: ", reset))
		}
		used[minute]++
		return answer(200, fmt.Sprintf(`RateLimit: "minute";r=%d;t=%d`, limit-used[minute], reset))
	}
}

// server has a scheme for each key, jittered arrivals, and a median latency of 2 s.
type server struct {
	mu                sync.Mutex
	keys              []scheme
	random            *rand.Rand
	accepted, refused int

	maxInFlight int // over all keys unless perKey is set; 0 is no limit
	perKey      bool
	inFlight    [2]int
}

func newServer(keys ...scheme) *server {
	return &server{keys: keys, random: rand.New(rand.NewPCG(1, 2))}
}

func (s *server) serve(key int) Answer {
	s.mu.Lock()
	jitter := time.Duration(s.random.Float64() * float64(50*time.Millisecond))
	latency := time.Duration(math.Exp(0.4*s.random.NormFloat64()) * float64(2*time.Second))
	s.mu.Unlock()
	time.Sleep(jitter)
	s.mu.Lock()
	a, group := answer(429), 0
	if s.perKey {
		group = key
	}
	if s.maxInFlight == 0 || s.inFlight[group] < s.maxInFlight {
		a = s.keys[key](time.Now())
	}
	if a.Throttled() {
		s.refused++
		latency = jitter
	} else {
		s.accepted++
		s.inFlight[group]++
		// The place is free while the answer is still on its way.
		time.AfterFunc(latency-jitter, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.inFlight[group]--
		})
	}
	s.mu.Unlock()
	time.Sleep(latency)
	return a
}

// measure returns the accepted requests a second over the next d, and the refused share.
func (s *server) measure(d time.Duration) (rate, refused float64) {
	s.mu.Lock()
	s.accepted, s.refused = 0, 0
	s.mu.Unlock()
	time.Sleep(d)
	s.mu.Lock()
	defer s.mu.Unlock()
	return float64(s.accepted) / d.Seconds(), float64(s.refused) / float64(s.accepted+s.refused)
}

// drive keeps a pool busy until the test ends.
func (s *server) drive(t *testing.T, p *Pool) {
	var wg sync.WaitGroup
	t.Cleanup(wg.Wait)
	wg.Go(func() {
		for {
			permit, err := p.Acquire(t.Context(), always)
			if err != nil {
				return
			}
			wg.Go(func() { p.Done(permit, s.serve(permit.Key)) })
		}
	})
}

// intrude spends the first key at a steady rate for d, as a program that shares nothing would.
func (s *server) intrude(perSecond int, d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(time.Second / time.Duration(perSecond)) {
		s.mu.Lock()
		s.keys[0](time.Now())
		s.mu.Unlock()
	}
}

// memoryScheduler is a Scheduler without files, which can be made to fail.
type memoryScheduler struct {
	mu       sync.Mutex
	schedule schedule
	bookings int
	err      error
}

func (m *memoryScheduler) Book(_ context.Context, _ string, gap time.Duration, n int) (time.Duration, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.bookings++
	if m.err != nil {
		return 0, m.err
	}
	return m.schedule.book(time.Now(), gap, n), nil
}

func (m *memoryScheduler) fail(err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.err = err
}

func (*memoryScheduler) Fallback() (float64, string) { return 0.25, "gone" }
func (*memoryScheduler) Close() error                { return nil }

func TestSteadyRates(t *testing.T) {
	tests := []struct {
		name        string
		limit, keys int
		processes   []float64 // the rate that each was given
		rate        float64
		refused     float64
	}{
		{"one key", 20, 1, []float64{20}, 19, 0.01},
		{"two keys", 20, 2, []float64{20}, 37, 0.01},
		{"two processes", 20, 1, []float64{20, 20}, 18.5, 0.02},
		{"five processes", 20, 1, []float64{20, 20, 20, 20, 20}, 18.5, 0.02},
		{"a slow process beside a fast one", 20, 1, []float64{1, 20}, 18.5, 0.02},
		{"a custom plan", 100, 1, []float64{100}, 95, 0.01},
		{"a rate that is too high", 20, 1, []float64{100}, 17, 0.04},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newServer(fixedWindow(tt.limit), fixedWindow(tt.limit))
				var scheduler Scheduler
				if len(tt.processes) > 1 {
					scheduler = &memoryScheduler{}
				}
				for _, rate := range tt.processes {
					s.drive(t, New(Options{IDs: make([]string, tt.keys), Rate: rate, Scheduler: scheduler}))
				}
				time.Sleep(10 * time.Second)
				rate, refused := s.measure(2 * time.Minute)
				t.Logf("%.2f a second, %.2f%% refused", rate, 100*refused)
				if rate < tt.rate || refused > tt.refused {
					t.Errorf("want at least %v with at most %v%% refused", tt.rate, 100*tt.refused)
				}
			})
		})
	}
}

func TestAnnouncedLimitsAreKeptFromTheStart(t *testing.T) {
	tests := []struct {
		name   string
		scheme func() scheme
		rate   float64
	}{
		{"small burst", func() scheme { return tokenBucket(8, 1, false) }, 7.2},
		{"large burst", func() scheme { return tokenBucket(8, 5, false) }, 7.2},
		{"X- headers only", func() scheme { return tokenBucket(8, 1, true) }, 7.2},
		{"minute quota", func() scheme { return minuteQuota(300) }, 4.9},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newServer(tt.scheme())
				s.drive(t, New(Options{IDs: []string{"a"}, Rate: 20}))
				rate, refused := s.measure(3 * time.Minute)
				t.Logf("%.2f a second, %.2f%% refused", rate, 100*refused)
				if rate < tt.rate || refused > 0 {
					t.Errorf("want at least %v with none refused", tt.rate)
				}
			})
		})
	}
}

func TestBacksOffForAnUnknownProgramAndRecovers(t *testing.T) {
	schemes := map[string]func() scheme{
		"fixed window": func() scheme { return fixedWindow(20) },
		"token bucket": func() scheme { return tokenBucket(20, 5, false) },
	}
	for name, scheme := range schemes {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newServer(scheme())
				s.drive(t, New(Options{IDs: []string{"a"}, Rate: 20}))
				go s.intrude(10, 80*time.Second)
				time.Sleep(20 * time.Second)
				if rate, refused := s.measure(time.Minute); rate < 8.5 || rate > 11.5 || refused > 0.05 {
					t.Errorf("beside it: %.2f a second, %.1f%% refused", rate, 100*refused)
				}
				time.Sleep(20 * time.Second)
				if rate, _ := s.measure(time.Minute); rate < 19 {
					t.Errorf("after it: %.2f a second", rate)
				}
			})
		})
	}
}

func TestFailedShareMeansACautiousRateAndOneNotice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, scheduler, notices := newServer(fixedWindow(20)), &memoryScheduler{}, make(chan string, 100)
		s.drive(t, New(Options{IDs: []string{"a"}, Rate: 20, Scheduler: scheduler, Notify: func(text string) { notices <- text }}))
		time.Sleep(10 * time.Second)
		scheduler.fail(context.DeadlineExceeded)
		if rate, _ := s.measure(time.Minute); rate < 4.5 || rate > 5 {
			t.Errorf("while it fails: %.2f a second", rate)
		}
		scheduler.fail(nil)
		time.Sleep(schedulerRetry)
		if rate, _ := s.measure(time.Minute); rate < 19 {
			t.Errorf("once it is back: %.2f a second", rate)
		}
		if len(notices) != 1 {
			t.Errorf("%d notices", len(notices))
		}
	})
}

func TestHighRatesBookManyTurnsAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		scheduler := &memoryScheduler{}
		p := New(Options{IDs: []string{"a"}, Rate: 100_000, Scheduler: scheduler})
		start := time.Now()
		for range 50_000 {
			p.Done(mustAcquire(t, p), Answer{Status: 200})
		}
		if took := time.Since(start); took > 550*time.Millisecond || scheduler.bookings > 110 {
			t.Errorf("took %v and %d bookings", took, scheduler.bookings)
		}
	})
}
