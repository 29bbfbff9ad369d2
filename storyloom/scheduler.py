"""Run the jobs on their schedules, and the queued tasks, until told to stop."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import NoReturn

import msgspec
from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler

from storyloom.api import Storyloom
from storyloom.config import Config
from storyloom.core.analysis_version import analyser_warnings
from storyloom.errors import BusyError, StoryloomError
from storyloom.jobs.runner import Runner, in_order
from storyloom.jobs.tasks import work_off
from storyloom.jobs.triggers import triggers
from storyloom.runtime.logs import log_as_a_service
from storyloom.runtime.memory import release_freed_memory
from storyloom.store.lease import current_claims, leased, release_all
from storyloom.store.protocol import REINDEX_LEASE

_TASK_POLL_SECONDS, _TIDY_SECONDS, _GRACE_SECONDS, _RESTART_SECONDS = 1, 600, 5, 5
_NICENESS = 5  # searches come first
logger = logging.getLogger("storyloom.schedule")


def run_schedule(config: Config, stop: threading.Event | None = None) -> NoReturn:
    stopping = stop or threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    loom = Storyloom(config=config)
    timed = triggers(loom)
    scheduler = BackgroundScheduler(
        executors={"default": ThreadPoolExecutor(len(timed) + 2)},
        # A run that is late, or overdue several times, happens once.
        job_defaults={"coalesce": True, "misfire_grace_time": None},
        timezone=config.zone,
    )
    logging.getLogger("apscheduler").setLevel(logging.ERROR)  # it warns of every long run
    for name, trigger in timed.items():
        scheduler.add_job(_guarded, trigger, (_run, loom, name))
    scheduler.add_job(_guarded, "interval", (do_tasks, loom), seconds=_TASK_POLL_SECONDS)
    scheduler.add_job(_guarded, "interval", (_tidy, loom), seconds=_TIDY_SECONDS)
    scheduler.start()
    logger.info("schedule started", extra={"jobs": list(timed)})
    _guarded(_tidy, loom)
    while not stopping.wait(1):
        pass
    ending = threading.Thread(target=scheduler.shutdown, daemon=True)
    ending.start()
    ending.join(_GRACE_SECONDS)
    # A job that is cut short stays pending, so a long one need not be waited for.
    release_all()
    logger.info("schedule stopped")
    os._exit(0)


def _guarded(work: Callable[..., None], *arguments: object) -> None:
    try:
        work(*arguments)
    except BusyError:
        pass
    except StoryloomError as error:
        logger.error("%s", error)


def _run(loom: Storyloom, name: str) -> None:
    if required := {job.name for job in in_order(loom.registry.jobs, [name])} - {name}:
        time.sleep(len(required))  # so that a requirement that is due now too starts first
        while not current_claims(loom.store).keys().isdisjoint(required):
            time.sleep(1)
    report = Runner(loom, loom.registry, wait=False).run_alone(name)
    level = {"done": logging.INFO, "failed": logging.ERROR}.get(report.status, logging.DEBUG)
    logger.log(level, "run ended", extra=msgspec.to_builtins(report))
    release_freed_memory()


def do_tasks(loom: Storyloom) -> None:
    work_off(loom, lambda progress: loom.admin.reindex(progress).runs)


def _tidy(loom: Storyloom) -> None:
    with leased(loom.store, REINDEX_LEASE, loom.config.schedule.lease_seconds, wait=False):
        loom.store.tidy()
    for warning in analyser_warnings(loom.store, loom.analysers):
        logger.warning("%s", warning)


class ScheduleProcess:
    """The schedule beside a server, in a process of its own so that jobs never hold up a search."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._process: subprocess.Popen[bytes] | None = None
        self._started = -float("inf")

    def keep_running(self) -> None:
        alive = self._process and self._process.poll() is None
        if alive or time.monotonic() - self._started < _RESTART_SECONDS:
            return
        self._started = time.monotonic()
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__], stdin=subprocess.PIPE, bufsize=0
        )
        assert self._process.stdin
        self._process.stdin.write(msgspec.json.encode(self._config) + b"\n")

    def stop(self) -> None:
        if self._process:
            self._process.terminate()
            self._process.wait()


def _follow_server() -> NoReturn:
    """The settings come through the pipe, which keeps secrets off the command line."""
    config, stop = msgspec.json.decode(sys.stdin.buffer.readline(), type=Config), threading.Event()

    def watch() -> None:
        sys.stdin.buffer.read()  # ends when the server does, however it does
        stop.set()

    threading.Thread(target=watch, daemon=True).start()
    os.nice(_NICENESS)
    log_as_a_service(config)
    run_schedule(config, stop)


if __name__ == "__main__":
    _follow_server()
