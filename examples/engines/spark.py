"""Give Spark a view of every table in a warehouse's Parquet, and run a query.

    spark-submit spark.py warehouse/parquet "SELECT count(*) FROM tweets"
"""

import sys

from pyspark.sql import SparkSession


def register(spark, root):
    """Make a temporary view of each table under root, a folder or an s3a:// URL; etl.runs becomes etl_runs."""
    # Days and hours are then the same as in the warehouse's own views.
    spark.conf.set("spark.sql.session.timeZone", "UTC")
    manifest = spark.read.json(f"{root}/manifest.json", multiLine=True).first()
    tables = sorted({file["table"] for file in manifest["files"]})
    for table in tables:
        spark.read.parquet(f"{root}/{table}").createOrReplaceTempView(table.replace(".", "_"))
    return tables


if __name__ == "__main__":
    session = SparkSession.builder.appName("sorsa-etl").getOrCreate()
    register(session, sys.argv[1])
    session.sql(sys.argv[2]).show(truncate=False)
