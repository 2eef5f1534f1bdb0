# A giveaway with three rules: reply to the tweet, follow the host, and retweet.
# Copy this file to a new folder for each giveaway, put in your tweet's id (twice;
# this one is invented) and your handle, and run it once entries have closed.
#
# List those who met every rule:
#   sorsa-etl sql "SELECT DISTINCT username FROM checks JOIN users ON id = user_id WHERE kind = 'check-retweet' AND result"

budget: {run: 2000}

sources:
  - {name: entries, kind: replies, targets: [1900000000000000001]}

  # A check costs a request or more for each account. `refresh: never` keeps the
  # first answer, so a run that is repeated or continued does not ask again.
  - name: following
    kind: check-follow
    subject: "@demo_star"
    refresh: never
    sql: SELECT user_id FROM source_tweets WHERE source = 'entries'

  # Only those who passed the last check get this one.
  - name: retweeted
    kind: check-retweet
    subject: 1900000000000000001
    refresh: never
    sql: SELECT user_id FROM checks WHERE kind = 'check-follow' AND result
