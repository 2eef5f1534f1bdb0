package client

import (
	"bytes"
	"errors"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
)

func TestNewChecksItsOptions(t *testing.T) {
	keys, err := ParseKeys(keyA)
	if err != nil {
		t.Fatal(err)
	}
	base := func(url string) func(*Options) { return func(o *Options) { o.BaseURL = url } }
	tests := []struct {
		name   string
		change func(*Options)
		ok     bool
	}{
		{"https", base("https://api.test/v3/"), true},
		{"http to localhost", base("http://localhost:8080"), true},
		{"http to IPv6 loopback", base("http://[::1]:8080"), true},
		{"http elsewhere", base("http://api.test/v3"), false},
		{"http to a look-alike", base("http://127.0.0.1.api.test"), false},
		{"credentials", base("https://me:secret@api.test"), false},
		{"query", base("https://api.test/?key=secret"), false},
		{"no scheme", base("api.test/v3"), false},
		{"unparsable", base("https://me:secret@api.test:x"), false},
		{"no rate", func(o *Options) { o.Rate = 0 }, false},
		{"NaN rate", func(o *Options) { o.Rate = math.NaN() }, false},
		{"no keys", func(o *Options) { o.Keys = nil }, false},
		{"zero key", func(o *Options) { o.Keys = []Key{{}} }, false},
		{"redis limiter", func(o *Options) { o.Limiter = "redis://:secret@limiter.test/1" }, true},
		{"other limiter", func(o *Options) { o.Limiter = "memcached://:secret@limiter.test" }, false},
	}
	for _, tt := range tests {
		o := Options{BaseURL: "https://api.test/v3", Keys: keys, Rate: 20}
		tt.change(&o)
		c, err := New(o)
		if (err == nil) != tt.ok || err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", tt.name, err)
		}
		if err == nil {
			_ = c.Close()
		}
	}
}

func serve(t *testing.T, handler http.HandlerFunc) *Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return newClient(t, keyA, Options{BaseURL: server.URL, Rate: 1000, Isolated: true})
}

func TestRedirectIsNotFollowed(t *testing.T) {
	var requests atomic.Int32
	c := serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	})
	_, err := c.Do(t.Context(), get("/info"))
	if status, ok := errors.AsType[*StatusError](err); !ok || status.Status != 307 || requests.Load() != 1 {
		t.Errorf("%v after %d requests", err, requests.Load())
	}
}

func TestEveryRequestOnABrokenConnectionIsCounted(t *testing.T) {
	for _, request := range []Request{{Method: http.MethodGet}, {Method: http.MethodPost, Body: []byte(`{}`)}} {
		var requests atomic.Int32
		c := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			if requests.Add(1) == 2 {
				panic(http.ErrAbortHandler)
			}
			_, _ = io.WriteString(w, `{}`)
		})
		budget := &countingBudget{limit: 10}
		for range 2 {
			if _, err := c.Do(t.Context(), Call{Request: request, Budget: budget}); err != nil {
				t.Fatal(err)
			}
		}
		if requests.Load() != 3 || budget.spent != 3 {
			t.Errorf("%s: the server saw %d requests and the budget %d, want 3", request.Method, requests.Load(), budget.spent)
		}
	}
}

// net/http reads the proxy variables once, so this test runs in a process that starts with them.
func TestOnlyHTTPSUsesAProxy(t *testing.T) {
	const proxy = "http://proxy.test:3128"
	if os.Getenv("HTTP_PROXY") != proxy {
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = []string{"HTTP_PROXY=" + proxy, "HTTPS_PROXY=" + proxy}
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return
	}
	for url, proxied := range map[string]bool{"http://LOCALHOST:1/": false, "https://api.test/": true} {
		if got, err := chooseProxy(httptest.NewRequest(http.MethodGet, url, nil)); err != nil || (got != nil) != proxied {
			t.Errorf("%s goes through %v, %v", url, got, err)
		}
	}
}

func TestPlainHTTPDialsOnlyLoopback(t *testing.T) {
	for address, ok := range map[string]bool{"127.0.0.1:80": true, "[::1]:80": true, "192.0.2.1:80": false} {
		if err := onlyLoopback("tcp", address, nil); (err == nil) != ok {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestBodyOfKnownLengthTakesOneAllocation(t *testing.T) {
	body := make([]byte, 100_000)
	reader := bytes.NewReader(nil)
	resp := &http.Response{Body: io.NopCloser(reader), ContentLength: int64(len(body))}
	allocations := testing.AllocsPerRun(10, func() {
		reader.Reset(body)
		if got, err := readBody(resp); err != nil || len(got) != len(body) {
			t.Fatalf("read %d bytes, %v", len(got), err)
		}
	})
	if allocations != 1 {
		t.Errorf("%v allocations", allocations)
	}
}
