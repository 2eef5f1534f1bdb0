# A sorsa-etl job. See its cost with `sorsa-etl run JOB.yaml --dry-run`, then run
# it as often as you like: each run fetches only what is new or has grown old.
# The key never goes here; set SORSA_API_KEY.

# Paths are relative to this file.
warehouse: ./warehouse

# The most requests. A run that reaches one pauses with exit 75, and the next continues.
budget:
  run: 1000
  # day: 5000        # UTC calendar windows, counted over all runs
  # month: 90000

# max_duration: 50m  # stop cleanly before the scheduler's own time-out
# price: 0.00199     # dollars a request on your plan, for estimates

# `sorsa-etl pull --help` lists the kinds.
sources:
  # A feed remembers the time ranges that it has read.
  - name: topic
    kind: search
    targets: ["duckdb OR ducklake"]
    since: 7d        # an age, a date or a timestamp

  # Targets can also come from a list, a CSV or an .xlsx file.
  # - name: team
  #   kind: timeline
  #   file: accounts.csv
  #   column: handle
  #   skip_quiet: true

  # A source with sql waits for those above it, and takes its targets from what they loaded.
  - name: discussion
    kind: replies
    sql: |
      SELECT id FROM source_tweets
      WHERE source = 'topic' AND reply_count >= 10 AND created_at > now() - INTERVAL 3 DAY

  # What is not a feed is fetched again once it is `refresh` old.
  - name: audience
    kind: followers
    targets: ["@duckdb"]
    refresh: 7d
