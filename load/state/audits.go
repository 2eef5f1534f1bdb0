package state

import (
	"context"
	"time"

	"sorsa-etl/load/duck"
	"sorsa-etl/schemas"
)

// Audit is one audit of one source.
type Audit struct {
	SourceKey   `json:"-"`
	AuditedAt   time.Time `json:"audited_at"`
	RunID       int64     `json:"-"`
	Requests    int64     `json:"-"`
	Stored      int64     `json:"-"`
	Sampled     int64     `json:"sampled"`
	Missed      int64     `json:"missed"`
	Gone        int64     `json:"-"`
	MissedShare float64   `json:"missed_share"`
	MissedLow   float64   `json:"missed_low"`
	MissedHigh  float64   `json:"missed_high"`
}

func (Audit) table() *schemas.Table { return schemas.Audits }

// FeedSource is a source of feeds that is in use.
type FeedSource struct {
	SourceKey
	// Job is its job's file, if it has one.
	Job     string
	Targets int64
	// Target is one of them. Since and Until span them all; Until is zero for now.
	Target       string
	Since, Until time.Time
	NoReplies    bool
}

// FeedSources returns the sources that list feeds, by name.
func FeedSources(ctx context.Context, store Store) ([]FeedSource, error) {
	return query[FeedSource](ctx, store, `SELECT source, kind, job, count(*) AS targets, min(target) AS target, min(t.since) AS since,
		if(count(until) = count(*), max(until), NULL) AS until, bool_and(coalesce(no_replies, false)) AS no_replies
		FROM etl.targets t JOIN etl.sources USING (source, kind) WHERE listed AND t.since IS NOT NULL AND retired_at IS NULL
		GROUP BY source, kind, job ORDER BY source, kind`)
}

// Stretch is a range of a feed in seconds, with one of its tweets. ID is 0 if it has none.
type Stretch struct {
	Target       string
	Since, Until int64
	ID, Second   int64
}

// searchable joins each row of stretches to the stored tweets that a search of it would give:
// no retweets, none by others in a timeline, and with $2 no replies to others. $1 is the kind.
const searchable = `, found AS (
		SELECT target, t.id, epoch_us(t.created_at) // 1000000 AS second
		FROM tweet_sources JOIN tweets t ON t.id = tweet_id LEFT JOIN users u ON $2 AND u.id = t.user_id
		WHERE kind = $1 AND target IN (SELECT target FROM stretches) AND retweeted_tweet_id IS NULL
			AND (kind <> 'timeline' OR t.user_id::VARCHAR = target)
			AND (NOT $2 OR in_reply_to_tweet_id IS NULL OR lower(in_reply_to_username) = lower(u.username))
	) SELECT s.target, since, until, id, second FROM stretches s
	LEFT JOIN (SELECT f.*, since FROM found f ASOF JOIN stretches s ON f.target = s.target AND second >= since WHERE second < until) USING (target, since)
	ORDER BY target, since, second`

// EachCovered calls use for each tweet of each range that the source wants and has covered, in order.
func (f FeedSource) EachCovered(ctx context.Context, store Store, use func(Stretch)) error {
	// A timeline's ranges overlap, since they are kept by endpoint and by half.
	return store.With(ctx, func(s *duck.Session) error {
		return duck.Each(s, `WITH ranges AS (
			SELECT t.target, epoch_us(greatest(c.since, t.since)) // 1000000 AS since, epoch_us(least(c.until, t.until)) // 1000000 AS until
			FROM etl.targets t JOIN (FROM etl.coverage UNION ALL BY NAME FROM etl.partial_coverage) c
				ON c.kind = t.kind AND c.target = t.target AND (c.half IS NULL OR c.half = 'posts' AND $2)
			WHERE t.kind = $1 AND source = $3 AND listed
		), starts AS (
			SELECT *, since > coalesce(max(until) OVER (PARTITION BY target ORDER BY since, until ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), -1) AS is_first
			FROM ranges WHERE since < until
		), stretches AS (
			SELECT target, min(since) AS since, max(until) AS until
			FROM (SELECT *, sum(is_first::INT) OVER (PARTITION BY target ORDER BY since, until) AS n FROM starts) GROUP BY target, n
		)`+searchable, use, f.Kind, f.NoReplies, f.Source)
	})
}

// EachIn is EachCovered for ranges that do not overlap, given as one target, since and until for each.
func (f FeedSource) EachIn(ctx context.Context, store Store, targets []string, sinces, untils []int64, use func(Stretch)) error {
	return store.With(ctx, func(s *duck.Session) error {
		return duck.Each(s, `WITH stretches AS (
			SELECT unnest($3::VARCHAR[]) AS target, unnest($4::BIGINT[]) AS since, unnest($5::BIGINT[]) AS until
		)`+searchable, use, f.Kind, f.NoReplies, targets, sinces, untils)
	})
}
