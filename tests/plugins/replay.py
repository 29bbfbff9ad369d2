"""Add batches of pages and run the jobs, until this process sends itself `kill -9`.

Arguments: the first batch, and a job or shelf with the number of its writes after which to die.
"""

import json
import os
import signal
import sys
from pathlib import Path

from storyloom import Storyloom

first, writer, writes = int(sys.argv[1]), sys.argv[2], int(sys.argv[3])
loom = Storyloom()
commit = loom.store.commit


def commit_and_die(outcome):
    global writes
    commit(outcome)
    writes -= outcome.job == writer
    if not writes:
        os.kill(os.getpid(), signal.SIGKILL)


loom.store.commit = commit_and_die
for number, batch in list(enumerate(json.loads(Path("batches.json").read_bytes())))[first:]:
    loom.add(batch)
    print(number, flush=True)
    assert all(report.succeeded for report in loom.run("webhooks"))
