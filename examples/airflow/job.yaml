# The job of sorsa_etl_daily.py. The DAG gives each run its since and until.
warehouse: /srv/sorsa/warehouse

# With several workers, or disks that do not last, keep the warehouse in a bucket.
# publish: s3://bucket/sorsa

# Each retry has a new run budget, so the monthly one is what caps a backfill.
budget: {run: 2000, month: 9000}

sources:
  - {name: topic, kind: search, targets: ["duckdb OR ducklake"]}
  - {name: audience, kind: followers, targets: ["@duckdb"], refresh: 7d}
