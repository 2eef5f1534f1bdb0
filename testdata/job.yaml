warehouse: ./warehouse
budget: {run: 2000, month: 90000}
sources:
  - {name: launch, kind: search, targets: ["duckdb OR ducklake"], since: 30d}
  - {name: team, kind: timeline, file: accounts.csv, column: handle}
  - {name: audience, kind: followers, targets: ["@duckdb"], refresh: 7d}
  - name: engagement
    kind: tweets
    refresh: 6h
    sql: SELECT id FROM source_tweets WHERE source = 'launch' AND created_at > now() - INTERVAL 3 DAY
  - name: discussion
    kind: replies
    sql: |
      SELECT id FROM source_tweets
      WHERE source = 'launch' AND reply_count >= 10 AND created_at > now() - INTERVAL 3 DAY
