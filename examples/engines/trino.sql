-- The main tables for Trino's Hive connector, over --publish s3://bucket/sorsa. Not run against Trino.
-- Parquet columns are matched by name, so a table may list only those that you need. Times are UTC.

CREATE TABLE hive.sorsa.tweets (
  id bigint, user_id bigint, created_at timestamp, full_text varchar, lang varchar,
  conversation_id bigint, in_reply_to_tweet_id bigint, quoted_tweet_id bigint, retweeted_tweet_id bigint,
  reply_count bigint, retweet_count bigint, likes_count bigint, quote_count bigint, view_count bigint,
  hashtags array(varchar), cashtags array(varchar), mentions array(varchar), urls array(varchar),
  media array(row(type varchar, link varchar, preview varchar))
) WITH (format = 'PARQUET', external_location = 's3://bucket/sorsa/tweets/');

CREATE TABLE hive.sorsa.users (
  id bigint, username varchar, display_name varchar, description varchar, created_at timestamp,
  followers_count bigint, followings_count bigint, tweets_count bigint, verified boolean
) WITH (format = 'PARQUET', external_location = 's3://bucket/sorsa/users/');

CREATE TABLE hive.sorsa.follows (
  follower_id bigint, followed_id bigint, first_seen_at timestamp, last_seen_at timestamp, ended_at timestamp
) WITH (format = 'PARQUET', external_location = 's3://bucket/sorsa/follows/');
