package tweettext

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// asciiSet is a table of bytes; those above ASCII are never members.
type asciiSet [256]bool

func alnumAnd(extra string) *asciiSet {
	var set asciiSet
	for c := range byte(utf8.RuneSelf) {
		set[c] = isLetter(c) || '0' <= c && c <= '9' || strings.IndexByte(extra, c) >= 0
	}
	return &set
}

// span returns the length of the run of members that starts s.
func (set *asciiSet) span(s string) int {
	n := 0
	for n < len(s) && set[s[n]] {
		n++
	}
	return n
}

var (
	alnum     = alnumAnd("")
	wordChars = alnumAnd("_")
)

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// first returns the first rune of s, taking the end of the text for a space.
func first(s string) rune {
	if s == "" {
		return ' '
	}
	r, _ := utf8.DecodeRuneInString(s)
	return r
}

// last returns the last rune of s, taking the start of the text for a space.
func last(s string) rune {
	if s == "" {
		return ' '
	}
	r, _ := utf8.DecodeLastRuneInString(s)
	return r
}

// isGap reports whether r is white space or an invisible mark of direction.
func isGap(r rune) bool {
	return unicode.IsSpace(r) || r >= utf8.RuneSelf && unicode.Is(unicode.Bidi_Control, r)
}

// isAccented reports whether r continues a Latin word without being ASCII.
func isAccented(r rune) bool {
	return 0x300 <= r && r <= 0x36F || utf8.RuneSelf <= r && r < 0x2000 && unicode.Is(unicode.Latin, r)
}

func isTagLetter(r rune) bool {
	if r < utf8.RuneSelf {
		return isLetter(byte(r))
	}
	return unicode.IsLetter(r) || unicode.IsMark(r)
}

// tagJoiners are not letters, yet some scripts write them inside words.
const tagJoiners = "\u200c\u200d\ua67e\u05be\u05f3\u05f4\uff5e\u301c\u309b\u309c\u30a0\u30fb\u3003\u0f0b\u0f0c\u00b7"

func isTagRune(r rune) bool {
	if r < utf8.RuneSelf {
		return wordChars[r]
	}
	return isTagLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(tagJoiners, r)
}

// isEmojiStyle reports whether r is a variation selector, a mark that belongs to the emoji before it.
func isEmojiStyle(r rune) bool { return r == '\ufe0e' || r == '\ufe0f' }
