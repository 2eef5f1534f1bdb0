package targets

import (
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

// vocabulary holds a type's headers, in the form that squash gives.
type vocabulary struct {
	nouns  map[string]bool // name the type alone, or before one of the forms
	labels map[string]bool // name the type alone, or at the end of a longer header
}

var (
	vocabularies = [...]vocabulary{
		Account:   {wordSet("user account profile author"), wordSet("handle username screenname userid accountid authorid")},
		Tweet:     {wordSet("tweet status post"), wordSet("tweetid statusid postid permalink")},
		Query:     {wordSet("query queries keyword searchquery searchqueries searchterm"), nil},
		List:      {wordSet("list"), wordSet("listid")},
		Community: {wordSet("community communities"), wordSet("communityid")},
		Place:     {wordSet("place location"), wordSet("woeid")},
		Space:     {wordSet("space"), wordSet("spaceid")},
	}
	genericNames = wordSet("id idstr restid url uri link target")
	otherNames   = wordSet(`name fullname firstname lastname displayname title description bio note comment label type
		category group tag position role party state country city location language lang email website date time createdat
		text fulltext row index no number rank count follower following like score status company organization organisation value`)
)

// words splits a header at everything but letters and digits, in lower case.
func words(header string) []string {
	return strings.FieldsFunc(strings.ToLower(header), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// squash makes "Screen Name", "screen_name" and "screenName" equal.
func squash(header string) string { return strings.Join(words(header), "") }

// has looks a word up in the singular and the plural.
func has(set map[string]bool, word string) bool {
	return set[word] || set[strings.TrimSuffix(word, "s")]
}

// unbrand removes the site's name from a header, and reports whether it was there.
func unbrand(header string) (name string, branded bool) {
	all := words(header)
	kept := slices.DeleteFunc(slices.Clone(all), func(w string) bool { return w == "twitter" || w == "x" })
	name, glued := strings.CutPrefix(strings.Join(kept, ""), "twitter")
	return name, glued || len(kept) < len(all)
}

func nameOf(t Type, header string) naming {
	if len(header) > maxShown || isLink(trim(header)) {
		return unknownName
	}
	name, branded := unbrand(header)
	v := vocabularies[t]
	switch {
	case v.names(name):
		return exactName
	case t == Query:
		return unknownName
	case branded && t == Account && (name == "" || name == "name" || has(genericNames, name)):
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

func (v vocabulary) names(name string) bool {
	for noun := range v.nouns {
		if form, ok := strings.CutPrefix(name, noun); ok && (form == "" || form == "s" || has(genericNames, form) || has(v.labels, form) || form == "name") {
			return true
		}
	}
	return has(v.labels, name)
}

func (v vocabulary) endsWithLabel(name string) bool {
	for label := range v.labels {
		if strings.HasSuffix(strings.TrimRight(name, "s0123456789"), label) {
			return true
		}
	}
	return false
}

// isHeaderWord reports whether a cell that could pass for a target is more likely a column's name.
func isHeaderWord(t Type, cell string) bool {
	if strings.HasPrefix(cell, "@") || t == Query {
		return false
	}
	name := nameOf(t, cell)
	return name == exactName && !isBrand(cell) || name == genericName || strings.EqualFold(cell, "name")
}

// isBrand reports whether a cell is only the site's name, which is a header in a table but an account in a list.
func isBrand(cell string) bool {
	name, branded := unbrand(cell)
	return branded && name == ""
}
