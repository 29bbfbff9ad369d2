"""Keep mining on request from stalling search: few at a time, and in another process."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from storyloom.errors import BusyError
from storyloom.indexer.analysis import follow_parent
from storyloom.plugins.interests.settings import JOB
from storyloom.store.lease import leased
from storyloom.store.protocol import Store

_IDLE_SECONDS, _NICENESS = 300, 10


@contextmanager
def turn(store: Store, turns: int, lease_seconds: float) -> Iterator[None]:
    """One of so many turns among all the processes that share the store.

    Nobody waits for one: a waiting request would hold a thread that a search could use.
    """
    with ExitStack() as held:
        for number in range(turns):
            with suppress(BusyError):
                name = f"{JOB} request {number + 1}"
                held.enter_context(leased(store, name, lease_seconds, wait=False))
                break
        else:
            raise BusyError("other interests are being mined; try again in a few seconds")
        yield


def run_apart(workers: int, task: Callable[..., Any], *arguments: object) -> Any:
    """In a thread, the mining would hold the interpreter's lock against searches."""
    from loky import get_reusable_executor

    executor = get_reusable_executor(
        workers,
        timeout=_IDLE_SECONDS,
        initializer=_start_worker,
        initargs=(os.getpid(),),
        env={"OPENBLAS_NUM_THREADS": "1"},
    )
    return executor.submit(task, *arguments).result()


def _start_worker(parent: int) -> None:
    follow_parent(parent)
    os.nice(_NICENESS)
