package schemas

import (
	"fmt"
	"strings"
)

// View answers a usual question without joins. It reads only tables and earlier
// views, so it is the same over DuckDB and over Parquet.
type View struct {
	Name    string
	Comment string
	SQL     string
}

// Views lists the views, each after those that it reads.
var Views = []View{
	// Only feeds have rows in etl.wanted, and they have them before their first tweet.
	{"source_tweets", "Tweets with the name of each source that returned them. A feed has those of the ranges that its source has ever wanted.", `
SELECT s.source, t.* EXCLUDE (_part)
FROM (
    SELECT DISTINCT source, tweet_id
    FROM etl.targets LEFT JOIN etl.wanted w USING (source, kind, target)
    JOIN tweet_sources USING (kind, target) JOIN tweets t ON t.id = tweet_id
    WHERE kind NOT IN (SELECT kind FROM etl.wanted) OR t.created_at IS NULL OR t.created_at >= w.since AND t.created_at < w.until
) s
JOIN tweets t ON t.id = s.tweet_id`},

	{"tweet_details", "Tweets with their author and link. A retweet has its original's full text, tags and media.", `
SELECT t.id, t.created_at, t.user_id, u.username, u.display_name, u.followers_count,
       'https://x.com/' || coalesce(u.username, 'i/web') || '/status/' || t.id AS link,
       CASE WHEN t.retweeted_tweet_id IS NOT NULL THEN 'retweet' WHEN t.is_reply THEN 'reply'
            WHEN t.is_quote_status THEN 'quote' ELSE 'tweet' END AS type,
       coalesce(o.full_text, t.full_text) AS full_text, t.lang,
       t.reply_count, t.retweet_count, t.likes_count, t.quote_count, t.bookmark_count, t.view_count,
       coalesce(o.hashtags, t.hashtags) AS hashtags, coalesce(o.cashtags, t.cashtags) AS cashtags,
       coalesce(o.mentions, t.mentions) AS mentions, coalesce(o.urls, t.urls) AS urls,
       coalesce(o.media, t.media) AS media,
       t.conversation_id, t.in_reply_to_tweet_id, t.quoted_tweet_id, t.retweeted_tweet_id
FROM tweets t
LEFT JOIN users u ON u.id = t.user_id
LEFT JOIN (` + originals("retweeted_tweet_id") + `) o ON o.id = t.retweeted_tweet_id`},

	oneToARow("tweet_hashtags", "hashtags", "hashtag", "hashtag, as written"),
	oneToARow("tweet_cashtags", "cashtags", "cashtag", "cashtag, as written"),
	oneToARow("tweet_mentions", "mentions", "username", "mentioned handle"),
	oneToARow("tweet_urls", "urls", "url", "link"),

	{"interactions", "Who replies to, quotes, retweets and mentions whom. A reply goes to the author of the tweet that it answers, if that is stored. " +
		"Otherwise, as for a mention, the handle means the account that was seen with it nearest in time. to_user_id is NULL if none was.", `
WITH ` + handleHolders + `, parents AS (
    SELECT id, user_id FROM (` + originals("in_reply_to_tweet_id") + `)
), by_handle AS (
    SELECT 'reply' AS type, t.id, t.created_at, t.user_id, t.in_reply_to_username AS handle, p.user_id AS to_user_id
    FROM (FROM tweets WHERE retweeted_tweet_id IS NULL AND (in_reply_to_username IS NOT NULL OR in_reply_to_tweet_id IS NOT NULL)) t
    LEFT JOIN parents p ON p.id = t.in_reply_to_tweet_id
    WHERE t.in_reply_to_username IS NOT NULL OR p.user_id IS NOT NULL
    UNION ALL
    SELECT 'mention', id, created_at, user_id,
           unnest(list_filter(mentions, lambda m, i: i = list_position(lowered, lower(m)) AND lower(m) IS DISTINCT FROM lower(in_reply_to_username))), NULL
    FROM (SELECT *, list_transform(mentions, lambda m: lower(m)) AS lowered FROM tweets WHERE retweeted_tweet_id IS NULL AND len(mentions) > 0)
), edges AS (
    SELECT e.type, e.id, e.created_at, e.user_id, coalesce(e.to_user_id, h.id) AS to_user_id, e.handle
    FROM (SELECT *, coalesce(epoch(created_at), ` + farFuture + ` - 1) AS posted FROM by_handle) e
    LEFT JOIN holders h ON h.handle = lower(e.handle) AND e.posted > h.since AND e.posted <= h.until
    UNION ALL
    SELECT CASE WHEN t.retweeted_tweet_id IS NULL THEN 'quote' ELSE 'retweet' END, t.id, t.created_at, t.user_id, o.user_id, NULL
    FROM tweets t JOIN tweets o ON o.id = coalesce(t.retweeted_tweet_id, t.quoted_tweet_id)
)
SELECT e.type, e.id AS tweet_id, e.created_at, e.user_id AS from_user_id, f.username AS from_username,
       e.to_user_id, coalesce(u.username, e.handle) AS to_username
FROM edges e LEFT JOIN users f ON f.id = e.user_id LEFT JOIN users u ON u.id = e.to_user_id`},

	{"follower_counts", "An account's counts each time that its profile changed, with the gain in followers since the time before.", `
SELECT h.user_id, u.username, h.observed_at, h.followers_count, h.followings_count, h.tweets_count,
       h.followers_count - lag(h.followers_count) OVER (PARTITION BY h.user_id, u.username ORDER BY h.observed_at) AS followers_gained
FROM user_history h JOIN users u ON u.id = h.user_id
WHERE h.observed_at IS NOT NULL`},

	{"tweet_engagement", "A tweet's counts each time that they changed, with its age then.", `
SELECT h.tweet_id, t.user_id, u.username, t.created_at, h.observed_at,
       (epoch(h.observed_at) - epoch(t.created_at)) / 3600 AS age_hours,
       h.reply_count, h.retweet_count, h.likes_count, h.quote_count, h.bookmark_count, h.view_count
FROM tweet_history h JOIN tweets t ON t.id = h.tweet_id LEFT JOIN users u ON u.id = t.user_id
WHERE h.observed_at IS NOT NULL`},

	{"handle_changes", "Each time that an account was seen under a new handle.", `
SELECT user_id, observed_at,
       lag(username) OVER (PARTITION BY user_id ORDER BY observed_at NULLS FIRST) AS old_username,
       username AS new_username
FROM user_history WHERE username IS NOT NULL
QUALIFY lower(old_username) <> lower(new_username)`},

	{"follow_changes", "Each gain and loss in a followers or following list. What the first complete walk found, or left out, is not a gain.", `
WITH lists AS (
    SELECT kind, try_cast(target AS BIGINT) AS user_id, min(finished_at) AS baseline
    FROM etl.walks WHERE kind IN ('followers', 'following') GROUP BY ALL
), members AS (
    SELECT l.*, f.follower_id AS other_id, f.first_seen_at, f.ended_at
    FROM lists l JOIN follows f ON l.kind = 'followers' AND f.followed_id = l.user_id
    UNION ALL
    SELECT l.*, f.followed_id, f.first_seen_at, f.ended_at
    FROM lists l JOIN follows f ON l.kind = 'following' AND f.follower_id = l.user_id
), overlooked AS (
    SELECT m.kind, m.user_id, m.other_id, min(m.first_seen_at) AS first_seen_at
    FROM members m JOIN etl.overlooked o ON o.kind = m.kind AND try_cast(o.target AS BIGINT) = m.user_id AND o.user_id = m.other_id
    GROUP BY ALL
), changes AS (
    SELECT user_id, kind, other_id, 'gain' AS change, first_seen_at AS observed_at
    FROM members ANTI JOIN overlooked USING (kind, user_id, other_id, first_seen_at) WHERE first_seen_at > baseline
    UNION ALL
    SELECT user_id, kind, other_id, 'loss', ended_at FROM members WHERE ended_at > baseline
)
SELECT c.user_id, u.username, c.kind AS list, c.change, c.observed_at, c.other_id, o.username AS other_username
FROM changes c LEFT JOIN users u ON u.id = c.user_id LEFT JOIN users o ON o.id = c.other_id`},

	{"follow_changes_daily", "Gains and losses of each list by the UTC day on which they were noticed.", `
SELECT user_id, username, list, make_timestamp(epoch_us(observed_at))::DATE AS day,
       count(*) FILTER (change = 'gain') AS gains, count(*) FILTER (change = 'loss') AS losses, gains - losses AS net
FROM follow_changes GROUP BY user_id, username, list, day`},
}

