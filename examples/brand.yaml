# Brand monitoring: what is said about a product, how it spreads, and who says it.
# Copy this file, put in your own words and handle, and run it every few hours.
# As it stands, it runs against `sorsa-etl sandbox`.

budget: {run: 1000, month: 9000}

sources:
  - {name: topic, kind: search, targets: ["duckdb OR ducklake"], since: 14d}
  - {name: mentions, kind: mentions, targets: ["@duckdb"], since: 14d}

  # A feed does not return to a tweet, so this keeps the counts current for three days.
  - name: engagement
    kind: tweets
    refresh: 6h
    sql: |
      SELECT id FROM source_tweets
      WHERE source IN ('topic', 'mentions') AND created_at > now() - INTERVAL 3 DAY

  # It comes after engagement, so it sees whose reply count has moved.
  - name: discussion
    kind: replies
    sql: |
      SELECT id FROM source_tweets
      WHERE source = 'engagement' AND reply_count >= 10 AND created_at > now() - INTERVAL 3 DAY

  # A score costs a request for each account, so only the most active authors get one.
  - name: voices
    kind: score
    sql: |
      SELECT user_id FROM source_tweets WHERE source = 'topic'
      GROUP BY user_id ORDER BY count(*) DESC, user_id LIMIT 10
