package miniotest

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// Proxy stands between a client and a Server, and can interfere.
type Proxy struct {
	// Endpoint is the proxy's http:// address.
	Endpoint string
	ahead    atomic.Int64
}

// Proxy starts a proxy. Each upload other than the lease's is first shown to
// allow, if that is not nil, with its number from 1; false fails it, with a
// status that clients do not retry.
func (s *Server) Proxy(t testing.TB, allow func(n int, path string) bool) *Proxy {
	t.Helper()
	target, err := url.Parse(s.Endpoint)
	if err != nil {
		t.Fatal(err)
	}
	p := &Proxy{}
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.ModifyResponse = p.shiftDate
	forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	var uploads atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		upload := r.Method == http.MethodPut && !isLease(r)
		if upload && allow != nil && !allow(int(uploads.Add(1)), r.URL.Path) {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	p.Endpoint = server.URL
	return p
}

// AgeLeases makes every lease look older by d to the proxy's clients, which
// saves waiting for a killed worker's lease to expire.
func (p *Proxy) AgeLeases(d time.Duration) { p.ahead.Store(int64(d)) }

func (p *Proxy) shiftDate(resp *http.Response) error {
	if now, err := http.ParseTime(resp.Header.Get("Date")); err == nil && isLease(resp.Request) {
		resp.Header.Set("Date", now.Add(time.Duration(p.ahead.Load())).Format(http.TimeFormat))
	}
	return nil
}

func isLease(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/lease.json") }
