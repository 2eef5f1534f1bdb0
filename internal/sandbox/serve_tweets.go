package sandbox

import (
	"cmp"
	"strconv"
	"time"
)

const retweetersPerPage = 100

func (c *call) tweetInfo(p ref) *problem {
	c.tweet(p)
	return nil
}

func (c *call) tweetInfoBulk() *problem {
	links := c.params["tweet_links"]
	if len(links) == 0 {
		return badRequest("tweet_links required")
	}
	return c.batch(`{"tweets":`, links, writer.tweet, func(link string) ref {
		return c.w.byTweetID(parseID(extract(statusLink, link)))
	})
}

func (c *call) userTweets(u ref) *problem {
	return c.serve(tweetListing(c.scope(u), c.w.timeline(u)).holding(c.w.from(u).match))
}

func (c *call) comments(p ref) *problem {
	replies := c.reactions(p, reply)
	order := cmp.Or(c.params.Get("order_by"), "Relevance")
	switch order {
	case "Recency":
	case "Likes":
		replies = ranked(replies.items(), c.w.likes)
	case "Relevance":
		replies = ranked(replies.items(), func(r ref) int64 { return c.w.shuffled(r) >> 33 })
	default:
		return badRequest("order_by must be Relevance, Recency or Likes")
	}
	return c.serve(tweetListing(c.scope(p)+order, replies).about(c.scope(p)).holding(c.reactsTo(p)))
}

func (c *call) quotes(p ref) *problem {
	return c.serve(tweetListing(c.scope(p), c.reactions(p, quote)).holding(c.reactsTo(p)).with(EndlessCursors))
}

func (c *call) reactions(p ref, k kind) source {
	return c.w.everyPost(c.w.reactionsTo(p, k)).capped(c.cfg.ReactionCap)
}

func (c *call) reactsTo(p ref) func(ref) bool {
	return func(r ref) bool { return c.w.posts[r].parent == p }
}

// retweetersOf is the subject of both /retweeters and /check-retweet.
func retweetersOf(p ref) string { return "retweeters " + strconv.Itoa(int(p)) }

func (c *call) retweeters(p ref) *problem {
	return c.serveUsers(userListing(c.scope(p), c.w.retweeters(p)).about(retweetersOf(p)).sized(retweetersPerPage).with(EndlessCursors))
}

func (c *call) article(p ref) *problem {
	if p != c.w.article {
		return notFound("Article")
	}
	a := c.w.theArticle()
	c.string(`{"full_text":`, a.Text)
	c.string(`,"preview_text":`, a.Preview)
	c.string(`,"cover_image_url":`, a.CoverImageURL)
	c.time(`,"published_at":`, a.Tweet.CreatedAt, time.RFC3339)
	c.int(`,"likes_count":`, a.Tweet.Likes)
	c.int(`,"reply_count":`, a.Tweet.Replies)
	c.int(`,"retweet_count":`, a.Tweet.Retweets)
	c.int(`,"quote_count":`, a.Tweet.Quotes)
	c.int(`,"bookmark_count":`, *a.Tweet.Bookmarks)
	c.int(`,"views_count":`, *a.Tweet.Views)
	c.raw(`,"author":`)
	c.user(c.w.posts[p].author)
	c.raw("}")
	return nil
}
