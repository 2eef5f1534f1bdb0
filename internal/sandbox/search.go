package sandbox

import (
	"slices"
	"strings"
)

const (
	maxOperators   = 22
	longQuery      = 330
	longQueryReach = 90 * day
	popularReach   = 200
)

// asUnderstood compiles a query the way the real search mangles it.
func (w *World) asUnderstood(query string) filter {
	tokens, repeatsBound := limitOperators(lexQuery(query))
	if repeatsBound {
		return nothing()
	}
	f := w.compile(tokens)
	if len(query) > longQuery && slices.Contains(tokens, "OR") {
		f = f.and(w.inRange(idRange{w.epoch.floor(w.now().Add(-longQueryReach)), top}))
	}
	return f
}

// limitOperators drops the operators past the limit, and reports whether since:
// or until: comes twice among the rest.
func limitOperators(tokens []string) (kept []string, repeatsBound bool) {
	uses, total := map[string]int{}, 0
	for _, token := range tokens {
		if name, _, ok := cutOperator(token); ok {
			total++
			if total > maxOperators {
				token = "AND" // has no effect, even with a minus before it
			} else {
				uses[name]++
			}
		}
		kept = append(kept, token)
	}
	return kept, uses["since"] > 1 || uses["until"] > 1
}

// search lists the matches of f, newest first.
func (w *World) search(f filter) source {
	if f.within == nil {
		f.within = []index{w.all}
	}
	return w.newestFirst(f.within, f.ids, func(p ref) bool { return w.searchable(p) && f.match(p) })
}

// searchable leaves out retweets, hidden accounts, and half of what was written before about 2014.
func (w *World) searchable(p ref) bool {
	const thinBelow = int64(3*year/1e6) << sequenceBits
	if w.posts[p].kind == retweet || w.users[w.posts[p].author].hiddenFromSearch {
		return false
	}
	return w.posts[p].id >= thinBelow || w.oneIn(2, forThinning, p)
}

// popularOf picks about half of the newest posts and orders them by likes.
func (w *World) popularOf(posts source) source {
	picked := posts.where(func(p ref) bool { return w.oneIn(2, forPopularity, p) })
	return ranked(picked.first(popularReach), w.likes)
}

// withoutBounds removes since: and until: from a query's tokens.
func withoutBounds(tokens []string) []string {
	return slices.DeleteFunc(tokens, func(token string) bool {
		name, _, _ := cutOperator(token)
		return name == "since" || name == "until"
	})
}

// querySubject is the same for queries that differ only in their time bounds,
// minimums and brackets, and for "@x" and "@x -from:x", which stand in for /mentions.
func querySubject(query string) string {
	tokens := slices.DeleteFunc(withoutBounds(lexQuery(strings.ToLower(query))), func(token string) bool {
		return token == "(" || token == ")" || strings.HasPrefix(token, "min_")
	})
	if len(tokens) == 3 && tokens[1] == "-" && tokens[0] == "@"+strings.TrimPrefix(tokens[2], "from:") {
		return tokens[0]
	}
	return strings.Join(tokens, " ")
}
