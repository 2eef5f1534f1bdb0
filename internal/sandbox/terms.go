package sandbox

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// operator compiles name:value. One that it does not know, such as since_id:, is ignored.
func (w *World) operator(name, value string) (filter, bool) {
	switch name {
	case "from":
		return w.from(w.byHandle(value)), true
	case "to":
		return w.to(w.byHandle(value)), true
	case "since", "until":
		return w.timeBound(name, value), true
	case "lang":
		return matching(func(p ref) bool { return w.facts(p).lang == value }), true
	case "min_faves":
		return atLeast(value, w.likes), true
	case "min_replies":
		return atLeast(value, func(p ref) int64 { return int64(len(w.reactionsTo(p, reply))) }), true
	case "min_retweets":
		return atLeast(value, func(p ref) int64 { return int64(len(w.reactionsTo(p, retweet))) }), true
	case "conversation_id":
		return w.inConversation(parseID(value)), true
	case "quoted_tweet_id":
		return w.quoting(w.everPosted(parseID(value))), true
	case "list":
		if parseID(value) != ListID {
			return nothing(), true
		}
		return w.onList(), true
	case "filter":
		return w.category(value)
	}
	return filter{}, false
}

func (w *World) category(name string) (filter, bool) {
	switch name {
	case "replies":
		return matching(func(p ref) bool { return w.posts[p].kind == reply }), true
	case "quote":
		return matching(func(p ref) bool { return w.posts[p].kind == quote }), true
	case "media":
		return matching(w.hasMedia), true
	case "links":
		return matching(func(p ref) bool { return linkStart(w.text(p)) >= 0 }), true
	}
	return filter{}, false
}

func (w *World) from(u ref) filter {
	if u == none {
		return nothing()
	}
	return filter{func(p ref) bool { return w.posts[p].author == u }, []index{w.users[u].posts}, allIDs}
}

func (w *World) mentioning(u ref) filter {
	if u == none {
		return nothing()
	}
	return w.among(w.relations(u).mentions)
}

// mentioningHandle matches the posts that name a handle, whoever held it when they were written.
func (w *World) mentioningHandle(handle string) filter {
	handle = strings.TrimPrefix(handle, "@")
	if len(w.renamed) == 0 {
		return w.mentioning(w.byHandle(handle))
	}
	f := nothing()
	for _, u := range append([]ref{w.byHandle(handle)}, w.renamed...) {
		f = f.or(w.mentioning(u).and(matching(func(p ref) bool {
			return u != none && strings.EqualFold(string(w.appendHandleIn(nil, u, p)), handle)
		})))
	}
	return f
}

// mentionedByOthers matches u's mentions under any of its handles, without its own tweets.
func (w *World) mentionedByOthers(u ref) filter { return w.mentioning(u).and(w.from(u).not()) }

// to matches replies to u, its own included.
func (w *World) to(u ref) filter {
	return w.mentioning(u).or(w.from(u)).and(matching(func(p ref) bool {
		return w.posts[p].kind == reply && w.posts[w.posts[p].parent].author == u
	}))
}

func (w *World) quoting(p ref) filter {
	if p == none {
		return nothing()
	}
	return w.among(w.reactionsTo(p, quote))
}

// inConversation matches the tweet that began a conversation, and all replies below it.
func (w *World) inConversation(id int64) filter {
	root := w.everPosted(id)
	if root == none || w.posts[root].kind == reply {
		return nothing()
	}
	tree := index{root}
	for _, p := range w.deletedReplies {
		if w.conversation(p) == id {
			tree = append(tree, p)
		}
	}
	for i := 0; i < len(tree); i++ {
		tree = append(tree, w.reactionsTo(tree[i], reply)...)
	}
	w.sortIndex(tree)
	return w.among(tree)
}

func (w *World) among(x index) filter {
	return filter{func(p ref) bool { return w.holds(x, p) }, []index{x}, allIDs}
}

const boundLayout = "2006-01-02_15:04:05_UTC"

func (w *World) timeBound(name, value string) filter {
	layout := time.DateOnly
	if len(value) > len(layout) {
		layout = boundLayout
	}
	t, err := time.Parse(layout, value)
	switch {
	case err != nil:
		return nothing()
	case name == "since":
		return w.inRange(idRange{w.epoch.floor(t), top})
	}
	return w.inRange(idRange{0, w.epoch.floor(t)})
}

func (w *World) inRange(ids idRange) filter {
	return filter{match: func(p ref) bool { return ids.from <= w.posts[p].id && w.posts[p].id < ids.below }, ids: ids}
}

func atLeast(value string, count func(ref) int64) filter {
	least, err := strconv.ParseInt(value, 10, 64)
	if err != nil {
		return nothing()
	}
	return matching(func(p ref) bool { return count(p) >= least })
}

// phrase matches words that follow each other.
func (w *World) phrase(words []string) filter {
	if len(words) == 0 {
		return nothing()
	}
	f := w.word(words[0])
	if len(words) == 1 {
		return f
	}
	for _, word := range words[1:] {
		f = f.and(w.word(word))
	}
	return f.and(w.containing(words...))
}

// word avoids building text where it can: a word that filler never uses can only
// be in its topic's posts, or in text that was given.
func (w *World) word(word string) filter {
	if word[0] == '@' {
		return w.mentioningHandle(word)
	}
	f, bare := w.containing(word), strings.TrimPrefix(word, "#")
	if word[0] == '$' || w.vocab.known[bare] {
		return f
	}
	f.within = []index{w.written}
	if x := w.byWord[bare]; x != nil {
		f.within = append(f.within, *x)
	}
	inText := f.match
	f.match = func(r ref) bool {
		if p := &w.posts[r]; p.flags&hasOwnText == 0 {
			return slices.Contains(w.topics[p.topic].words, bare) && (word == bare || inText(r))
		}
		return inText(r)
	}
	return f
}

func (w *World) containing(phrase ...string) filter {
	same := func(got, want string) bool { return got == want || got[0] == '#' && got[1:] == want }
	return matching(func(p ref) bool {
		for words := searchWords(w.text(p)); len(words) >= len(phrase); words = words[1:] {
			if slices.EqualFunc(words[:len(phrase)], phrase, same) {
				return true
			}
		}
		return false
	})
}
