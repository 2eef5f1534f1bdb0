package tweettext

import (
	"strings"
	"unicode/utf8"
)

const (
	maxMention      = 20
	maxSymbol       = 6
	maxSymbolSuffix = 2
)

// hashtag reads a tag whose sign is at sign and whose name begins at start.
func (s *scanner) hashtag(sign, start int) int {
	if r := last(s.text[:sign]); r == '&' || isTagRune(r) && !isEmojiStyle(r) {
		return start
	}
	rest := s.text[start:]
	if r := first(rest); isEmojiStyle(r) || r == '\u20e3' { // the keycap emoji
		return start
	}
	n := strings.IndexFunc(rest, func(r rune) bool { return !isTagRune(r) })
	if n < 0 {
		n = len(rest)
	}
	n = beforeScheme(rest, n)
	next := first(rest[n:])
	if next != '#' && next != '＃' && !strings.HasPrefix(rest[n:], "://") && strings.ContainsFunc(rest[:n], isTagLetter) && s.ends(start+n, signsInTags) {
		s.found.Hashtags = append(s.found.Hashtags, rest[:n])
	}
	return start + n
}

// mention reads a handle whose sign is at sign and whose name begins at start.
func (s *scanner) mention(sign, start int) int {
	if !mentionMayFollow(s.text[:sign]) {
		return start
	}
	rest := s.text[start:]
	n := beforeScheme(rest, wordChars.span(rest))
	next := first(rest[n:])
	goesOn := next == '@' || next == '＠' || isAccented(next) || strings.HasPrefix(rest[n:], "://") || namesList(rest[n:])
	if 0 < n && n <= maxMention && !goesOn && s.ends(start+n, signsInTags) {
		s.found.Mentions = append(s.found.Mentions, rest[:n])
	}
	return start + n
}

// namesList reports whether what follows a handle makes it a list's name, as in @name/list.
func namesList(after string) bool {
	slug, found := strings.CutPrefix(after, "/")
	return found && beforeScheme(slug, wordChars.span(slug)) > 0 && isLetter(slug[0])
}

var (
	blocksMention = alnumAnd("_!#$%&*@")
	mailboxChars  = alnumAnd("_+~.-")
)

// mentionMayFollow rules out e-mail addresses and masked swearing, but lets "RT@name" through.
func mentionMayFollow(before string) bool {
	if r := last(before); r >= utf8.RuneSelf || !blocksMention[r] {
		return r != '＠'
	}
	n := len(before) - len("rt")
	return n >= 0 && strings.EqualFold(before[n:], "rt") && (n == 0 || !mailboxChars[before[n-1]])
}

// cashtag reads a symbol such as $ABC or $ABC.de whose sign is at sign.
func (s *scanner) cashtag(sign int) int {
	start := sign + 1
	if !isGap(last(s.text[:sign])) {
		return start
	}
	rest := s.text[start:]
	n := symbolPart(rest, maxSymbol)
	if n == 0 {
		return start
	}
	if next := first(rest[n:]); next == '.' || next == '_' {
		if suffix := symbolPart(rest[n+1:], maxSymbolSuffix); suffix > 0 {
			n += 1 + suffix
		}
	}
	if s.ends(start+n, signsInTags) {
		s.found.Cashtags = append(s.found.Cashtags, rest[:n])
	}
	return start + n
}

// symbolPart returns the length of the word that starts s if it is at most limit ASCII letters, or else 0.
func symbolPart(s string, limit int) int {
	n := beforeScheme(s, alnum.span(s))
	if n > limit || strings.ContainsAny(s[:n], "0123456789") || isAccented(first(s[n:])) {
		return 0
	}
	return n
}
