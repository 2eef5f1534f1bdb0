"""Write each table of a Parquet folder as JSON Lines, as plain pandas.read_parquet gives it."""

import json
import sys
from pathlib import Path

import numpy
import pandas


def plain(value):
    if isinstance(value, dict):
        return {name: plain(member) for name, member in value.items()}
    if isinstance(value, (list, numpy.ndarray)):
        return [plain(item) for item in value]
    if isinstance(value, bytes):
        return value.hex()
    if pandas.isna(value):
        return None
    if hasattr(value, "isoformat"):
        assert value.utcoffset() is not None, "a time has no zone"
        return value.isoformat()
    return value.item() if isinstance(value, numpy.generic) else value


for folder in Path(sys.argv[1]).iterdir():
    if folder.is_dir():
        rows = pandas.read_parquet(folder).to_dict("records")
        Path(f"{folder.name}.jsonl").write_text("\n".join(json.dumps(plain(row)) for row in rows))
