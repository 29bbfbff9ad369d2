"""The latest runs of each job."""

from datetime import UTC, datetime
from typing import Literal

import msgspec
from msgspec import Struct

from storyloom.store.protocol import Store
from storyloom.store.records import decoded, update_record

LOG_SHELF = "job.log"
KEPT_RUNS = 100
_LONGEST_ERROR = 2000


class JobReport(Struct):
    job: str
    status: Literal["done", "idle", "failed", "skipped"]
    seconds: float = 0.0
    counts: dict[str, int] = {}
    error: str | None = None
    started: datetime | None = None
    ended: datetime | None = None

    @property
    def succeeded(self) -> bool:
        return self.status in ("done", "idle")


class JobLog(Struct):
    last_success: datetime | None = None  # an idle run counts: the job had nothing left to do
    runs: list[JobReport] = []  # newest first; idle runs in a row stand once


def now() -> datetime:
    return datetime.now(UTC)


def read_logs(store: Store) -> dict[str, JobLog]:
    return {job: decoded(data, JobLog) for job, data in store.records(LOG_SHELF).items()}


def log_run(store: Store, report: JobReport) -> None:
    entry = msgspec.structs.replace(report, error=report.error and report.error[:_LONGEST_ERROR])

    def add(log: JobLog) -> JobLog:
        repeated = report.status == "idle" and bool(log.runs) and log.runs[0].status == "idle"
        runs = [entry, *log.runs[repeated:]][:KEPT_RUNS]
        return JobLog(report.ended if report.succeeded else log.last_success, runs)

    update_record(store, LOG_SHELF, report.job, JobLog, add)
