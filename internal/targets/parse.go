// Package targets reads what a user asks for (accounts, tweets, queries and so on) from arguments and from
// lists as people save them. Every target costs money, so what is doubtful is reported instead of guessed.
package targets

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Type is what a target refers to.
type Type int

// The types of target.
const (
	Account Type = iota
	Tweet
	Query
	List
	Community
	Place // a WOEID
	Space
)

var descriptions = [...]struct{ noun, help string }{
	Account:   {"account", "a handle, a profile link or an id"},
	Tweet:     {"tweet", "a tweet id or a status link"},
	Query:     {"query", "a search query"},
	List:      {"list", "a list id or link"},
	Community: {"community", "a community id or link"},
	Place:     {"place", "a WOEID, such as 1 for the world"},
	Space:     {"space", "a Space id or link"},
}

// String returns the type's noun.
func (t Type) String() string { return descriptions[t].noun }

// Help returns a short phrase that names the accepted forms.
func (t Type) Help() string { return descriptions[t].help }

const (
	// New handles have at most 15 characters, but some old ones have more.
	maxHandle  = 20
	minSpaceID = 8
	maxSpaceID = 20
	maxShown   = 60
)

// Parse returns the canonical form of a target: an account is its id in digits, or "@" and its handle in lower
// case; a Space is its id; a query is the trimmed text; the rest are digits. The error is one line that is safe
// to print.
func Parse(t Type, text string) (string, error) {
	text = tidy(t, text)
	target, err := parse(t, text)
	if err != nil {
		return "", explain(text, err)
	}
	return target, nil
}

// explain makes a sentence of the text and its fault, such as: "0123" is not an id.
func explain(text string, fault error) error {
	return fmt.Errorf("%s %w", show(text), fault)
}

// show quotes text for a message, which also makes it safe for a terminal.
func show(text string) string {
	if utf8.RuneCountInString(text) > maxShown {
		return fmt.Sprintf("%.*q…", maxShown, text)
	}
	return fmt.Sprintf("%q", text)
}

// parse is Parse for text that is already tidy.
func parse(t Type, text string) (string, error) {
	switch {
	case text == "":
		return "", fmt.Errorf("is empty: give %s", t.Help())
	case t == Query:
		return parseQuery(text)
	case t != Space && isDigits(text):
		return parseID(text)
	case isLink(text):
		return parseLink(t, text)
	case t == Space:
		return parseSpaceID(text)
	}
	if id, err := parseFormattedID(text); !errors.Is(err, errNotNumber) {
		return id, err
	}
	if t == Account {
		return parseHandle(text)
	}
	return "", wrongForm(t)
}

func wrongForm(t Type) error { return fmt.Errorf("is not %s", t.Help()) }

var (
	errHandleChars  = errors.New("is not a handle, which has only the letters A to Z, digits and _")
	errHandleLength = fmt.Errorf("is longer than the %d characters that a handle can have", maxHandle)
	errEncoding     = errors.New("is not UTF-8 text: save the list as UTF-8")
	errControl      = errors.New("has a control character")
)

func parseHandle(text string) (string, error) {
	handle := strings.TrimPrefix(strings.TrimPrefix(text, "＠"), "@")
	if handle == "" || strings.ContainsFunc(handle, func(r rune) bool { return r != '_' && !isAlnum(r) }) {
		return "", errHandleChars
	}
	if len(handle) > maxHandle {
		return "", errHandleLength
	}
	return "@" + strings.ToLower(handle), nil
}

func parseSpaceID(text string) (string, error) {
	if len(text) < minSpaceID || len(text) > maxSpaceID || strings.ContainsFunc(text, func(r rune) bool { return !isAlnum(r) }) {
		return "", wrongForm(Space)
	}
	return text, nil
}

func parseQuery(text string) (string, error) {
	if query := searchedFor(text); query != "" {
		return parseQuery(query)
	}
	if strings.ContainsRune(text, utf8.RuneError) {
		return "", errEncoding
	}
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }) {
		return "", errControl
	}
	return text, nil
}

func isAlnum(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}
