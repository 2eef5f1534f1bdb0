package targets

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// naming is how closely a header names the wanted type of target.
type naming int

const (
	unknownName   naming = iota
	otherName            // a usual header for something else: "notes"
	genericName          // "id", "link"
	qualifiedName        // "quoted_tweet_id"
	exactName            // "tweet_id"
)

// vocabulary holds a type's headers, in the form that normalize gives.
type vocabulary struct {
	exact  map[string]bool
	labels []string // also name the type at the end of a longer header
}

const genericWords = "id idstr restid url uri link"

// newVocabulary takes labels, and nouns that name the type alone or before a label or a generic word.
func newVocabulary(nouns, labels string) vocabulary {
	v := vocabulary{wordSet(nouns + " " + labels), strings.Fields(labels)}
	for noun := range strings.FieldsSeq(nouns) {
		for ending := range strings.FieldsSeq(genericWords + " name " + labels) {
			v.exact[noun+ending] = true
		}
	}
	return v
}

var (
	vocabularies = [...]vocabulary{
		Account:   newVocabulary("user account profile author", "handle username screenname userid accountid authorid"),
		Tweet:     newVocabulary("tweet status post", "tweetid statusid postid permalink"),
		Query:     newVocabulary("query queries keyword searchquery searchqueries searchterm", ""),
		List:      newVocabulary("list", "listid"),
		Community: newVocabulary("community communities", "communityid"),
		Place:     newVocabulary("place location", "woeid"),
		Space:     newVocabulary("space", "spaceid"),
	}
	genericNames = wordSet(genericWords + " target")
	otherNames   = wordSet(`name fullname firstname lastname displayname title description bio note comment label type
		category group tag position role party state country city location language lang email website date time createdat
		text fulltext row index no number rank count follower following like score status remark value`)
)

// words splits a header at everything but letters and digits, in lower case.
func words(header string) []string {
	return strings.FieldsFunc(strings.ToLower(header), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// normalize makes "Screen Name", "screen_name" and "screenName" equal.
func normalize(header string) string { return strings.Join(words(header), "") }

// has looks a word up in the singular and the plural.
func has(set map[string]bool, word string) bool {
	return set[word] || set[strings.TrimSuffix(word, "s")]
}

// cutSiteName removes the site's name from a header, and reports whether it was there.
func cutSiteName(header string) (name string, namesSite bool) {
	all := words(header)
	kept := slices.DeleteFunc(all, func(w string) bool { return w == "twitter" || w == "x" })
	name, glued := strings.CutPrefix(strings.Join(kept, ""), "twitter")
	return name, glued || len(kept) < len(all)
}

func nameOf(t Type, header string) naming {
	if len(header) > maxShown || isLink(trim(header)) {
		return unknownName
	}
	name, namesSite := cutSiteName(header)
	v := vocabularies[t]
	switch {
	case has(v.exact, name):
		return exactName
	case t == Query:
		return unknownName
	case namesSite && t == Account && (name == "" || name == "name" || has(genericNames, name)):
		return exactName
	case has(genericNames, name):
		return genericName
	case v.endsWithLabel(name):
		return qualifiedName
	case has(otherNames, name):
		return otherName
	}
	return unknownName
}

func (v vocabulary) endsWithLabel(name string) bool {
	name = strings.TrimRight(name, "s0123456789")
	return slices.ContainsFunc(v.labels, func(label string) bool { return strings.HasSuffix(name, label) })
}

var handleHeader = regexp.MustCompile(`(handle|username|screenname)s?\d*$`)

// maxDigitHandle is the length above which digits are an id, whatever their column is called.
const maxDigitHandle = 15

// NamesHandles reports whether a header says that its column holds handles.
func NamesHandles(t Type, header string) bool {
	return t == Account && handleHeader.MatchString(normalize(header))
}

var idHeader = regexp.MustCompile(`id(str|s)?$`)

// namesAccountIDs reports whether a header says that its column holds the accounts' own ids.
func namesAccountIDs(header string) bool {
	return nameOf(Account, header) == exactName && idHeader.MatchString(normalize(header))
}

// AsHandle returns a cell as it is meant in a column of handles, where digits are no id.
func AsHandle(cell string) string {
	digits := tidy(Account, cell)
	if digits != "" && !isDigits(digits) {
		digits, _ = parseFormattedID(digits)
	}
	if digits == "" || len(digits) > maxDigitHandle {
		return cell
	}
	return "@" + digits
}

// alsoAccounts are headers that are well-known handles too.
var alsoAccounts = wordSet("x twitter target")

// isHeaderWord reports whether a cell that could pass for a target is far more likely a column's name.
func isHeaderWord(t Type, cell string) bool {
	if t == Query || strings.ContainsAny(cell, "@0123456789") {
		return false
	}
	lower := strings.ToLower(cell)
	name := nameOf(t, lower)
	return (name == exactName || name == genericName) && !alsoAccounts[lower] || lower == "name" || lower == "names"
}

// isHeaderOrHandle reports whether a list's first line could as well be either: "Twitter", "followers".
func isHeaderOrHandle(t Type, r row) bool {
	cell := tidy(t, strings.Join(r.cells, ""))
	return t == Account && r.filled() == 1 && !strings.HasPrefix(cell, "@") && nameOf(t, cell) != unknownName && !isHeaderWord(t, cell)
}
