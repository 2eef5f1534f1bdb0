"""Collect one UTC day of a sorsa-etl job in each run. Needs Airflow 3.

Put this file and job.yaml in the DAGs folder, sorsa-etl on the workers' PATH,
and the key in the Airflow Variable sorsa_api_key.
"""

import json
import os
import signal
import subprocess
import tempfile
from datetime import datetime, timedelta, timezone
from pathlib import Path

from airflow.exceptions import AirflowException, AirflowFailException, AirflowRescheduleException
from airflow.sdk import DAG, BaseSensorOperator, PokeReturnValue, Variable, task
from airflow.timetables.interval import CronDataIntervalTimetable

# Set this before unpausing the DAG: every day from here on is bought.
START = datetime(2027, 1, 1, tzinfo=timezone.utc)
JOB = Path(__file__).with_name("job.yaml")
RETRY_DELAY = timedelta(minutes=10)

DONE, BAD_INPUT, PARTIAL, PAUSED, KEY_REFUSED = 0, 2, 3, 75, 77


class SorsaEtlOperator(BaseSensorOperator):
    """Run a job over the data interval, and return its summary.

    It is a sensor so that it can wait for retry_at without holding a worker.
    """

    def __init__(self, *, job, max_duration, **kwargs):
        super().__init__(mode="reschedule", **kwargs)
        self.job = str(job)
        self.max_duration = max_duration
        self.process = None

    def poke(self, context):
        since, until = context.get("data_interval_start"), context.get("data_interval_end")
        if not since:
            raise AirflowFailException("this run has no data interval; trigger it with a logical date")
        code, summary = self.collect(since, until)
        if code in (DONE, PARTIAL):
            return PokeReturnValue(is_done=True, xcom_value=summary)
        problem = f"sorsa-etl exited {code}: {summary.get('message', 'see the log above')}"
        if code in (BAD_INPUT, KEY_REFUSED):
            raise AirflowFailException(problem)
        if code == PAUSED and summary.get("retry_at"):
            self.log.info("%s; continuing at %s", problem, summary["retry_at"])
            raise AirflowRescheduleException(datetime.fromisoformat(summary["retry_at"].replace("Z", "+00:00")))
        # Any other pause, a signal or a failure uses up a retry, which continues where this try stopped.
        raise AirflowException(problem)

    def collect(self, since, until):
        command = [
            "sorsa-etl", "run", self.job, "--json", "--max-duration", self.max_duration,
            "--since", since.isoformat(), "--until", until.isoformat(),
        ]
        env = {**os.environ, "SORSA_API_KEY": Variable.get("sorsa_api_key")}
        # The summary goes to a file, since a second pipe could fill while the log is being read.
        with tempfile.TemporaryFile() as output:
            self.process = subprocess.Popen(command, env=env, stdout=output, stderr=subprocess.PIPE, errors="replace")
            for line in self.process.stderr:
                self.log.info("%s", line.rstrip())
            code = self.process.wait()
            output.seek(0)
            return code, json.loads(output.read() or "{}")

    def on_kill(self):
        # SIGTERM lets it commit the pages that are already paid for.
        if self.process:
            self.process.send_signal(signal.SIGTERM)


@task(retries=0)
def check(summary):
    """Turn exit 3 into a failed task, without holding back those that read the loaded rows."""
    if summary["status"] == "partial":
        problems = {s["name"]: s["problems"] for s in summary["sources"] if s["status"] == "partial"}
        raise AirflowFailException(f"{summary['message']}: {json.dumps(problems)}")


with DAG(
    dag_id="sorsa_etl_daily",
    # Not "@daily": in Airflow 3 that gives an interval whose start equals its end.
    schedule=CronDataIntervalTimetable("0 0 * * *", timezone="UTC"),
    start_date=START,
    # Otherwise the days on which Airflow was down would stay gaps.
    catchup=True,
    # A warehouse has one writer.
    max_active_runs=1,
    doc_md=__doc__,
):
    collect = SorsaEtlOperator(
        task_id="collect",
        job=JOB,
        max_duration="50m",
        execution_timeout=timedelta(hours=1),
        retries=5,
        retry_delay=RETRY_DELAY,
    )
    check(collect.output)
