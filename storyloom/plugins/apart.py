"""Heavy work for a caller runs in other processes. In a thread it would hold up searches."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor
from typing import TypeVar

from storyloom.indexer.analysis import follow_parent

Result = TypeVar("Result")
_IDLE_SECONDS, _NICENESS = 900, 5


class Apart:
    """The processes start with the first task, and end when long idle."""

    def __init__(self, processes: int = 1) -> None:
        self._processes, self._starting = processes, threading.Lock()
        self._executor: Executor | None = None

    def run(self, task: Callable[..., Result], *arguments: object) -> Result:
        from loky import ProcessPoolExecutor

        with self._starting:
            executor = self._executor = self._executor or ProcessPoolExecutor(
                self._processes,
                timeout=_IDLE_SECONDS,
                initializer=_start,
                initargs=(os.getpid(),),
                env={"OPENBLAS_NUM_THREADS": "1"},
            )
        try:
            result: Result = executor.submit(task, *arguments).result()
        except BrokenExecutor:
            self._executor = None  # so that the next task gets new processes
            raise
        return result


def _start(parent: int) -> None:
    follow_parent(parent)
    os.nice(_NICENESS)
