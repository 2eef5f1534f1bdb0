package limit

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"
)

// meanLatency is that of the simulated server, jitter included.
const meanLatency = 2.19

func TestFindsALimitOnRequestsInFlight(t *testing.T) {
	tests := []struct {
		most, keys int
		perKey     bool
	}{{25, 1, false}, {5, 1, false}, {35, 1, false}, {25, 2, false}, {25, 2, true}}
	for _, tt := range tests {
		t.Run(fmt.Sprintf("%+v", tt), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newServer(fixedWindow(20), fixedWindow(20))
				s.maxInFlight, s.perKey = tt.most, tt.perKey
				s.drive(t, New(Options{IDs: make([]string, tt.keys), Rate: 20}))
				best := float64(tt.most) / meanLatency
				if tt.perKey {
					best *= float64(tt.keys)
				}
				rate, refused := s.measure(time.Duration(3000/best) * time.Second)
				t.Logf("%.2f of %.2f a second, %.2f%% refused", rate, best, 100*refused)
				if rate < 0.92*best || refused > 0.02 {
					t.Error("want 92% of the best rate, with at most 2% refused")
				}
			})
		})
	}
}

func TestSpeedsUpWhenTheLimitInFlightIsLifted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(fixedWindow(20))
		s.maxInFlight = 25
		s.drive(t, New(Options{IDs: []string{"a"}, Rate: 20}))
		time.Sleep(2 * time.Minute)
		s.mu.Lock()
		s.maxInFlight = 0
		s.mu.Unlock()
		time.Sleep(40 * time.Second)
		if rate, _ := s.measure(time.Minute); rate < 19 {
			t.Errorf("%.2f a second", rate)
		}
	})
}

func TestALimitOnTheRateIsNotTakenForOneInFlight(t *testing.T) {
	for seed := range uint64(20) {
		synctest.Test(t, func(t *testing.T) {
			s := newServer(fixedWindow(20))
			s.random = rand.New(rand.NewPCG(seed, 9))
			s.drive(t, New(Options{IDs: []string{"a"}, Rate: 100}))
			if rate, _ := s.measure(4 * time.Minute); rate < 19 {
				t.Errorf("seed %d: %.2f a second", seed, rate)
			}
		})
	}
}
