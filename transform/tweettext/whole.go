package tweettext

import (
	"regexp"
	"slices"
	"strings"
)

var notice = regexp.MustCompile(`^(RT @\w+: )?(?i:this (tweet|post|account|content)[^.]{0,30}|@?\w+['’]s (account|tweet|post)|@\w+) ` +
	`(has been withheld in|is temporarily unavailable because) `)

// removal has to match a whole text, since a person may begin a tweet with the same words.
var removal = regexp.MustCompile(`^(RT @\w+: )?(?i:(this (tweet|post) (` +
	`is (unavailable|not available|no longer available)|(was|has been) deleted( by the (tweet|post) author)?|` +
	`is from (a suspended account|an account (that no longer exists|you (blocked|muted)))|` +
	`(is no longer available because it )?violated the (twitter|x) rules)|` +
	`you['’]re unable to view this (tweet|post) because this account owner limits who can view their (tweets|posts)|` +
	`age-restricted adult content\. this content might not be appropriate [^.]+\. to view this media, [^.]+)` +
	`\.?( (learn more|\{learnmore\})\.?)?)\s*$`)

// IsNotice reports whether a text is what X shows in place of a tweet or a bio that it withholds or cannot show.
func IsNotice(text string) bool {
	own := text
	if strings.HasPrefix(text, "RT @") {
		_, own, _ = strings.Cut(text, ": ")
	}
	// The patterns are too slow to try on every tweet, so its first two words decide.
	firstWord, rest, _ := strings.Cut(own, " ")
	secondWord, _, _ := strings.Cut(rest, " ")
	switch secondWord {
	case "Tweet", "tweet", "Post", "post", "account", "Account", "content", "has", "is", "unable", "adult":
		return notice.MatchString(text) || removal.MatchString(text)
	default:
		return strings.EqualFold(firstWord, "this") && notice.MatchString(text)
	}
}

// cutEllipsis returns a text without the ellipsis that ends it, and reports whether there was one.
func cutEllipsis(text string) (stem string, found bool) {
	text = strings.TrimRight(text, " ")
	if stem, found := strings.CutSuffix(text, "…"); found {
		return stem, true
	}
	return strings.CutSuffix(text, "...")
}

// cutMark is cutEllipsis that allows for a link to the whole tweet after the ellipsis.
func cutMark(text string) (stem string, found bool) {
	if space := strings.LastIndexByte(text, ' '); space >= 0 && strings.HasPrefix(text[space+1:], "https://") {
		if stem, found := cutEllipsis(text[:space]); found {
			return stem, true
		}
	}
	return cutEllipsis(text)
}

// MayBeCut reports whether a text ends as a shortened one does. Its author may have written it so.
func MayBeCut(text string) bool {
	_, found := cutMark(text)
	return found
}

// IsMoreWhole reports whether a is evidently more of a tweet's text than b, which is another copy of it.
func IsMoreWhole(a, b string) bool {
	if aNotice, bNotice := IsNotice(a), IsNotice(b); aNotice || bNotice {
		return !aNotice
	}
	aStem, aCut := cutMark(a)
	bStem, bCut := cutMark(b)
	longer := len(aStem) > len(bStem)
	if aStem != bStem && (strings.HasPrefix(aStem, bStem) || strings.HasPrefix(bStem, aStem)) {
		return longer
	}
	// A whole text can be the shorter one if its links are, but it begins alike.
	firstWord, _, _ := strings.Cut(b, " ")
	return bCut && (longer || !aCut && strings.HasPrefix(a, firstWord))
}

// OfTweet returns the entities that a tweet's author wrote. A notice has none. X shortens a retweet's text
// at any letter, so an entity that may go on past the ellipsis is left out, unless the original's text,
// where that is known, shows that the word ends there.
func OfTweet(text string, isRetweet bool, original string) Entities {
	if IsNotice(text) {
		return Entities{}
	}
	stem, cut := cutMark(text)
	if !cut || !isRetweet && !strings.HasPrefix(text, "RT @") || endsWithWord(stem, original) {
		return Extract(text)
	}
	entities := extract(scanner{text: stem, cut: true})
	entities.URLs = append(entities.URLs, linksAfter(text[len(stem):], entities.URLs)...)
	return entities
}

// linksAfter returns the link that follows an ellipsis, unless it is known or is cut itself.
func linksAfter(end string, known []string) []string {
	stem, cut := cutEllipsis(end)
	return slices.DeleteFunc(extract(scanner{text: stem, cut: cut}).URLs, func(link string) bool { return slices.Contains(known, link) })
}

// endsWithWord reports whether the start of a retweet stops where a word of the original does.
func endsWithWord(retweet, original string) bool {
	_, start, _ := strings.Cut(retweet, ": ")
	whole, _ := cutEllipsis(original)
	rest, found := strings.CutPrefix(whole, start)
	byAuthor := strings.HasPrefix(rest, "…") || strings.HasPrefix(rest, "...")
	return found && start != "" && (isGap(first(rest)) || byAuthor)
}

// signsInTags can follow a tag or a mention and yet belong to it, as in $ABC.de, or to a link that is glued to it.
var signsInTags = &asciiSet{'.': true, '_': true, ':': true, '/': true}

// ends reports whether an entity certainly ends at a position. In a cut text it may go on, if only its own signs follow.
func (s *scanner) ends(at int, signs *asciiSet) bool {
	return !s.cut || at+signs.span(s.text[at:]) < len(s.text)
}
