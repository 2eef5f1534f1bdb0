package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Draft describes a tweet to post. The zero value is filler by someone in the crowd, now.
type Draft struct {
	// Author is a handle.
	Author string
	// At may lie in the past, as for a tweet that was indexed late.
	At time.Time
	// Topic is a search word, known or new, to work into the text.
	Topic string
	// Mention is a handle to work into the text.
	Mention string
	// Text takes the place of the filler. A reply to another account still starts with its handle.
	Text string
	// At most one of these names a tweet.
	ReplyTo, QuoteOf, RetweetOf int64
	// InCommunity posts it in the community.
	InCommunity bool
}

// Counts are the numbers on a tweet that can be set. The others follow from its
// replies, quotes and retweets.
type Counts struct{ Likes, Views, Bookmarks int64 }

// Post adds a tweet and returns it.
func (w *World) Post(d Draft) (Tweet, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	p, err := w.fromDraft(d)
	if err != nil {
		return Tweet{}, fmt.Errorf("post: %w", err)
	}
	r := w.add(p, cmp.Or(d.At, w.now()))
	if p.flags&hasOwnText != 0 {
		w.setText(r, d)
	}
	if d.InCommunity {
		w.insert(&w.communityPosts, r)
	}
	return w.tweet(r), nil
}

func (w *World) fromDraft(d Draft) (p post, err error) {
	rng := w.random(forHistory, ref(len(w.posts)))
	p = newPost(w.firstCrowd+ref(rng.below(w.crowdSize)), plain, none)
	if d.Author != "" {
		p.author, err = w.needAccount(d.Author)
		if err != nil {
			return p, err
		}
	}
	p.kind, p.parent, err = w.parentOf(d)
	if err != nil {
		return p, err
	}
	if p.kind == retweet {
		if w.reactionBy(p.author, p.parent, retweet) != none {
			return p, fmt.Errorf("%s has already retweeted %d", w.handle(p.author), d.RetweetOf)
		}
		return p, nil
	}
	if d.Text != "" {
		p.flags = hasOwnText
	}
	p.topic = w.topicFor(d.Topic)
	if d.Mention != "" {
		p.mention, err = w.needAccount(d.Mention)
	}
	return p, err
}

func (w *World) parentOf(d Draft) (k kind, parent ref, err error) {
	parent = none
	for i, id := range []int64{d.ReplyTo, d.QuoteOf, d.RetweetOf} {
		if id == 0 {
			continue
		}
		if k != plain {
			return k, none, errors.New("set only one of ReplyTo, QuoteOf and RetweetOf")
		}
		k = reply + kind(i)
		parent, err = w.needOriginal(id)
		if err != nil {
			return k, none, err
		}
	}
	return k, parent, nil
}

func (w *World) setText(r ref, d Draft) {
	parts := []string{d.Text}
	if d.Topic != "" {
		parts = append(parts, d.Topic)
	}
	if mention := w.posts[r].mention; mention != none {
		parts = append(parts, "@"+w.handle(mention))
	}
	w.texts[r] = strings.Join(parts, " ")
	w.insert(&w.written, r)
	for _, handle := range signed(searchWords(d.Text), '@') {
		if u := w.byHandle(handle); u != none {
			w.insert(&w.editRelations(u).mentions, r)
		}
	}
}

// Delete removes a tweet and its retweets.
func (w *World) Delete(id int64) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	r, err := w.needTweet(id)
	if err != nil {
		return err
	}
	for _, doomed := range append(slices.Clone(w.reactionsTo(r, retweet)), r) {
		w.erase(doomed)
	}
	return nil
}

// erase takes r out of the indexes that give counts; the others skip it as invisible.
func (w *World) erase(r ref) {
	p := &w.posts[r]
	p.flags |= deleted
	w.remove(&w.users[p.author].posts, r)
	if p.kind != plain {
		w.remove(w.editReactions(p.parent, p.kind), r)
	}
	if p.kind == reply {
		w.deletedReplies = append(w.deletedReplies, r)
	}
	if w.hasMedia(r) {
		w.users[p.author].mediaCount--
	}
	if w.custom(p.author).pinned == r {
		w.editCustom(p.author).pinned = none
	}
}

// SetCounts changes a tweet's likes, views and bookmarks.
func (w *World) SetCounts(id int64, c Counts) error {
	return w.editTweet(id, func(r ref) { w.counts[r] = c })
}

// BlankViews makes the API show 0 views on a tweet for a while. The truth does not change.
func (w *World) BlankViews(id int64, d time.Duration) error {
	return w.editTweet(id, func(r ref) { w.blankTill[r] = w.now().Add(d) })
}

// Pin puts a tweet first on its author's timeline.
func (w *World) Pin(id int64) error {
	return w.editTweet(id, func(r ref) { w.editCustom(w.posts[r].author).pinned = r })
}

func (w *World) editTweet(id int64, edit func(ref)) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	r, err := w.needOriginal(id)
	if err == nil {
		edit(r)
	}
	return err
}

func (w *World) needTweet(id int64) (ref, error) {
	if r := w.byTweetID(id); r != none {
		return r, nil
	}
	return none, fmt.Errorf("no tweet has the id %d", id)
}

// needOriginal takes a retweet's id to mean its original, as X does.
func (w *World) needOriginal(id int64) (ref, error) {
	r, err := w.needTweet(id)
	if err == nil && w.posts[r].kind == retweet {
		r = w.posts[r].parent
	}
	return r, err
}
