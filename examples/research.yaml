# A research data set: turn a published list of tweet ids back into tweets.
# Copy this file and put your ids in tweet-ids.txt. Run it until it exits 0; each
# run continues the last, and no tweet is bought twice.
#
# Export the tweets:
#   sorsa-etl sql "SELECT id, created_at, username, full_text FROM tweet_details WHERE id IN (SELECT id FROM source_tweets WHERE source = 'corpus')" --format csv
# List the ids that are no longer public:
#   sorsa-etl sql "SELECT target FROM etl.unavailable WHERE kind = 'tweets'" --format csv

# At 100 ids to a request, this is up to 500,000 tweets in a run.
budget: {run: 5000}

sources:
  # Each tweet brings its author, and the tweet that it quotes or retweets.
  - {name: corpus, kind: tweets, file: tweet-ids.txt}

  # A reply does not bring the tweet that it answers.
  - name: parents
    kind: tweets
    sql: SELECT in_reply_to_tweet_id FROM source_tweets WHERE source = 'corpus' AND in_reply_to_tweet_id IS NOT NULL
