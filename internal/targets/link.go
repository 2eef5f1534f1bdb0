package targets

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

var (
	// sites are X and the mirrors that keep its paths.
	sites = []string{"x.com", "twitter.com", "fxtwitter.com", "vxtwitter.com", "fixupx.com", "fixvx.com", "xcancel.com", "nitter.net"}
	// pages are paths on X that have the form of a handle.
	pages = wordSet("i home explore search hashtag intent share settings messages notifications compose login logout signup tos privacy statuses")

	errOtherSite = errors.New("is not an X link")
	errShortLink = errors.New("is a short link: open it and give the address that it leads to")
)

func isLink(text string) bool {
	host, _, found := strings.Cut(text, "/")
	return found && (strings.HasSuffix(host, ":") || strings.Contains(host, ".") || strings.HasPrefix(text, "//"))
}

// link is an address on X.
type link struct {
	path  []string
	query url.Values
}

func splitLink(text string) (link, error) {
	if host, _, _ := strings.Cut(text, "/"); strings.Contains(host, ".") {
		text = "//" + text
	}
	u, err := url.Parse(strings.Replace(text, "/#!/", "/", 1))
	if err != nil {
		return link{}, errOtherSite
	}
	host := strings.ToLower(u.Hostname())
	if host == "t.co" {
		return link{}, errShortLink
	}
	for _, prefix := range []string{"www.", "mobile.", "m."} {
		host = strings.TrimPrefix(host, prefix)
	}
	if !slices.Contains(sites, host) {
		return link{}, errOtherSite
	}
	return link{strings.FieldsFunc(u.Path, func(r rune) bool { return r == '/' }), u.Query()}, nil
}

func parseLink(t Type, text string) (string, error) {
	if strings.ContainsAny(text, " \t\r\n") {
		return "", wrongForm(t)
	}
	l, err := splitLink(strings.TrimRight(text, ".,;"))
	if err != nil {
		return "", err
	}
	found, target, err := l.target()
	switch {
	case err != nil:
		return "", fmt.Errorf("is an X link that names no %s", t)
	case found != t:
		return "", fmt.Errorf("is the %s's link: give %s", found, t.Help())
	}
	return target, nil
}

func (l link) part(i int) string { return itemOrEmpty(l.path, i) }

// target returns what the link points to.
func (l link) target() (t Type, target string, err error) {
	first, second := strings.ToLower(l.part(0)), strings.ToLower(l.part(1))
	switch {
	case second == "status" || second == "statuses" || second == "article" && first != "i":
		return withID(Tweet, l.part(2))
	case first == "statuses":
		return withID(Tweet, l.part(1))
	case first == "i":
		return l.internalTarget(second)
	case first == "intent":
		return l.intentTarget()
	case pages[first]:
		return Account, "", errOtherSite
	}
	target, err = parseHandle(first)
	return Account, target, err
}

// internalTarget reads the paths under /i/.
func (l link) internalTarget(section string) (Type, string, error) {
	switch section {
	case "web":
		return withID(Tweet, l.part(3))
	case "user":
		return withID(Account, l.part(2))
	case "lists":
		return withID(List, l.part(2))
	case "communities":
		return withID(Community, l.part(2))
	case "spaces":
		id, err := parseSpaceID(l.part(2))
		return Space, id, err
	}
	return Account, "", errOtherSite
}

// intentTarget reads the links behind follow, like and repost buttons.
func (l link) intentTarget() (Type, string, error) {
	if l.query.Has("tweet_id") {
		return withID(Tweet, l.query.Get("tweet_id"))
	}
	if l.query.Has("user_id") {
		return withID(Account, l.query.Get("user_id"))
	}
	handle, err := parseHandle(l.query.Get("screen_name"))
	return Account, handle, err
}

func withID(t Type, text string) (Type, string, error) {
	id, err := parseID(text)
	return t, id, err
}

// searchedFor returns the query behind a link to a search or a hashtag, or "" for any other text.
func searchedFor(text string) string {
	if !isLink(text) || strings.Contains(text, " ") {
		return ""
	}
	l, err := splitLink(text)
	switch {
	case err == nil && l.part(0) == "search":
		return trim(l.query.Get("q"))
	case err == nil && l.part(0) == "hashtag" && l.part(1) != "":
		return trim("#" + l.part(1))
	}
	return ""
}
