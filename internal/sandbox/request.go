package sandbox

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// Request is a request as the sandbox understood it.
type Request struct {
	// Number counts arrivals from 1, refused ones included.
	Number int
	Method string
	// Endpoint is the path without /v3 and without a trailing value, such as "/followers".
	Endpoint string
	Key      string
	// Params holds the query string of a GET or the JSON body of a POST. A value
	// in the path is under "user_handle" or "user_id".
	Params         url.Values
	IdempotencyKey string

	malformed bool
}

var pathParams = map[string]string{"/username-to-id": "user_handle", "/id-to-username": "user_id"}

func readRequest(r *http.Request) Request {
	req := Request{
		Method:         r.Method,
		Endpoint:       strings.TrimPrefix(r.URL.Path, "/v3"),
		Key:            r.Header.Get("ApiKey"),
		Params:         r.URL.Query(),
		IdempotencyKey: r.Header.Get("Idempotency-Key"),
	}
	if r.Method == http.MethodPost {
		var err error
		req.Params, err = readBody(r.Body)
		req.malformed = err != nil
	}
	for endpoint, name := range pathParams {
		if value, ok := strings.CutPrefix(req.Endpoint, endpoint+"/"); ok {
			req.Endpoint, req.Params = endpoint, url.Values{name: {value}}
		}
	}
	return req
}

func readBody(body io.Reader) (url.Values, error) {
	params := url.Values{}
	if body == nil {
		return params, errors.New("no body")
	}
	raw, err := io.ReadAll(io.LimitReader(body, 1<<20))
	if err != nil {
		return params, err
	}
	var fields map[string]json.RawMessage
	err = json.Unmarshal(raw, &fields)
	for name, value := range fields {
		if values := bodyValues(name, value); values != nil {
			params[name] = values
		}
	}
	return params, err
}

// bodyValues reads a field of the type that the spec gives it. One of another
// type is ignored, like an unknown one.
func bodyValues(name string, raw json.RawMessage) []string {
	var one string
	var many []string
	switch {
	case strings.HasPrefix(name, "min_"):
		return []string{string(raw)}
	case name == "tweet_links" && json.Unmarshal(raw, &many) == nil:
		return many
	case name != "tweet_links" && json.Unmarshal(raw, &one) == nil:
		return []string{one}
	}
	return nil
}

// fingerprint is equal for requests that buy the same thing.
func (r Request) fingerprint() uint64 { return hashOf(r.Endpoint + "?" + r.Params.Encode()) }
