-- The main tables for Athena, over --publish s3://bucket/sorsa. Not run against Athena.
-- Parquet columns are matched by name, so a table may list only those that you need. Times are UTC.

CREATE EXTERNAL TABLE tweets (
  id bigint, user_id bigint, created_at timestamp, full_text string, lang string,
  conversation_id bigint, in_reply_to_tweet_id bigint, quoted_tweet_id bigint, retweeted_tweet_id bigint,
  reply_count bigint, retweet_count bigint, likes_count bigint, quote_count bigint, view_count bigint,
  hashtags array<string>, cashtags array<string>, mentions array<string>, urls array<string>,
  media array<struct<type:string,link:string,preview:string>>
) STORED AS PARQUET LOCATION 's3://bucket/sorsa/tweets/';

CREATE EXTERNAL TABLE users (
  id bigint, username string, display_name string, description string, created_at timestamp,
  followers_count bigint, followings_count bigint, tweets_count bigint, verified boolean
) STORED AS PARQUET LOCATION 's3://bucket/sorsa/users/';

CREATE EXTERNAL TABLE follows (
  follower_id bigint, followed_id bigint, first_seen_at timestamp, last_seen_at timestamp, ended_at timestamp
) STORED AS PARQUET LOCATION 's3://bucket/sorsa/follows/';
