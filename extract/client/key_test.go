package client

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
)

func TestParseKeys(t *testing.T) {
	tests := map[string][]string{
		"abc":                               {"abc"},
		" a , b,\r\nc\r\n\r\na":             {"a", "b", "c"},
		"\ufeff\"a\",'b'":                   {"a", "b"},
		"\xff\xfea\x00b\x00\r\x00\n\x00":    {"ab"},
		"\xfe\xff\x00a\x00b":                {"ab"},
		"SORSA_API_KEY=\"a,b==\"":           {"a", "b=="},
		"# work\nexport SORSA_API_KEY = a ": {"a"},
		"":                                  nil,
		"SORSA_API_KEY=":                    nil,
		"secret one":                        nil,
		"a,secret\x00":                      nil,
		"secreté":                           nil,
		"secret\xff":                        nil,
	}
	for text, want := range tests {
		keys, err := ParseKeys(text)
		var got []string
		for _, k := range keys {
			got = append(got, *k.secret)
		}
		if !slices.Equal(got, want) || (err == nil) != (want != nil) || strings.Contains(fmt.Sprint(err), "secret") {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestKeyPrintsMasked(t *testing.T) {
	keys, err := ParseKeys(keyA)
	if err != nil {
		t.Fatal(err)
	}
	holder := struct{ Shown, hidden Key }{keys[0], keys[0]}
	var out bytes.Buffer
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%x", "%d"} {
		fmt.Fprintf(&out, verb+verb, holder, keys)
	}
	if err := json.NewEncoder(&out).Encode(holder); err != nil {
		t.Fatal(err)
	}
	slog.New(slog.NewJSONHandler(&out, nil)).Info("", "key", keys[0], "holder", holder)
	slog.New(slog.NewTextHandler(&out, nil)).Info("", "key", keys[0], "holder", holder)
	out.WriteString(keys[0].id(""))
	if text := out.String(); strings.Contains(text, keyA) || strings.Contains(text, fmt.Sprintf("%x", keyA)) || !strings.Contains(text, mask) {
		t.Error(text)
	}
}

func TestEchoedKeyAppearsNowhere(t *testing.T) {
	const key = "secret/key&1"
	body := `{"message":"` + key + ` secret\/key&1 secret/key\u00261 secret%2Fkey%261"}`
	answers := map[string]func() (*http.Response, error){
		"transport error": func() (*http.Response, error) { return nil, errors.New("malformed: " + key) },
		"quota name": func() (*http.Response, error) {
			return reply(429, `{"error":{"details":{"quota":"`+key+`"}}}`, "Retry-After", "999")
		},
	}
	for _, status := range []int{200, 400, 401, 403, 500} {
		answers[fmt.Sprint(status)] = func() (*http.Response, error) { return reply(status, body) }
	}
	for name, answer := range answers {
		synctest.Test(t, func(t *testing.T) {
			var out bytes.Buffer
			c := newClient(t, key, Options{
				BaseURL: "https://api.test/v3", Rate: 20, Isolated: true,
				Transport: &fakeAPI{answer: func(*http.Request, int) (*http.Response, error) { return answer() }},
				Log:       slog.New(slog.NewTextHandler(&out, &slog.HandlerOptions{Level: slog.LevelDebug})),
			})
			call := get("/info")
			call.Discard = func(r Response) { out.Write(r.Body) }
			resp, err := c.Do(t.Context(), call)
			_, usageErr := c.Usage(t.Context())
			fmt.Fprintf(&out, "%s %v %v %v", resp.Body, err, usageErr, c.Notices())
			if text := out.String(); strings.Contains(text, "secret") || !strings.Contains(text, mask) {
				t.Errorf("%s: %s", name, text)
			}
		})
	}
}

func TestPlaceholderKeyDoesNotDamageData(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const body = `{"username":"demo_a"}`
		c, _ := fake(t, "demo", func(*http.Request, int) (*http.Response, error) { return reply(200, body) })
		if resp, err := c.Do(t.Context(), get("/info")); err != nil || string(resp.Body) != body {
			t.Errorf("got %s, %v", resp.Body, err)
		}
	})
}
