package client

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const mask = "[redacted]"

// Key is an API key. It prints masked in every fmt verb, in JSON and in slog.
type Key struct {
	// A pointer, because fmt prints a Key in an unexported field without calling its methods.
	secret *string
}

// String returns the mask.
func (Key) String() string { return mask }

// Format writes the mask, whatever the verb.
func (Key) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, mask) }

// MarshalText returns the mask.
func (Key) MarshalText() ([]byte, error) { return []byte(mask), nil }

// LogValue returns the mask.
func (Key) LogValue() slog.Value { return slog.StringValue(mask) }

// id names the key to other processes without giving it away.
func (k Key) id(scope string) string {
	sum := sha256.Sum256([]byte("sorsa-etl rate\x00" + scope + "\x00" + *k.secret))
	return hex.EncodeToString(sum[:16])
}

// ParseKeys reads keys that are separated by commas or lines, and drops repeats. It forgives
// what editors and .env files add: a byte order mark, UTF-16, spaces, quotes, comment lines and
// a SORSA_API_KEY= prefix. Text without a key is an error, and no error quotes the text.
func ParseKeys(text string) ([]Key, error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, errors.New("the API key is not readable text")
	}
	var keys []Key
	for i, secret := range splitKeys(text) {
		if strings.ContainsFunc(secret, func(r rune) bool { return r <= ' ' || r > '~' }) {
			return nil, fmt.Errorf("API key %d has a space, a control character or a non-ASCII character in it; separate keys with commas or lines", i+1)
		}
		if !slices.ContainsFunc(keys, func(k Key) bool { return *k.secret == secret }) {
			keys = append(keys, Key{&secret})
		}
	}
	if len(keys) == 0 {
		return nil, errNoKey
	}
	return keys, nil
}

var errNoKey = errors.New("no API key: set SORSA_API_KEY or give --api-key-file")

func splitKeys(text string) []string {
	var secrets []string
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "#") {
			continue
		}
		for field := range strings.SplitSeq(line, ",") {
			if secret := withoutAssignment(field); secret != "" {
				secrets = append(secrets, secret)
			}
		}
	}
	return secrets
}

func withoutAssignment(field string) string {
	if name, value, ok := strings.Cut(field, "="); ok && strings.TrimPrefix(unquote(name), "export ") == "SORSA_API_KEY" {
		field = value
	}
	return unquote(field)
}

func unquote(text string) string { return strings.Trim(text, " \t\u00a0\"'“”‘’") }
