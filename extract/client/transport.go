package client

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

const connectTimeout = 10 * time.Second

// parseBaseURL never quotes the URL, which may have a secret in it.
func parseBaseURL(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http":
		return nil, errors.New("the base URL must look like " + DefaultBaseURL)
	case u.User != nil:
		return nil, errors.New("the base URL must not hold a user name or password")
	case u.RawQuery != "" || u.Fragment != "":
		return nil, errors.New("the base URL must not have a query or a fragment")
	case u.Scheme == "http" && !isLoopback(u.Hostname()):
		return nil, errors.New("the base URL must use https: plain http would expose the key, and is allowed only to this machine")
	}
	return u, nil
}

func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}

// newTransport is used without an http.Client, so nothing follows a redirect.
func newTransport(base *url.URL) *http.Transport {
	dialer := &net.Dialer{Timeout: connectTimeout}
	if base.Scheme == "http" {
		dialer.Control = onlyLoopback
	}
	return &http.Transport{
		Proxy:               chooseProxy,
		DialContext:         dialer.DialContext,
		ForceAttemptHTTP2:   true,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		TLSHandshakeTimeout: connectTimeout,
		MaxIdleConnsPerHost: maxCapacity,
		IdleConnTimeout:     30 * time.Second,
	}
}

// onlyLoopback checks the resolved address, since "localhost" can be set to mean another machine.
func onlyLoopback(_, address string, _ syscall.RawConn) error {
	if host, _, err := net.SplitHostPort(address); err != nil || !isLoopback(host) {
		return errors.New("plain http is allowed only to this machine")
	}
	return nil
}

// chooseProxy picks the proxy, which plain HTTP never gets: it would see the key.
//
// It also stops net/http from repeating a request by itself when a kept connection breaks. That
// repeat would be paid for but neither paced nor counted, and this is the one hook before it.
func chooseProxy(r *http.Request) (*url.URL, error) {
	if written, ok := r.Context().Value(writtenKey{}).(*atomic.Bool); ok && written.Load() {
		return nil, errors.New("the connection closed before the answer")
	}
	if r.URL.Scheme == "http" {
		return nil, nil
	}
	return http.ProxyFromEnvironment(r)
}

type writtenKey struct{}

// trackWrite lets chooseProxy see whether the request has been written once.
func trackWrite(ctx context.Context) context.Context {
	written := new(atomic.Bool)
	ctx = context.WithValue(ctx, writtenKey{}, written)
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { written.Store(true) }})
}
