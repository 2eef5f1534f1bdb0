package tweettext

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
)

const (
	maxLabel = 63
	maxHost  = 253
	// maxWideSuffix bounds, in bytes, the search for the end of a top-level domain that is not ASCII.
	maxWideSuffix = 36
)

var hostChars = alnumAnd("-_.")

// hostLen returns the length of the longest host name that starts s, or 0.
// Text can follow without a space, so each place where a top-level domain could end is tried.
func hostLen(s string) int {
	run := s[:beforeScheme(s, hostRun(s))]
	for end := len(run); end > 0; {
		if mayEndHost(run, end) && validHost(run[:end], mayEndInAnyDomain(run, end)) {
			return end
		}
		_, size := utf8.DecodeLastRuneInString(run[:end])
		end -= size
	}
	return 0
}

func hostRun(s string) int {
	for i, r := range s {
		if i > maxHost*utf8.UTFMax || !isHostRune(r) {
			return i
		}
	}
	return len(s)
}

func isHostRune(r rune) bool {
	if r < utf8.RuneSelf {
		return hostChars[r]
	}
	return r != utf8.RuneError && unicode.In(r, unicode.L, unicode.M, unicode.N, unicode.So)
}

func mayEndHost(run string, end int) bool {
	if run[end-1] >= utf8.RuneSelf {
		dot := strings.LastIndexByte(run[:end], '.')
		return dot > 0 && run[dot+1] >= utf8.RuneSelf && end-dot <= maxWideSuffix
	}
	return end == len(run) || !alnum[run[end]] && run[end] != '-'
}

// mayEndInAnyDomain reports whether the last label before end can be taken for a top-level domain without being
// a known one, since domains are added and retired. A capitalised word is rather the start of a sentence.
func mayEndInAnyDomain(run string, end int) bool {
	label := run[strings.LastIndexByte(run[:end], '.')+1 : end]
	if len(label) < 2 || alnum.span(label) < len(label) || strings.ContainsAny(label, "0123456789") || hostChars.span(strings.TrimLeft(run[end:], ".")) > 0 {
		return false
	}
	// In a script that is written without spaces, the sentence may have resumed before the label.
	if strings.ContainsFunc(run[:end], func(r rune) bool { return r >= utf8.RuneSelf && !isLinkRune(r) }) {
		return false
	}
	return label == strings.ToLower(label) || label == strings.ToUpper(label)
}

// validHost reports whether host is a well-formed name under a known top-level domain, or under any if anyDomain is set.
func validHost(host string, anyDomain bool) bool {
	host, ok := toASCII(strings.ToLower(host))
	if !ok || len(host) > maxHost || !validLabels(host) {
		return false
	}
	if anyDomain {
		return true
	}
	suffix, icann := publicsuffix.PublicSuffix(host)
	return icann || strings.Contains(suffix, ".") // a private suffix, such as github.io
}

func toASCII(host string) (string, bool) {
	if hostChars.span(host) == len(host) {
		return host, true
	}
	ascii, err := idna.Punycode.ToASCII(host)
	return ascii, err == nil
}

// validLabels wants two labels or more, and allows an underscore only inside a subdomain.
func validLabels(host string) bool {
	remaining := strings.Count(host, ".")
	if remaining == 0 {
		return false
	}
	for label := range strings.SplitSeq(host, ".") {
		if label == "" || len(label) > maxLabel || !alnum[label[0]] || !alnum[label[len(label)-1]] {
			return false
		}
		if remaining < 2 && strings.Contains(label, "_") {
			return false
		}
		remaining--
	}
	return true
}
