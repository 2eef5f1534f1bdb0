package client

import (
	"bytes"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

const (
	// minSecret is the length below which a key is a placeholder such as "demo". Masking one of
	// those in data would damage ordinary words.
	minSecret = 8
	// maxLine bounds text from the server that is shown to a person.
	maxLine = 300
)

// scrubber holds every spelling in which a server might echo a key, longest first.
type scrubber [][]byte

func newScrubber(keys []Key) scrubber {
	var forms []string
	for _, k := range keys {
		secret := *k.secret
		quoted, _ := json.Marshal(secret) // A string always encodes.
		escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(secret)
		forms = append(forms, secret, escaped, strings.ReplaceAll(escaped, "/", `\/`),
			string(quoted[1:len(quoted)-1]), url.QueryEscape(secret))
	}
	slices.Sort(forms)
	var s scrubber
	for _, form := range slices.Compact(forms) {
		s = append(s, []byte(form))
	}
	slices.SortStableFunc(s, func(a, b []byte) int { return len(b) - len(a) })
	return s
}

// data masks keys in a successful body. It copies only if it finds one.
func (s scrubber) data(body []byte) []byte { return s.replace(body, minSecret) }

// all masks even the shortest key.
func (s scrubber) all(body []byte) []byte { return s.replace(body, 0) }

func (s scrubber) replace(body []byte, shortest int) []byte {
	for _, form := range s {
		if len(form) >= shortest && bytes.Contains(body, form) {
			body = bytes.ReplaceAll(body, form, []byte(mask))
		}
	}
	return body
}

// line makes text from outside safe to show: masked, printable and short.
func (s scrubber) line(text string) string {
	words := strings.FieldsFunc(string(s.all([]byte(text))), func(r rune) bool {
		return r == ' ' || !unicode.IsPrint(r)
	})
	text = strings.Join(words, " ")
	if len(text) > maxLine {
		text = text[:maxLine] + "…"
	}
	return strings.ToValidUTF8(text, "")
}
