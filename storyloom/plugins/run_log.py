"""The latest runs of each job."""

from datetime import UTC, datetime
from typing import Literal

import msgspec
from msgspec import Struct

from storyloom.store.protocol import Store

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
    return {job: _decode(data) for job, data in store.records(LOG_SHELF).items()}


def _decode(data: bytes | None) -> JobLog:
    return msgspec.json.decode(data, type=JobLog) if data else JobLog()


def log_run(store: Store, report: JobReport) -> None:
    entry = msgspec.structs.replace(report, error=report.error and report.error[:_LONGEST_ERROR])
    while True:
        old = store.records(LOG_SHELF, [report.job]).get(report.job)
        log = _decode(old)
        repeated = report.status == "idle" and bool(log.runs) and log.runs[0].status == "idle"
        log.runs = [entry, *log.runs[repeated:]][:KEPT_RUNS]
        if report.succeeded:
            log.last_success = report.ended
        if store.swap(LOG_SHELF, report.job, old, msgspec.json.encode(log)):
            return
