package sandbox

import (
	"regexp"
	"slices"
	"strings"
)

// filter is a compiled search query, or a part of one.
type filter struct {
	match func(ref) bool
	// within holds every match, and perhaps more; nil means the whole world.
	within []index
	ids    idRange
}

func matching(match func(ref) bool) filter { return filter{match: match, ids: allIDs} }

func nothing() filter {
	return filter{match: func(ref) bool { return false }, within: []index{}, ids: allIDs}
}

func (f filter) candidates() int {
	n := 0
	for _, x := range f.within {
		n += len(x)
	}
	return n
}

func (f filter) and(g filter) filter {
	both := filter{func(p ref) bool { return f.match(p) && g.match(p) }, f.within, f.ids.intersect(g.ids)}
	if f.within == nil || g.within != nil && g.candidates() < f.candidates() {
		both.within = g.within
	}
	return both
}

func (f filter) or(g filter) filter {
	either := matching(func(p ref) bool { return f.match(p) || g.match(p) })
	either.ids = idRange{min(f.ids.from, g.ids.from), max(f.ids.below, g.ids.below)}
	if f.within != nil && g.within != nil {
		either.within = append(slices.Clip(f.within), g.within...)
	}
	return either
}

func (f filter) not() filter { return matching(func(p ref) bool { return !f.match(p) }) }

// queryToken is a face, a bracket, a minus that negates, a phrase or a bare term.
var queryToken = regexp.MustCompile(`[:;]-?[()]|[()]|-|"[^"]*"?|[^\s()"]+`)

func lexQuery(query string) []string { return queryToken.FindAllString(query, -1) }

// parser compiles tokens. Like the real search it never reports a syntax error.
// Its methods return false for a part that is empty or ignored.
type parser struct {
	world  *World
	tokens []string
}

func (w *World) compile(tokens []string) filter {
	p := parser{w, tokens}
	f, found := p.anyOf()
	for p.accept(")") { // never opened
		more, ok := p.anyOf()
		f, found = combine(filter.and, f, found, more, ok)
	}
	if !found {
		return nothing()
	}
	return f
}

func (p *parser) at(token string) bool { return len(p.tokens) > 0 && p.tokens[0] == token }

func (p *parser) accept(token string) bool {
	found := p.at(token)
	if found {
		p.tokens = p.tokens[1:]
	}
	return found
}

func (p *parser) atBreak() bool { return len(p.tokens) == 0 || p.at(")") || p.at("OR") }

func (p *parser) anyOf() (filter, bool) {
	f, found := p.allOf()
	for p.accept("OR") {
		next, ok := p.allOf()
		f, found = combine(filter.or, f, found, next, ok)
	}
	return f, found
}

func (p *parser) allOf() (f filter, found bool) {
	for !p.atBreak() {
		next, ok := p.single()
		f, found = combine(filter.and, f, found, next, ok)
	}
	return f, found
}

func (p *parser) single() (filter, bool) {
	switch {
	case p.atBreak(), p.accept("AND"):
		return filter{}, false
	case p.accept("-"):
		f, ok := p.single()
		return f.not(), ok
	case p.accept("("):
		defer p.accept(")")
		return p.anyOf()
	}
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	if strings.ContainsAny(token, "()") && token[0] != '"' { // a face
		return matching(func(r ref) bool { return strings.Contains(p.world.text(r), token) }), true
	}
	if name, value, ok := cutOperator(token); ok {
		return p.world.operator(name, value)
	}
	return p.world.phrase(searchWords(token)), true
}

func combine(op func(f, g filter) filter, f filter, hasF bool, g filter, hasG bool) (filter, bool) {
	switch {
	case hasF && hasG:
		return op(f, g), true
	case hasF:
		return f, true
	}
	return g, hasG
}

var operatorToken = regexp.MustCompile(`^([A-Za-z_]+):([^/].*)$`)

func cutOperator(token string) (name, value string, ok bool) {
	parts := operatorToken.FindStringSubmatch(token)
	if parts == nil {
		return "", "", false
	}
	return strings.ToLower(parts[1]), parts[2], true
}
