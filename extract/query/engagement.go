package query

import (
	"regexp"
	"strings"
)

var minimum = regexp.MustCompile(`^-?(?i:min_(faves|retweets|replies)):`)

// NeedsEngagement reports whether a tweet can come to match a query by gaining likes, retweets or replies.
func NeedsEngagement(text string) bool {
	if !strings.Contains(text, "_") {
		return false
	}
	// negated holds, for the query and each open bracket, whether its terms are negated.
	negated := []bool{false}
	for _, t := range token.FindAllString(text, -1) {
		isNegated := negated[len(negated)-1] != strings.HasPrefix(t, "-")
		switch {
		case nesting(t) > 0:
			negated = append(negated, isNegated)
		case nesting(t) < 0 && len(negated) > 1:
			negated = negated[:len(negated)-1]
		case !isNegated && minimum.MatchString(t):
			return true
		}
	}
	return false
}
