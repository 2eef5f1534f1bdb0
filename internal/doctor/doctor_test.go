package doctor_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/doctor"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
)

// busyWorld has an account and a query like those that the doctor takes on the real API.
func busyWorld(seed uint64) sandbox.Config {
	return sandbox.Config{
		Seed: seed, Latency: 2 * time.Second,
		Accounts: []sandbox.Account{{Handle: "duckdb", Tweets: 400, Retweets: 30, Span: 30 * 24 * time.Hour, Followers: 1500, Mentions: 600}},
		Topics:   []sandbox.Topic{{Word: "duckdb", Tweets: 3000, Span: 5 * 24 * time.Hour, Discussed: 6}},
	}
}

// eachSeed runs a test in as many worlds as SORSA_TEST_SEEDS says.
func eachSeed(t *testing.T, byDefault string, test func(*testing.T, uint64)) {
	seeds, err := strconv.ParseUint(cmp.Or(os.Getenv("SORSA_TEST_SEEDS"), byDefault), 10, 64)
	if err != nil {
		t.Fatal(err)
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { test(t, seed) })
	}
}

func examine(r *apptest.Rig, args ...string) (report doctor.Report, result apptest.Result) {
	r.T.Helper()
	result = r.Run(append([]string{"doctor", "--json"}, args...)...)
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil {
		r.T.Fatalf("%v in %+v", err, result)
	}
	if billed := r.API.Stats().Billed; billed > doctor.MaxRequests {
		r.T.Errorf("it spent %d requests", billed)
	}
	return report, result
}

func wantBroken(r *apptest.Rig, report doctor.Report, want ...string) {
	r.T.Helper()
	if got := report.Named(doctor.Broken); !slices.Equal(got, want) {
		r.T.Errorf("broken: %v, want %v\n%v", got, want, slices.DeleteFunc(report.Checks, func(c doctor.Check) bool {
			return c.Result != doctor.Broken && !slices.Contains(want, c.Name)
		}))
	}
}

func TestItNamesTheBrokenAssumptionAndNoOther(t *testing.T) {
	for _, a := range doctor.Assumptions {
		if !a.Testable() {
			continue
		}
		t.Run(a.Name, func(t *testing.T) {
			eachSeed(t, "1", func(t *testing.T, seed uint64) {
				config := busyWorld(seed)
				config.Breach = a.Name
				apptest.Simulate(t, config, func(r *apptest.Rig) {
					report, result := examine(r)
					wantBroken(r, report, a.Name)
					if result.Status != pipeline.Failed {
						r.T.Errorf("it ended as %s", result.Status)
					}
				})
			})
		})
	}
}

func TestAnAPIThatKeepsToThemBreaksNone(t *testing.T) {
	for name, world := range map[string]func(uint64) sandbox.Config{
		"busy":     busyWorld,
		"built in": func(seed uint64) sandbox.Config { return sandbox.Config{Seed: seed} },
	} {
		t.Run(name, func(t *testing.T) {
			eachSeed(t, "6", func(t *testing.T, seed uint64) {
				config := world(seed)
				config.FaultRate, config.LieRate = float64(seed%3)/10, float64(seed%2)/20
				apptest.Simulate(t, config, func(r *apptest.Rig) {
					report, result := examine(r)
					wantBroken(r, report)
					r.T.Logf("%d requests; untested: %v", report.Requests, report.Named(doctor.Untested))
					if _, err := os.Stat(r.Warehouse); result.Status != pipeline.Done || err == nil {
						r.T.Errorf("it ended as %s, or made a warehouse", result.Status)
					}
					if untested := report.Named(doctor.Untested); name == "busy" && config.FaultRate == 0 && len(untested) > 3 {
						r.T.Errorf("untested: %v", untested)
					}
				})
			})
		})
	}
}

func TestTooLittleDataIsUntested(t *testing.T) {
	apptest.Simulate(t, sandbox.Config{Accounts: []sandbox.Account{{Handle: "silent"}}}, func(r *apptest.Rig) {
		report, _ := examine(r, "--account", "@silent", "--query", "nothingmatches")
		want := []string{"keys", "folder", "disk", "limiter", "missing-targets", "latency", "clock", "billing"}
		if got := report.Named(doctor.Held); !slices.Equal(got, want) {
			r.T.Errorf("held: %v, want %v", got, want)
		}
		wantBroken(r, report)
	})
}

func TestItNeverSpendsMoreThanItSays(t *testing.T) {
	apptest.Simulate(t, sandbox.Config{}, func(r *apptest.Rig) {
		// Two of every three paid requests fail.
		r.Handler = http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			r.API.SetDown(!strings.HasSuffix(request.URL.Path, "/key-usage-info") && r.API.Stats().Billed%3 != 0)
			r.API.ServeHTTP(w, request)
		})
		report, result := examine(r)
		if !strings.Contains(result.Stderr, "at most 60 requests") || report.Requests < 54 || report.Requests != int64(r.API.Stats().Billed) {
			r.T.Errorf("%d requests, after %s", report.Requests, result.Stderr)
		}
		wantBroken(r, report)
	})
}

