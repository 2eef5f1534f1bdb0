package pipeline_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
)

// countUsageCalls counts the free requests from now on.
func countUsageCalls(r *apptest.Rig) *atomic.Int64 {
	calls, next := new(atomic.Int64), r.Handler
	r.Handler = http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if strings.HasSuffix(request.URL.Path, "/key-usage-info") {
			calls.Add(1)
		}
		next.ServeHTTP(w, request)
	})
	return calls
}

func TestAWrongClockIsNamedOnce(t *testing.T) {
	for words, behind := range map[string]time.Duration{"3h0m ahead of": 3 * time.Hour, "10m behind": -10 * time.Minute, "": 5 * time.Second} {
		t.Run(words, func(t *testing.T) {
			inWorld(t, sandbox.Config{ClockBehind: behind, Latency: 2 * time.Second}, func(r *apptest.Rig) {
				warnings := r.Collect(pipeline.Done, manyTargets(r, 30)...).Warnings
				wantEqual(r, "warnings", len(warnings), min(1, len(words)))
				if words != "" {
					wantText(r, warnings, "clock is "+words+" the API's")
				}
			})
		})
	}
}

func TestTargetsThatAlwaysFailAreNoOutage(t *testing.T) {
	for _, n := range []int{5, 15} {
		t.Run(decimal(int64(n)), func(t *testing.T) {
			inWorld(t, sandbox.Config{Latency: 2 * time.Second}, func(r *apptest.Rig) {
				for _, u := range r.API.Crowd(n) {
					r.API.SetFailing(u.Username, true)
				}
				summary := r.Collect(pipeline.Partial, manyTargets(r, n)...)
				wantEqual(r, "failed targets", int(summary.Sources[0].Failed), n)
				wantAtMost(r, "requests", summary.Requests, int64(2*n+14))
			})
		})
	}
}

func TestEveryPaidCallFailingIsAnOutageThoughUsageAnswers(t *testing.T) {
	inWorld(t, sandbox.Config{Latency: 2 * time.Second}, func(r *apptest.Rig) {
		for _, u := range r.API.Crowd(250) {
			r.API.SetFailing(u.Username, true)
		}
		summary := r.Collect(pipeline.Paused, manyTargets(r, 250)...)
		wantEqual(r, "reason", summary.Reason, "api_down")
		wantAtMost(r, "requests", summary.Requests, 36)
	})
}

func TestA403OnEveryCallBlamesTheKey(t *testing.T) {
	for name, from := range map[string]int{"from the start": 1, "from the 100th request": 100} {
		t.Run(name, func(t *testing.T) {
			var api *sandbox.Server
			config := sandbox.Config{Latency: 2 * time.Second, OnRequest: func(request sandbox.Request) {
				if request.Number == from {
					api.SetForbidden("this token is no more")
				}
			}}
			inWorld(t, config, func(r *apptest.Rig) {
				api = r.API
				wantText(r, r.Must(pipeline.KeyRefused, manyTargets(r, 250)...).Err, "this token is no more")
				wantEqual(r, "targets blamed", r.Int("SELECT count(*) FROM etl.unavailable"), 0)
				wantAtMost(r, "refused requests", int64(r.API.Stats().Denied), 6)
			})
		})
	}
}

func TestA403IsTheTargetsWhileUsageAnswers(t *testing.T) {
	inWorld(t, sandbox.Config{}, func(r *apptest.Rig) {
		intercept(r, "/about", func(string) answer { return answer{http.StatusForbidden, `{"message":"not for you"}`} })
		usageCalls := countUsageCalls(r)
		wantEqual(r, "requests", r.SummaryOf(r.Run(manyTargets(r, 250, "--json")...)).Requests, 250)
		wantEqual(r, "targets blamed", r.Int("SELECT count(*) FROM etl.unavailable"), 250)
		wantAtMost(r, "usage calls", usageCalls.Load(), 20)
	})
}

func TestA403InUnknownWordsDropsOnlyItsKey(t *testing.T) {
	const deleted = "deleted-key-0123456789"
	inWorld(t, sandbox.Config{Latency: time.Second}, func(r *apptest.Rig) {
		r.Env["SORSA_API_KEY"] = apptest.Key + "," + deleted
		r.Handler = http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if request.Header.Get("ApiKey") == deleted {
				http.Error(w, `{"message":"this token is no more"}`, http.StatusForbidden)
				return
			}
			r.API.ServeHTTP(w, request)
		})
		wantText(r, r.Collect(pipeline.Done, manyTargets(r, 100)...).Warnings, "key 2 of 2 dropped out")
		wantEqual(r, "rows", r.Int("SELECT count(*) FROM user_about"), 100)
	})
}

func TestALimitOnRequestsInFlightIsFound(t *testing.T) {
	const targets = 3000
	config := sandbox.Realistic()
	config.Users, config.MaxInFlight = targets, 25
	inWorld(t, config, func(r *apptest.Rig) {
		r.Must(pipeline.Done, manyTargets(r, targets, "--max-requests", "4000")...)
		wantAtMost(r, "refused requests", int64(r.API.Stats().Refused), targets/50)
		// At a mean latency of 2.17 s, 25 at a time take 260 s.
		accepted := r.API.AcceptedAt()
		wantAtMost(r, "simulated seconds", int64(accepted[len(accepted)-1].Sub(accepted[0]).Seconds()), 285)
	})
}

func TestAnUnreadableBodyIsBoughtTwiceAndOverloadEightTimes(t *testing.T) {
	for body, requests := range map[string]int64{
		`{"topics":[{"name":"a"}]}`: 2, `{"trends":"none"}`: 2,
		``: 8, `{}`: 8, `{"message":"busy"}`: 8, `<html>`: 8, `{"trends":[{"na`: 8,
	} {
		t.Run(body, func(t *testing.T) {
			inWorld(t, sandbox.Config{}, func(r *apptest.Rig) {
				intercept(r, "/trends", func(string) answer { return ok200(body) })
				wantEqual(r, "requests", r.Collect(pipeline.Partial, "pull", "trends", "1").Requests, requests)
			})
		})
	}
}

func TestWhatIsLeftOnTheKeyIsTrueAfterTheRun(t *testing.T) {
	for name, hidden := range map[string]bool{"with the header": false, "without it": true} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, sandbox.Config{Quota: 1000, HideAvailable: hidden, Latency: 2 * time.Second}, func(r *apptest.Rig) {
				for _, run := range []struct {
					ends pipeline.Status
					args []string
				}{
					{pipeline.Paused, manyTargets(r, 100, "--max-requests", "60")},
					{pipeline.Done, manyTargets(r, 100)},
					{pipeline.Done, []string{"pull", "about", "demo_a", "demo_b"}},
				} {
					left := r.Collect(run.ends, run.args...).RemainingRequests
					if left == nil {
						r.T.Fatal("the summary has no figure")
					}
					wantEqual(r, "left on the key", *left, int64(1000-r.API.Stats().Billed))
				}
			})
		})
	}
}
