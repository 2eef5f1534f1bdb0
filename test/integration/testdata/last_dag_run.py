"""Print, as JSON, how the newest run in Airflow's SQLite database went."""

import json
import sqlite3
import sys

db = sqlite3.connect(sys.argv[1])
(run,) = db.execute("SELECT run_id FROM dag_run ORDER BY run_after DESC").fetchone()
report = dict(db.execute("SELECT task_id, state FROM task_instance WHERE run_id = ?", [run]))
task, report["tries"] = db.execute("SELECT id, try_number FROM task_instance WHERE run_id = ? AND task_id = 'collect'", [run]).fetchone()
(report["waits"],) = db.execute("SELECT count(*) FROM task_reschedule WHERE ti_id = ?", [task]).fetchone()
for (value,) in db.execute("SELECT value FROM xcom WHERE run_id = ? AND task_id = 'collect' AND key = 'return_value'", [run]):
    xcom = json.loads(value)
    report["xcom"] = json.loads(xcom) if isinstance(xcom, str) else xcom
print(json.dumps(report))
