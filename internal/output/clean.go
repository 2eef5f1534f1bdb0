package output

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Clean makes any text safe for one line of a terminal. Line breaks, control characters and overrides of
// direction become visible escapes such as \n and \x1b, and bytes that are not UTF-8 become U+FFFD.
func Clean(s string) string {
	return escape(s, actsOnTerminal)
}

func actsOnTerminal(r rune) bool {
	// U+2028 to U+202E are the line separators and the overrides; U+2066 to U+2069 are the isolates.
	return unicode.IsControl(r) || 0x2028 <= r && r <= 0x202E || 0x2066 <= r && r <= 0x2069
}

func escape(s string, unsafe func(rune) bool) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, unsafe) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if unsafe(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
