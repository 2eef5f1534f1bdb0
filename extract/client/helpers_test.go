package client

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	keyA      = "secret-key-aaaa"
	keyB      = "secret-key-bbbb"
	usagePath = "/v3/key-usage-info"
)

// fakeAPI answers without a network, and counts the paid requests.
type fakeAPI struct {
	answer func(r *http.Request, n int) (*http.Response, error)

	mu   sync.Mutex
	paid int
}

func (f *fakeAPI) RoundTrip(r *http.Request) (*http.Response, error) {
	f.mu.Lock()
	if r.URL.Path != usagePath {
		f.paid++
	}
	n := f.paid
	f.mu.Unlock()
	return f.answer(r, n)
}

// reply builds a response; header is names and values in turn.
func reply(status int, body string, header ...string) (*http.Response, error) {
	resp := &http.Response{
		StatusCode: status, Header: http.Header{},
		Body: io.NopCloser(strings.NewReader(body)), ContentLength: int64(len(body)),
	}
	for i := 0; i < len(header); i += 2 {
		resp.Header.Add(header[i], header[i+1])
	}
	return resp, nil
}

func newClient(t *testing.T, keys string, o Options) *Client {
	t.Helper()
	var err error
	o.Keys, err = ParseKeys(keys)
	if err != nil {
		t.Fatal(err)
	}
	c, err := New(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func fake(t *testing.T, keys string, answer func(r *http.Request, n int) (*http.Response, error)) (*Client, *fakeAPI) {
	t.Helper()
	api := &fakeAPI{answer: answer}
	return newClient(t, keys, Options{BaseURL: "https://api.test/v3", Rate: 20, Transport: api, Isolated: true}), api
}

func get(path string) Call { return Call{Request: Request{Method: http.MethodGet, Path: path}} }

// runAll does n calls on 50 workers and returns each one's error.
func runAll(c *Client, n int, call func(i int) Call) []error {
	errs := make([]error, n)
	slots := make(chan struct{}, 50)
	var wg sync.WaitGroup
	for i := range n {
		slots <- struct{}{}
		wg.Go(func() {
			_, errs[i] = c.Do(context.Background(), call(i))
			<-slots
		})
	}
	wg.Wait()
	return errs
}

func info(int) Call { return get("/info") }

// slowly answers after the API's usual latency.
func slowly(status int, body string) (*http.Response, error) {
	time.Sleep(2 * time.Second)
	return reply(status, body)
}

// countingBudget allows limit attempts, and then fails Wait with errBudget.
type countingBudget struct {
	mu           sync.Mutex
	limit, spent int
}

var errBudget = &Pause{Reason: "budget", Detail: "the budget is spent"}

func (b *countingBudget) Wait(context.Context) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.spent >= b.limit {
		return errBudget
	}
	return nil
}

func (b *countingBudget) Take() (bool, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.spent >= b.limit {
		return false, nil
	}
	b.spent++
	return true, nil
}

func (b *countingBudget) Refund() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.spent--
}
