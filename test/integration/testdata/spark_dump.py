"""Write what Spark sees: each table's rows as JSON Lines, and its types and some answers as JSON.

Arguments: the Parquet folder, and a JSON object of queries by name.
"""

import json
import sys
from pathlib import Path

from pyspark.sql import SparkSession, functions

from spark import register


def as_json(frame):
    columns = [functions.hex(name).alias(name) if kind == "binary" else name for name, kind in frame.dtypes]
    options = {"timestampFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX", "ignoreNullFields": "false"}
    return [row[0] for row in frame.select(functions.to_json(functions.struct(*columns), options)).collect()]


session = SparkSession.builder.getOrCreate()
report = {"types": {}, "answers": {}}
for table in register(session, sys.argv[1]):
    frame = session.table(table.replace(".", "_"))
    report["types"][table] = dict(frame.dtypes)
    Path(f"{table}.jsonl").write_text("\n".join(as_json(frame)), encoding="utf-8")
for name, query in json.loads(sys.argv[2]).items():
    report["answers"][name] = [json.loads(row) for row in as_json(session.sql(query))]
Path("report.json").write_text(json.dumps(report))
session.stop()
