package sandbox

import (
	"slices"
	"strings"
)

// vocabulary is the filler that text is made of. It leaves out every topic's
// words, so a topic has exactly the matches that were asked for.
type vocabulary struct {
	plain        []string // commonest first
	awkwardWords []string
	known        map[string]bool // every search word that filler can contain
}

const (
	consonants    = "bdfgklmnprstvz"
	vowels        = "aeiou"
	inventedWords = 2000
	commonWords   = `the a to and of in is for it with that on this we you our just my new from but not are was
		so all now how why when more than very today again still about into after before never always maybe
		pretend imaginary sample mock faster slower table query column file lake pond tiny huge made found tried`
)

// awkwardWords are what trips up escaping, encoding and entity extraction.
var awkwardWords = []string{
	"R&D", "Q&A", "<3", "->", "1 < 2 > 0", "&lt;", `"quoted"`, `C:\temp`, "it's", "naïve", "日本語", "привет", "مرحبا",
	"🦆", "🚀", "👩‍💻", "✨", "\n\n", "100%", "$5", "#1",
}

func newVocabulary(topics []Topic) *vocabulary {
	var reserved []string
	for _, t := range topics {
		reserved = append(reserved, bareWords(t.Word)...)
	}
	v := &vocabulary{known: map[string]bool{}}
	v.plain = v.learn(append(strings.Fields(commonWords), inventWords()...), reserved)
	v.awkwardWords = v.learn(awkwardWords, reserved)
	return v
}

func (v *vocabulary) learn(fillers, reserved []string) []string {
	var kept []string
	for _, filler := range fillers {
		words := bareWords(filler)
		if slices.ContainsFunc(words, func(word string) bool { return slices.Contains(reserved, word) }) {
			continue
		}
		for _, word := range words {
			v.known[word] = true
		}
		kept = append(kept, filler)
	}
	return kept
}

func inventWords() []string {
	d := newRandom(0, forText, 0)
	words := make([]string, inventedWords)
	for i := range words {
		var b []byte
		for range 2 + d.below(3) {
			b = appendSyllable(b, &d)
		}
		words[i] = string(append(b, consonants[d.below(len(consonants))]))
	}
	return words
}

func appendSyllable(b []byte, d *random) []byte {
	return append(b, consonants[d.below(len(consonants))], vowels[d.below(len(vowels))])
}

// plainWord picks common words far more often than rare ones, as a language does.
func (v *vocabulary) plainWord(d *random) string {
	roll := d.Uint64()
	reach := uint64(len(v.plain)) >> (roll & 7)
	return v.plain[(roll>>32)*reach>>32]
}

// appendFiller appends n words, the first and last of them plain.
func (v *vocabulary) appendFiller(b []byte, d *random, n int) []byte {
	odd := 1 + d.below(2*n)
	b = append(b, v.plainWord(d)...)
	for i := 1; i < n; i++ {
		if i == odd {
			b = append(append(b, ' '), d.pick(v.awkwardWords)...)
		}
		b = append(append(b, ' '), v.plainWord(d)...)
	}
	return b
}
