package sandbox

import (
	"strings"
	"unicode"
)

// tokenize splits text into words and links. A word keeps a leading #, @ or $.
func tokenize(text string) (words, links []string) {
	for field := range strings.FieldsSeq(text) {
		if at := linkStart(field); at >= 0 {
			links = append(links, field[at:])
			field = field[:at]
		}
		words = appendWords(words, field)
	}
	return words, links
}

func linkStart(field string) int {
	if at := strings.Index(field, "https://"); at >= 0 {
		return at
	}
	return strings.Index(field, "http://")
}

func appendWords(words []string, field string) []string {
	// After the first word a sign needs a gap before it, or an address would be a mention.
	for gap := 0; ; gap = 1 {
		start := strings.IndexFunc(field, inWord)
		if start < 0 {
			return words
		}
		end := len(field)
		if n := strings.IndexFunc(field[start:], outsideWord); n >= 0 {
			end = start + n
		}
		if start > gap && isSign(field[start-1]) {
			start--
		}
		words, field = append(words, field[start:end]), field[end:]
	}
}

func inWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func outsideWord(r rune) bool { return !inWord(r) }

func isSign(c byte) bool { return c == '#' || c == '@' || c == '$' }

// searchWords returns the words of text as search compares them.
func searchWords(text string) []string {
	words, _ := tokenize(strings.ToLower(text))
	return words
}

// bareWords returns the search words of text without their signs.
func bareWords(text string) []string {
	words := searchWords(text)
	for i, word := range words {
		words[i] = strings.TrimLeft(word, "#@$")
	}
	return words
}

// signed returns the words that carry sign, without it. Prices and ranks such
// as $5 and #1 are not tags.
func signed(words []string, sign byte) []string {
	var found []string
	for _, word := range words {
		if word[0] == sign && (sign == '@' || strings.ContainsFunc(word, unicode.IsLetter)) {
			found = append(found, word[1:])
		}
	}
	return found
}
