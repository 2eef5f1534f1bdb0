package sandbox

// A role is where a tweet stands in a response, which decides what it shows.
type role int

const (
	topLevel role = iota
	retweeted
	quoted
)

func (o writer) tweet(r ref) { o.tweetAs(r, topLevel) }

func (o writer) tweetAs(r ref, as role) {
	w, f := o.w, o.w.facts(r)
	o.time(`{"created_at":`, w.postedAt(r), createdAtLayout)
	o.id(`,"id":`, w.posts[r].id)
	o.tweetText(`,"full_text":`, w.appendText(o.scratch[:0], r))
	o.raw(`,"user":`)
	o.user(w.posts[r].author)
	o.nested(`,"retweeted_status":`, r, w.posts[r].kind == retweet, retweeted)
	o.nested(`,"quoted_status":`, r, w.posts[r].kind == quote && as != quoted, quoted)
	o.counts(r, f, as)
	o.thread(r)
	o.bool(`,"is_replies_limited":`, f.repliesLimited)
	o.string(`,"lang":`, f.lang)
	o.bool(`,"made_with_ai":`, f.madeWithAI)
	o.bool(`,"paid_partnership":`, f.paidPartnership)
	o.raw(`,"entities":[`)
	if as == topLevel {
		o.media(r)
	}
	o.raw("]}")
}

func (o writer) nested(key string, r ref, present bool, as role) {
	if parent := o.w.posts[r].parent; present && o.w.visible(parent) {
		o.raw(key)
		o.tweetAs(parent, as)
	} else {
		o.null(key)
	}
}

// counts splits a retweet's numbers: views outside; likes, bookmarks and quotes
// inside; replies nowhere. What is left out reads 0, as if it were known.
func (o writer) counts(r ref, f facts, as role) {
	w, outer := o.w, o.w.posts[r].kind == retweet
	if outer {
		r = w.posts[r].parent
	}
	replies, quotes := len(w.reactionsTo(r, reply)), len(w.reactionsTo(r, quote))
	switch {
	case outer:
		replies, quotes, f.Likes, f.Bookmarks = 0, 0, 0, 0
	case as == retweeted:
		replies, f.Views = 0, 0
	}
	if till, ok := w.blankTill[r]; ok && w.now().Before(till) {
		f.Views = 0
	}
	o.count(`,"reply_count":`, replies)
	o.count(`,"retweet_count":`, len(w.reactionsTo(r, retweet)))
	o.int(`,"likes_count":`, f.Likes)
	o.intOrNull(`,"bookmark_count":`, f.Bookmarks, f.hasBookmarks)
	o.count(`,"quote_count":`, quotes)
	o.intOrNull(`,"view_count":`, f.Views, f.hasViews)
}

func (o writer) thread(r ref) {
	w, p := o.w, &o.w.posts[r]
	o.bool(`,"is_quote_status":`, p.kind == quote)
	o.id(`,"conversation_id_str":`, w.conversation(r))
	o.bool(`,"is_reply":`, p.kind == reply)
	if p.kind != reply {
		o.raw(`,"in_reply_to_tweet_id":null,"in_reply_to_username":null`)
		return
	}
	o.id(`,"in_reply_to_tweet_id":`, w.posts[p.parent].id)
	o.close(w.appendHandleIn(o.open(`,"in_reply_to_username":`), w.posts[p.parent].author, r))
}

func (o writer) media(r ref) {
	key := `{"type":`
	o.w.eachMedium(r, o.scratch, func(mediaType string, link, preview []byte) {
		o.string(key, mediaType)
		o.close(append(o.open(`,"link":`), link...))
		o.close(append(o.open(`,"preview":`), preview...))
		o.raw("}")
		key = `,{"type":`
	})
}
