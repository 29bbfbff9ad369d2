"""Heavy work for callers, kept from stalling search: few at a time, and in another process."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from storyloom.config import Config
from storyloom.errors import BusyError
from storyloom.indexer.analysis import follow_parent

Result = TypeVar("Result")
_IDLE_SECONDS, _NICENESS = 900, 5
_tool: Callable[[], Any]  # set in the other process only


class Sideline:
    """The process starts with the first request, builds its tool once, and ends when long idle."""

    def __init__(self, config: Config, make_tool: Callable[[Config], object], turns: int) -> None:
        self._arguments = os.getpid(), make_tool, config
        self._turns, self._starting = threading.Semaphore(max(turns, 1)), threading.Lock()
        self._executor: Executor | None = None

    @contextmanager
    def turn(self, busy: str) -> Iterator[None]:
        """Nobody waits for one: a waiting request would hold a thread that a search could use."""
        if not self._turns.acquire(blocking=False):
            raise BusyError(f"{busy}; try again in a few seconds")
        try:
            yield
        finally:
            self._turns.release()

    def run(self, task: Callable[..., Result], *arguments: object) -> Result:
        """`task(tool, *arguments)`. In a thread it would hold the interpreter's lock."""
        from loky import ProcessPoolExecutor

        with self._starting:
            executor = self._executor = self._executor or ProcessPoolExecutor(
                1,
                timeout=_IDLE_SECONDS,
                initializer=_start,
                initargs=self._arguments,
                env={"OPENBLAS_NUM_THREADS": "1"},
            )
        try:
            result: Result = executor.submit(_perform, task, *arguments).result()
        except BrokenExecutor:
            self._executor = None  # so that the next request gets a new process
            raise
        return result


def _start(parent: int, make_tool: Callable[[Config], object], config: Config) -> None:
    global _tool
    follow_parent(parent)
    os.nice(_NICENESS)
    _tool = cache(lambda: make_tool(config))


def _perform(task: Callable[..., Result], *arguments: object) -> Result:
    return task(_tool(), *arguments)
