package sandbox

import "time"

// Tweet is the truth about a tweet. An id that does not apply is 0.
//
// A retweet has its own cut-off Text and no Media; its counts are those of the
// original, although the API spreads them over the outer and inner tweet.
type Tweet struct {
	ID, UserID int64
	CreatedAt  time.Time
	// Text is unescaped.
	Text, Lang string

	ConversationID, InReplyToID, QuotedID, RetweetedID int64
	InReplyToUsername                                  string

	Likes, Replies, Retweets, Quotes int64
	// Views and Bookmarks are nil where the API says null.
	Views, Bookmarks *int64

	// Hashtags, Cashtags and Mentions are as written in Text, without the sign, repeats included.
	Hashtags, Cashtags, Mentions, URLs []string
	Media                              []Media

	RepliesLimited, MadeWithAI, PaidPartnership bool
}

// Media is an attachment. A photo has no Preview.
type Media struct{ Type, Link, Preview string }

// OwnTweet is an account's tweet or retweet, with the ways to reach it.
type OwnTweet struct {
	Tweet
	// ByTimeline is whether a full walk of /user-tweets shows it.
	ByTimeline bool
	// BySearch is whether a from: search finds it.
	BySearch bool
}

// Tweet returns a tweet, unless it is missing, deleted or by a closed account.
func (w *World) Tweet(id int64) (Tweet, bool) {
	t := ofTweet(w, id, w.tweet)
	return t, t.ID != 0
}

// Search returns every searchable match of query from since up to but not
// including until; a zero time is no bound. It suffers from none of the API's
// limits on queries, nor from Config.IndexDelay.
func (w *World) Search(query string, since, until time.Time) []Tweet {
	return w.tweetsOf(func() source { return w.search(w.compile(lexQuery(query)).and(w.during(since, until))) })
}

// Mentions returns others' tweets that mention or reply to an account, within bounds as for Search.
func (w *World) Mentions(handle string, since, until time.Time) []Tweet {
	return w.tweetsOf(func() source { return w.search(w.mentionedByOthers(w.byHandle(handle)).and(w.during(since, until))) })
}

// OwnTweets returns all that an account has posted, retweets included.
func (w *World) OwnTweets(handle string) []OwnTweet {
	return ofAccount(w, handle, func(u ref) []OwnTweet {
		shown := map[ref]bool{}
		for _, p := range w.timeline(u).items() {
			shown[p] = true
		}
		return convert(w.everyPost(w.users[u].posts).items(), func(p ref) OwnTweet {
			return OwnTweet{Tweet: w.tweet(p), ByTimeline: shown[p], BySearch: w.searchable(p)}
		})
	})
}

// Timeline returns what a full walk of /user-tweets shows, in that order: the
// pinned tweet (perhaps twice), threads oldest first, and other authors' tweets.
func (w *World) Timeline(handle string) []Tweet {
	return ofAccount(w, handle, func(u ref) []Tweet { return convert(w.timeline(u).items(), w.tweet) })
}

// Replies returns the direct replies to a tweet.
func (w *World) Replies(id int64) []Tweet { return w.reactionTweets(id, reply) }

// Quotes returns the tweets that quote a tweet.
func (w *World) Quotes(id int64) []Tweet { return w.reactionTweets(id, quote) }

// ListTweets returns the tweets and retweets of the list's members, except replies to others.
func (w *World) ListTweets() []Tweet { return w.tweetsOf(w.listPosts) }

// CommunityTweets returns the community's tweets that match query, or all if it is empty.
func (w *World) CommunityTweets(query string) []Tweet {
	return w.tweetsOf(func() source {
		if query == "" {
			return w.everyPost(w.communityPosts)
		}
		return w.search(w.among(w.communityPosts).and(w.compile(lexQuery(query))))
	})
}

// PopularTweetID names a two-day-old tweet with several pages each of replies,
// quotes and retweeters, and three billion views.
func (w *World) PopularTweetID() int64 {
	return reading(w, func() int64 { return w.posts[w.popular].id })
}

// Now returns the end of the generated history, in whole seconds.
func (w *World) Now() time.Time { return w.end }

func (w *World) reactionTweets(id int64, k kind) []Tweet {
	return ofTweet(w, id, func(p ref) []Tweet { return convert(w.everyPost(w.reactionsTo(p, k)).items(), w.tweet) })
}

// during compares whole seconds, because a tweet shows no finer time.
func (w *World) during(since, until time.Time) filter {
	bound := func(t time.Time) int64 { return w.epoch.floor(t.Add(time.Second - 1).Truncate(time.Second)) }
	ids := allIDs
	if !since.IsZero() {
		ids.from = bound(since)
	}
	if !until.IsZero() {
		ids.below = bound(until)
	}
	return w.inRange(ids)
}

func (w *World) tweetsOf(posts func() source) []Tweet {
	return reading(w, func() []Tweet { return convert(posts().items(), w.tweet) })
}

func (w *World) tweet(r ref) Tweet {
	p, f := w.posts[r], w.facts(r)
	t := Tweet{
		ID: p.id, UserID: w.users[p.author].id, CreatedAt: w.postedAt(r), ConversationID: w.conversation(r),
		Text: w.text(r), Lang: f.lang, Likes: f.Likes,
		RepliesLimited: f.repliesLimited, MadeWithAI: f.madeWithAI, PaidPartnership: f.paidPartnership,
	}
	if f.hasViews {
		t.Views = &f.Views
	}
	if f.hasBookmarks {
		t.Bookmarks = &f.Bookmarks
	}
	w.setRelations(&t, r)
	w.setEntities(&t, r)
	return t
}

func (w *World) setRelations(t *Tweet, r ref) {
	switch p := w.posts[r]; p.kind {
	case reply:
		t.InReplyToID, t.InReplyToUsername = w.posts[p.parent].id, string(w.appendHandleIn(nil, w.posts[p.parent].author, r))
	case quote:
		t.QuotedID = w.posts[p.parent].id
	case retweet:
		t.RetweetedID, r = w.posts[p.parent].id, p.parent
	case plain:
	}
	t.Replies = int64(len(w.reactionsTo(r, reply)))
	t.Quotes = int64(len(w.reactionsTo(r, quote)))
	t.Retweets = int64(len(w.reactionsTo(r, retweet)))
}

func (w *World) setEntities(t *Tweet, r ref) {
	words, links := tokenize(t.Text)
	t.Hashtags, t.Cashtags, t.Mentions, t.URLs = signed(words, '#'), signed(words, '$'), signed(words, '@'), links
	w.eachMedium(r, nil, func(mediaType string, link, preview []byte) {
		t.Media = append(t.Media, Media{mediaType, string(link), string(preview)})
	})
}

// ofTweet runs f on a tweet under the read lock, or returns nothing if there is none.
func ofTweet[T any](w *World, id int64, f func(ref) T) (result T) {
	w.mu.RLock()
	defer w.mu.RUnlock()
	if p := w.byTweetID(id); p != none {
		result = f(p)
	}
	return result
}

func convert[From, To any](items []From, f func(From) To) []To {
	var out []To
	for _, item := range items {
		out = append(out, f(item))
	}
	return out
}
