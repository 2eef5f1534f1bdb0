package state

import (
	"context"
	"fmt"
	"time"

	"sorsa-etl/schemas"
)

// RecentHandles returns the handles of those accounts that have been seen since a time.
func RecentHandles(ctx context.Context, store Store, ids []int64, since time.Time) (map[int64]string, error) {
	users, err := query[struct {
		ID       int64
		Username string
	}](ctx, store, `SELECT id, username FROM users
		WHERE id IN (SELECT unnest($1::BIGINT[])) AND last_seen_at > $2 AND regexp_full_match(username, '\w+')`, ids, since)
	handles := make(map[int64]string, len(users))
	for _, user := range users {
		handles[user.ID] = user.Username
	}
	return handles, err
}

// Tweet is what planning needs of a stored tweet.
type Tweet struct {
	ID, ConversationID int64
	CreatedAt          time.Time
	RetweetCount       *int64
	// Handle is its author's, or empty.
	Handle string
}

// ReadTweet returns a stored tweet, or the zero Tweet.
func ReadTweet(ctx context.Context, store Store, id int64) (Tweet, error) {
	return queryOne[Tweet](ctx, store, `SELECT id, coalesce(conversation_id, id) AS conversation_id, created_at, retweet_count,
		(SELECT username FROM users WHERE users.id = user_id AND regexp_full_match(username, '\w+')) AS handle FROM tweets WHERE id = $1`, id)
}

// TweetsFound counts the tweets that a target has returned.
func TweetsFound(ctx context.Context, store Store, key Key) (int64, error) {
	return queryOne[int64](ctx, store, "SELECT count(*) FROM tweet_sources WHERE kind = $1 AND target = $2", key.Kind, key.Target)
}

// Counted returns the seconds of a timeline's own tweets, by id, that were older than a count and
// seen no earlier, and so are part of it. It leaves out some if they are very many.
func Counted(ctx context.Context, store Store, count TweetCount) (map[int64]int64, error) {
	rows, err := query[struct{ ID, Second int64 }](ctx, store, `SELECT id, epoch_us(created_at) // 1000000 AS second FROM tweets
		WHERE user_id = $3 AND created_at < $4 AND last_seen_at >= $4
			AND id IN (SELECT tweet_id FROM tweet_sources WHERE kind = $1 AND target = $2) LIMIT 10000`, count.Kind, count.Target, count.ID(), count.CountedAt)
	seconds := make(map[int64]int64, len(rows))
	for _, row := range rows {
		seconds[row.ID] = row.Second
	}
	return seconds, err
}

// Retweeters returns the accounts that the last complete walk of a tweet's retweeters saw.
func Retweeters(ctx context.Context, store Store, key Key) ([]int64, error) {
	return query[int64](ctx, store, `SELECT user_id FROM retweeters WHERE tweet_id = $2::VARCHAR::BIGINT
		AND last_seen_at >= (SELECT fetched_at FROM etl.fetches WHERE kind = $1 AND target = $2)`, key.Kind, key.Target)
}

// counts returns the column n of a query by its column target.
func counts(ctx context.Context, store Store, sql string, args ...any) (map[string]int64, error) {
	rows, err := query[struct {
		Target string
		N      int64
	}](ctx, store, sql, args...)
	byTarget := make(map[string]int64, len(rows))
	for _, row := range rows {
		byTarget[row.Target] = row.N
	}
	return byTarget, err
}

// StoredCount is a count on a stored user or tweet.
type StoredCount struct {
	ID, Count  int64
	LastSeenAt time.Time
}

// StoredCounts returns one column of the users or tweets with these ids, where it is known.
func StoredCounts(ctx context.Context, store Store, table *schemas.Table, column string, ids []int64) ([]StoredCount, error) {
	return query[StoredCount](ctx, store, fmt.Sprintf(`SELECT id, %[1]s AS count, last_seen_at FROM %[2]s
		WHERE id IN (SELECT unnest($1::BIGINT[])) AND %[1]s IS NOT NULL`, column, table.Name), ids)
}

// CoveredTweets counts, for each of a feed's targets, the tweets in its covered ranges.
func CoveredTweets(ctx context.Context, store Store, kind string, targets []string) (map[string]int64, error) {
	return counts(ctx, store, `SELECT target, count(DISTINCT t.id) AS n
		FROM tweet_sources s JOIN etl.coverage c USING (kind, target) JOIN tweets t ON t.id = s.tweet_id
		WHERE kind = $1 AND target IN (SELECT unnest($2::VARCHAR[])) AND t.created_at >= c.since AND t.created_at < c.until
		GROUP BY target`, kind, targets)
}

// NthNewest returns, for each of a feed's targets that has n tweets before its
// own until, the second in which the oldest of the newest n was posted.
func NthNewest(ctx context.Context, store Store, kind string, targets []string, untils []int64, n int64) (map[string]int64, error) {
	return counts(ctx, store, `SELECT target, epoch_us(t.created_at) // 1000000 AS n
		FROM (SELECT DISTINCT * FROM (SELECT unnest($2::VARCHAR[]) AS target, unnest($3::BIGINT[]) AS until))
		JOIN tweet_sources s USING (target) JOIN tweets t ON t.id = s.tweet_id WHERE kind = $1 AND epoch(t.created_at) < until
		QUALIFY row_number() OVER (PARTITION BY target, until ORDER BY t.created_at DESC) = $4`, kind, targets, untils, n)
}
