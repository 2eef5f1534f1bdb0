// Package tweettext finds the hashtags, cashtags, mentions and links in a tweet's text.
// It follows X's published conformance cases, except that a link may be glued to the word before it,
// which is how the API returns them. It also tells a whole text from one that is cut or withheld.
package tweettext

import "strings"

// Entities holds what a text refers to, in order, with repeats, as written and without the sign.
// The strings share memory with the text.
type Entities struct {
	Hashtags, Cashtags, Mentions, URLs []string
}

var unescaper = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")

// Unescape undoes, once, the three escapes that X applies.
// A full HTML decoder would also turn the "&copy" of a link's query into a sign.
func Unescape(s string) string {
	if !strings.Contains(s, "&") {
		return s
	}
	return unescaper.Replace(s)
}

const (
	wideHash = "＃"
	wideAt   = "＠"
)

// triggers marks the bytes at which an entity can be recognised; 0xEF starts the wide signs.
var triggers = [256]bool{'#': true, '@': true, '$': true, ':': true, '/': true, '?': true, 0xEF: true}

// Extract returns the entities of an unescaped text. Only links with a scheme are returned,
// but nothing inside any link counts as a tag or a mention.
func Extract(text string) Entities { return extract(scanner{text: text}) }

func extract(s scanner) Entities {
	for i := 0; i < len(s.text); {
		if triggers[s.text[i]] {
			i = s.scan(i)
		} else {
			i++
		}
	}
	return s.found
}

type scanner struct {
	text string
	// cut means that the text stops at an arbitrary letter.
	cut   bool
	found Entities
}

// scan reads whatever the trigger at i belongs to, and returns a later position to go on from.
func (s *scanner) scan(i int) int {
	switch rest := s.text[i:]; {
	case rest[0] == ':':
		return s.link(i)
	case rest[0] == '/' || rest[0] == '?':
		return s.skipBareLink(i)
	case rest[0] == '#':
		return s.hashtag(i, i+1)
	case rest[0] == '@':
		return s.mention(i, i+1)
	case rest[0] == '$':
		return s.cashtag(i)
	case strings.HasPrefix(rest, wideHash):
		return s.hashtag(i, i+len(wideHash))
	case strings.HasPrefix(rest, wideAt):
		return s.mention(i, i+len(wideAt))
	}
	return i + 1
}
