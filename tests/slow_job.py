"""A plugin whose job notes when each of its runs starts and ends."""

import os
import time
from pathlib import Path

from storyloom.plugins import Job, hookimpl


def _note(event):
    with Path("runs.log").open("a") as log:
        log.write(f"{event} {os.getpid()}\n")


def _run(context):
    _note("start")
    time.sleep(float(os.environ["JOB_SECONDS"]))
    _note("end")


@hookimpl
def register_jobs():
    return [Job("slow", _run, is_source=True, schedule="1s")]