// farFuture is in seconds since 1970.
const farFuture = "1e12"

// HandleSightings defines sightings: each time that an account was seen with a handle.
const HandleSightings = `sightings AS NOT MATERIALIZED (
    SELECT lower(username) AS handle, user_id AS id, observed_at AS seen FROM user_history
    UNION ALL
    SELECT lower(username), id, last_seen_at FROM users
)`

// handleHolders defines holders: for each handle, the account that it means in
// each stretch of time. A stretch ends halfway to the next holder's sighting.
// Only the few handles that have changed hands are sorted by time.
const handleHolders = HandleSightings + `, handles AS (
    SELECT handle, min(id) AS id, min(id) <> max(id) AS shared FROM sightings WHERE handle IS NOT NULL GROUP BY handle
), holders AS (
    SELECT handle, id, -` + farFuture + ` AS since, ` + farFuture + ` AS until FROM handles WHERE NOT shared
    UNION ALL
    SELECT handle, id, coalesce((lag(seen) OVER by_time + seen) / 2, -` + farFuture + `), coalesce((seen + lead(seen) OVER by_time) / 2, ` + farFuture + `)
    FROM (SELECT handle, id, coalesce(epoch(seen), 0) AS seen FROM sightings WHERE handle IN (SELECT handle FROM handles WHERE shared))
    WINDOW by_time AS (PARTITION BY handle ORDER BY seen, id)
)`

// originals selects the tweets that a column points to, so that a join need not
// hold the whole table in memory.
func originals(column string) string {
	return fmt.Sprintf("FROM tweets WHERE id IN (SELECT %[1]s FROM tweets WHERE %[1]s IS NOT NULL)", column)
}

func oneToARow(view, list, column, noun string) View {
	return View{view, "One row for each " + noun + ", in each tweet. A retweet has its original's.", fmt.Sprintf(`
SELECT id AS tweet_id, created_at, user_id, type, unnest(%s) AS %s FROM tweet_details`, list, column)}
}

// ViewsDDL creates every view.
func ViewsDDL() string {
	var b strings.Builder
	for _, v := range Views {
		fmt.Fprintf(&b, "CREATE OR REPLACE VIEW %[1]s AS %[2]s;\nCOMMENT ON VIEW %[1]s IS %[3]s;\n", v.Name, v.SQL, Literal(v.Comment))
	}
	return b.String()
}