func TestTheRealResponseHasOurFieldsAndDates(t *testing.T) {
	body, err := os.ReadFile(apptest.Shared(t, "sorsa/search-tweets.json"))
	if err != nil {
		t.Fatal(err)
	}
	apptest.Simulate(t, sandbox.Config{}, func(r *apptest.Rig) {
		r.Handler = http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if strings.HasSuffix(request.URL.Path, "/search-tweets") {
				_, _ = w.Write(body)
				return
			}
			r.API.ServeHTTP(w, request)
		})
		report, _ := examine(r, "--account", sandbox.MissingHandle)
		if held := report.Named(doctor.Held); !slices.Contains(held, "fields") || !slices.Contains(held, "dates") {
			r.T.Errorf("%+v", report.Checks)
		}
	})
}

func TestTheSetUp(t *testing.T) {
	for name, c := range map[string]struct {
		config sandbox.Config
		before func(*apptest.Rig) (args []string)
		broken string
		status pipeline.Status
		free   bool
	}{
		"a refused key": {config: sandbox.Config{Keys: []string{"another"}}, broken: "keys", status: pipeline.KeyRefused, free: true},
		"a spent key": {broken: "keys", status: pipeline.Failed, free: true,
			before: func(r *apptest.Rig) []string { r.API.SetQuota("", 0); return nil }},
		"an API that is down": {broken: "keys", status: pipeline.Failed, free: true,
			before: func(r *apptest.Rig) []string { r.API.SetDown(true); return nil }},
		"one bad key of two": {config: sandbox.Config{Keys: []string{apptest.Key}}, broken: "keys", status: pipeline.Failed,
			before: func(r *apptest.Rig) []string { r.Env["SORSA_API_KEY"] += ",other-key-0123456789"; return nil }},
		"a damaged warehouse": {broken: "folder", status: pipeline.Failed, before: func(r *apptest.Rig) []string {
			r.Warehouse = filepath.Dir(r.Write("sorsa.duckdb", "not a database"))
			return nil
		}},
		"a job's limiter": {broken: "limiter", status: pipeline.Failed, before: func(r *apptest.Rig) []string {
			return []string{"--job", r.Write("job.yaml", "limiter: unix://"+r.Dir+"/absent.sock\nsources: [{kind: users, targets: [duckdb]}]")}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			apptest.Simulate(t, c.config, func(r *apptest.Rig) {
				var args []string
				if c.before != nil {
					args = c.before(r)
				}
				report, result := examine(r, args...)
				wantBroken(r, report, c.broken)
				if result.Status != c.status || c.free != (report.Requests == 0) {
					r.T.Errorf("it ended as %s after %d requests", result.Status, report.Requests)
				}
			})
		})
	}
}

func TestTheSavedReportHasTheAnswersAndNoKey(t *testing.T) {
	apptest.Simulate(t, sandbox.Config{EchoKey: true, Breach: "fields"}, func(r *apptest.Rig) {
		path := filepath.Join(r.Dir, "report.json")
		result := r.Must(pipeline.Failed, "doctor", "--save", path)
		text, err := os.ReadFile(path)
		var saved struct {
			doctor.Report
			Exchanges []doctor.Exchange
		}
		if err := cmp.Or(err, json.Unmarshal(text, &saved)); err != nil {
			r.T.Fatal(err)
		}
		if len(saved.Exchanges) != r.API.Stats().Billed || !strings.Contains(saved.Exchanges[0].Body, "like_count") {
			r.T.Errorf("it has %d of %d answers", len(saved.Exchanges), r.API.Stats().Billed)
		}
		if all := string(text) + result.Stdout + result.Stderr; strings.Contains(all, apptest.Key) {
			r.T.Error("the key shows")
		}
		if !strings.Contains(result.Stdout, "no tweet has likes_count") || !strings.Contains(result.Stdout, "So: Those columns are NULL") {
			r.T.Error(result.Stdout)
		}
	})
}

func TestAMistakeCostsNothing(t *testing.T) {
	apptest.Simulate(t, sandbox.Config{}, func(r *apptest.Rig) {
		for _, args := range [][]string{{"--account", "not a handle"}, {"--query", "(open"}, {"--save", r.Dir}, {"--job", "absent.yaml"}} {
			r.Must(pipeline.Invalid, append([]string{"doctor"}, args...)...)
		}
		if billed := r.API.Stats().Billed; billed != 0 {
			r.T.Errorf("it spent %d requests", billed)
		}
	})
}
