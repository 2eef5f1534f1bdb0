package sandbox

import (
	"slices"
	"strconv"
	"time"
)

// post is a tweet in 24 bytes; its text, media and counts are derived.
type post struct {
	id      int64
	author  ref
	parent  ref    // what it replies to, quotes or retweets, unless it is plain
	mention ref    // or none
	topic   uint16 // position in World.topics; 0 is no topic
	kind    kind
	flags   flags
}

type kind uint8

const (
	plain kind = iota
	reply
	quote
	retweet
)

type flags uint8

const (
	deleted flags = 1 << iota
	hasOwnText
	hasReactions // saves a map look-up for most posts
)

// reactions holds a post's replies, quotes and retweets, by kind.
type reactions [3]index

type topic struct {
	phrase string
	words  []string
}

func newPost(author ref, k kind, parent ref) post {
	return post{author: author, kind: k, parent: parent, mention: none}
}

// add gives p an id for time at and enters it in every index.
func (w *World) add(p post, at time.Time) ref {
	r := ref(len(w.posts))
	p.id = w.epoch.id(at, int(r))
	w.posts = append(w.posts, p)
	w.insert(&w.all, r)
	w.insert(&w.users[p.author].posts, r)
	if w.hasMedia(r) {
		w.users[p.author].mediaCount++
	}
	for _, word := range w.topics[p.topic].words {
		w.insert(w.byWord[word], r)
	}
	if p.kind != plain {
		w.insert(w.editReactions(p.parent, p.kind), r)
	}
	if to := w.addressee(r); to != none && to != p.mention {
		w.insert(&w.editRelations(to).mentions, r)
	}
	if p.mention != none {
		w.insert(&w.editRelations(p.mention).mentions, r)
	}
	return r
}

// topicFor returns the number of a topic, adding it if it is new.
func (w *World) topicFor(phrase string) uint16 {
	if at := slices.IndexFunc(w.topics, func(t topic) bool { return t.phrase == phrase }); at >= 0 {
		return uint16(at)
	}
	words := slices.Compact(slices.Sorted(slices.Values(bareWords(phrase))))
	for _, word := range words {
		if w.byWord[word] == nil {
			w.byWord[word] = new(index)
		}
	}
	w.topics = append(w.topics, topic{phrase, words})
	return uint16(len(w.topics) - 1)
}

func (w *World) reactionsTo(p ref, k kind) index {
	if w.posts[p].flags&hasReactions == 0 {
		return nil
	}
	return w.reactions[p][k-reply]
}

func (w *World) editReactions(p ref, k kind) *index {
	if w.posts[p].flags&hasReactions == 0 {
		w.posts[p].flags |= hasReactions
		w.reactions[p] = &reactions{}
	}
	return &w.reactions[p][k-reply]
}

// reactionBy finds u's newest visible reaction of one kind to p.
func (w *World) reactionBy(u, p ref, k kind) ref {
	for e := range w.everyPost(w.reactionsTo(p, k))(top) {
		if w.posts[e.item].author == u {
			return e.item
		}
	}
	return none
}

// byTweetID finds a post that the API would show.
func (w *World) byTweetID(id int64) ref {
	if p := w.everPosted(id); p != none && w.visible(p) {
		return p
	}
	return none
}

// everPosted finds a post even if it is deleted or hidden.
func (w *World) everPosted(id int64) ref {
	if at := w.rank(w.all, id); at < len(w.all) && w.posts[w.all[at]].id == id {
		return w.all[at]
	}
	return none
}

func (w *World) visible(r ref) bool {
	p := &w.posts[r]
	return p.flags&deleted == 0 && w.open(p.author) && (p.kind != retweet || w.visible(p.parent))
}

// addressee is the other account that r replies to, or none.
func (w *World) addressee(r ref) ref {
	if p := &w.posts[r]; p.kind == reply && w.posts[p.parent].author != p.author {
		return w.posts[p.parent].author
	}
	return none
}

func (w *World) conversation(r ref) int64 {
	for w.posts[r].kind == reply {
		r = w.posts[r].parent
	}
	return w.posts[r].id
}

func (w *World) postedAt(r ref) time.Time { return w.epoch.time(w.posts[r].id) }

// facts is the derived part of a post that needs no text built.
type facts struct {
	Counts
	lang                                        string
	hasViews, hasBookmarks                      bool
	repliesLimited, madeWithAI, paidPartnership bool
}

var languages = []string{"en", "en", "en", "en", "en", "en", "en", "es", "ja", "de"}

// facts of a retweet are those of its original.
func (w *World) facts(r ref) facts {
	if w.posts[r].kind == retweet {
		r = w.posts[r].parent
	}
	d := w.random(forFacts, r)
	likes := d.skewed(3000) + 3*len(w.reactionsTo(r, reply))
	f := facts{
		Counts:          Counts{Likes: int64(likes), Views: int64(10 + likes*40 + d.below(900)), Bookmarks: int64(d.below(1 + likes/8))},
		lang:            d.pick(languages),
		hasViews:        !d.oneIn(30) && w.posts[r].id >= firstSnowflake,
		hasBookmarks:    !d.oneIn(50),
		repliesLimited:  d.oneIn(40),
		madeWithAI:      d.oneIn(60),
		paidPartnership: d.oneIn(90),
	}
	if counts, ok := w.counts[r]; ok {
		f.Counts, f.hasViews, f.hasBookmarks = counts, true, true
	}
	return f
}

func (w *World) likes(r ref) int64 { return w.facts(r).Likes }

func (w *World) hasMedia(r ref) bool { return w.posts[r].kind != retweet && w.oneIn(3, forMedia, r) }

var mediaTypes = []string{"photo", "photo", "photo", "video", "video", "animated_gif"}

// eachMedium calls visit for each attachment of r. The links are built in
// scratch and are valid only during the call; a photo has no preview.
func (w *World) eachMedium(r ref, scratch []byte, visit func(mediaType string, link, preview []byte)) {
	if !w.hasMedia(r) {
		return
	}
	d := w.random(forMedia, r)
	d.Uint64() // hasMedia used this one
	for range 1 + d.skewed(4) {
		mediaType := d.pick(mediaTypes)
		picture := append(d.appendCode(append(scratch[:0], "https://img.site.example.com/media/"...), 15), ".jpg"...)
		if mediaType == "photo" {
			visit(mediaType, picture, nil)
			continue
		}
		clip := strconv.AppendInt(append(picture[len(picture):], "https://video.site.example.com/clips/"...), w.posts[r].id, 10)
		visit(mediaType, append(d.appendCode(append(clip, "/480x270/"...), 16), ".mp4?tag=14"...), picture)
	}
}
