package tweettext

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxShortSlug = 40

var (
	pathChars  = alnumAnd("!*';:=+,.$/%#[]-_~@|&()")
	pathEnds   = alnumAnd("=_#/+-)")
	queryChars = alnumAnd("!*';:=+,.$/%#[]-_~@|&()?")
	queryEnds  = alnumAnd("=_#/&-)")
)

// beforeScheme returns where "http" or "https" starts if s has "://" at i after one of them, or else i.
// It is what keeps a glued link out of the word before it.
func beforeScheme(s string, i int) int {
	if !strings.HasPrefix(s[i:], "://") {
		return i
	}
	for _, scheme := range [...]string{"https", "http"} {
		if start := i - len(scheme); start >= 0 && strings.EqualFold(s[start:i], scheme) {
			return start
		}
	}
	return i
}

// link reads the link whose scheme ends at colon.
func (s *scanner) link(colon int) int {
	start := beforeScheme(s.text, colon)
	if start == colon || strings.ContainsRune("@#$＠＃", last(s.text[:start])) {
		return colon + 1
	}
	hostStart := colon + len("://")
	hostEnd := hostStart + hostLen(s.text[hostStart:])
	if hostEnd == hostStart {
		return hostStart
	}
	n, ok := tailLen(s.text[hostStart:hostEnd], s.text[hostEnd:])
	if ok && s.ends(hostEnd+n, queryChars) {
		s.found.URLs = append(s.found.URLs, s.text[start:hostEnd+n])
	}
	return hostEnd + n
}

// skipBareLink passes over the path or query at i if a host name comes before it, as in example.com/#top.
func (s *scanner) skipBareLink(i int) int {
	start := i
	for start > 0 && hostChars[s.text[start-1]] {
		start--
	}
	host := s.text[start:i]
	if !strings.Contains(host, ".") || strings.ContainsRune("@#$", last(s.text[:start])) || !validHost(host, false) {
		return i + 1
	}
	n, _ := tailLen(host, s.text[i:])
	return i + max(n, 1)
}

// tailLen measures the port, path and query at the start of s, and reports whether they suit the host.
func tailLen(host, s string) (n int, ok bool) {
	n, ok = portLen(s), true
	if strings.HasPrefix(s[n:], "/") {
		if strings.EqualFold(host, "t.co") { // a slug has no punctuation, so none is taken from the sentence
			slug := beforeScheme(s[n+1:], alnum.span(s[n+1:]))
			n, ok = n+1+slug, slug <= maxShortSlug
		} else {
			n += partLen(s[n:], pathChars, pathEnds)
		}
	}
	if strings.HasPrefix(s[n:], "?") || n == 0 && strings.HasPrefix(s, "#") && alnum.span(s[1:]) > 0 {
		n += partLen(s[n:], queryChars, queryEnds)
	}
	return n, ok
}

func portLen(s string) int {
	digits, ok := strings.CutPrefix(s, ":")
	n := len(digits) - len(strings.TrimLeft(digits, "0123456789"))
	if !ok || n == 0 {
		return 0
	}
	return 1 + n
}

// partLen measures a path or a query, leaving out the sentence's own punctuation and unbalanced brackets.
func partLen(s string, chars, ends *asciiSet) int {
	end, depth := 0, 0
	for i, r := range s {
		switch {
		case r >= utf8.RuneSelf && !isLinkRune(r), r < utf8.RuneSelf && !chars[r], r == ')' && depth == 0:
			return end
		case r|0x20 == 'h' && startsGluedLink(s, i):
			return end
		case r == '(':
			depth++
		case r == ')':
			depth--
		}
		if depth == 0 && (r >= utf8.RuneSelf || ends[r]) {
			end = i + utf8.RuneLen(r)
		}
	}
	return end
}

// isLinkRune leaves out scripts that are written without spaces, where the sentence resumes right after a link.
func isLinkRune(r rune) bool {
	return r == '–' || isAccented(r) || unicode.Is(unicode.Cyrillic, r)
}

// startsGluedLink reports whether a second link starts at i. One that follows "=", "/" or the like
// is part of the first, as in a redirect or an archived page.
func startsGluedLink(s string, i int) bool {
	if i == 0 || strings.IndexByte("=/?#*:", s[i-1]) >= 0 {
		return false
	}
	for colon := i + len("http"); colon <= i+len("https") && colon < len(s); colon++ {
		if s[colon] == ':' {
			return beforeScheme(s, colon) == i
		}
	}
	return false
}
