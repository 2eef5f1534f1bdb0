# An hourly watchlist: what some accounts post, and how their audiences change.
# Copy this file and put your accounts in watchlist.csv. As it stands, it runs
# against `sorsa-etl sandbox`.

budget: {run: 1000, day: 3000}
# Stop before the next hour's run starts. That one continues any unfinished list.
max_duration: 50m

sources:
  # One request checks 100 accounts, and only those that have posted are read.
  # The check also records their counts, which the view follower_counts shows.
  - name: posts
    kind: timeline
    file: watchlist.csv
    column: handle
    since: 7d
    skip_quiet: true

  # Whole lists cost a request for 200 followers, so they are read weekly.
  # From the second week, the view follow_changes says who came and went.
  - name: audience
    kind: followers
    file: watchlist.csv
    column: handle
    refresh: 7d
