package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"sorsa-etl/extract/limit"
)

// MaxResponseBytes is the largest body that is read, after decompression.
const MaxResponseBytes = 16 << 20

// requestTimeout allows for batches and first-time scores, which can take a minute.
const requestTimeout = 90 * time.Second

var errTimeout = errors.New("timed out")

// exchange is one request's result. Its Answer is not yet scrubbed; its err is.
type exchange struct {
	limit.Answer
	key    int
	err    error // no answer came, or not all of its body
	unsent bool  // the request never left this machine
}

// prepare builds all of a request but its key, so that a bad one fails before anything is spent.
func (c *Client) prepare(r Request) (*http.Request, error) {
	u := c.base.JoinPath(r.Path)
	u.RawQuery = r.Query.Encode()
	req, err := http.NewRequest(r.Method, u.String(), bytes.NewReader(r.Body))
	if err != nil {
		return nil, fmt.Errorf("build request: %w", err)
	}
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", c.userAgent)
	if req.Method == http.MethodPost {
		req.Header.Set("Content-Type", "application/json")
		req.Header.Set("Idempotency-Key", rand.Text())
	}
	return req, nil
}

// send makes one request, and passes what its answer says to the limiter and the keyring.
func (c *Client) send(ctx context.Context, template *http.Request, permit limit.Permit, timeout time.Duration) exchange {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	req := template.Clone(trackWrite(ctx))
	req.Header.Set("ApiKey", c.keys.secret(permit.Key))
	sent := time.Now()
	answer, err := c.roundTrip(req)

	x := exchange{Answer: answer, key: permit.Key, unsent: neverSent(err)}
	switch {
	case err == nil || errors.Is(err, ErrTooLarge):
		x.err = err
	case c.sendCtx.Err() != nil:
		x.err = ErrAborted
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		x.err = fmt.Errorf("%w after %v", errTimeout, timeout)
	default:
		x.err = errors.New(c.scrub.line(err.Error())) // It can quote a malformed answer.
	}
	c.checkClock(x, sent)
	c.checkKey(x)
	c.pool.Done(permit, answer)
	return x
}

func (c *Client) roundTrip(req *http.Request) (answer limit.Answer, err error) {
	req.Body, err = req.GetBody()
	if err != nil {
		return answer, err
	}
	resp, err := c.transport.RoundTrip(req)
	if err != nil {
		return answer, err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.Header.Get(SandboxHeader) != "" {
		c.sawSandbox.Store(true)
	}
	body, err := readBody(resp)
	return limit.Answer{Status: resp.StatusCode, Header: resp.Header, Body: body}, err
}

// readBody returns what it got of a body that was cut off, with the error.
func readBody(resp *http.Response) ([]byte, error) {
	if resp.ContentLength > MaxResponseBytes {
		return nil, ErrTooLarge
	}
	if resp.ContentLength > 0 {
		body := make([]byte, resp.ContentLength)
		n, err := io.ReadFull(resp.Body, body)
		return body[:n], err
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, MaxResponseBytes+1))
	if len(body) > MaxResponseBytes {
		return nil, ErrTooLarge
	}
	return body, err
}

func neverSent(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "dial" || op.Op == "proxyconnect") {
		return true
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted
}

func (x exchange) succeeded() bool { return x.Status/100 == 2 }

// faulty reports whether the network or the server failed, so that a retry may succeed.
func (x exchange) faulty() bool {
	return x.Status == 0 || x.Status >= 500 || x.Status == http.StatusRequestTimeout || x.succeeded() && x.err != nil
}

// message returns the API's own explanation, not yet scrubbed.
func (x exchange) message() string {
	var body struct {
		Message string `json:"message"`
		Error   struct {
			Message string `json:"message"`
		} `json:"error"`
	}
	_ = json.Unmarshal(x.Body, &body) // A gateway's error page has no message to give.
	return cmp.Or(body.Message, body.Error.Message)
}

func (c *Client) response(x exchange) Response {
	if x.succeeded() {
		return Response{Status: x.Status, Body: c.scrub.data(x.Body), Date: x.date()}
	}
	return Response{Status: x.Status, Body: c.scrub.all(x.Body), Date: x.date()}
}

func (c *Client) statusError(x exchange) *StatusError {
	if x.Status/100 == 3 {
		return &StatusError{x.Status, "redirects are not followed, to protect the key; check the base URL"}
	}
	return &StatusError{x.Status, c.scrub.line(x.message())}
}

// failure describes an exchange that did not succeed, as an error that is not a StatusError.
func (c *Client) failure(x exchange) error {
	switch {
	case x.err == nil:
		return errors.New(c.statusError(x).Error())
	case x.Status == 0:
		return x.err
	default:
		return fmt.Errorf("HTTP %d with a cut-off body: %w", x.Status, x.err)
	}
}
