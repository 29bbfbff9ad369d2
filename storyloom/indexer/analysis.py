"""Run the analysers over batches of pages, on all cores when there are enough pages."""

import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from functools import cache, partial
from typing import Self, TypeVar

from msgspec import Struct

from storyloom.errors import ConfigError, PluginError
from storyloom.model import Analysis, Page

# Starting the workers takes about as long as analysing this much text.
_CHARACTERS_BEFORE_POOL = 1_500_000
T = TypeVar("T")


class Analyser(Struct):
    """Gets a page and the analysis so far, and returns a better one. It must be picklable."""

    name: str
    analyse: Callable[[Page, Analysis], Analysis]


def analyse(analysers: Sequence[Analyser], pages: list[Page]) -> list[Analysis | str]:
    """For each page, its analysis or why there is none."""
    return [_analyse_page(analysers, page) for page in pages]


def _analyse_page(analysers: Sequence[Analyser], page: Page) -> Analysis | str:
    analysis = Analysis()
    for analyser in analysers:
        try:
            analysis = analyser.analyse(page, analysis)
            if not isinstance(analysis, Analysis):
                raise TypeError("it returned no Analysis")
        except ConfigError:
            raise
        except Exception as error:
            return f"analyser `{analyser.name}` failed: {error!r}"
    return analysis


class AnalysisPool:
    def __init__(self, analysers: Sequence[Analyser], workers: int) -> None:
        self._analysers = analysers
        self.workers = workers or usable_cores()
        self._characters = 0
        self._executor: Executor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._executor:
            self._executor.shutdown()

    def submit(self, pages: list[Page]) -> Callable[[], list[Analysis | str]]:
        """Start on the pages, and return a function that waits for the result."""
        characters = sum(len(page.title) + len(page.text) + 50 for page in pages)
        return self.start(partial(analyse, self._analysers, pages), characters)

    def start(self, work: Callable[[], T], characters: int) -> Callable[[], T]:
        """Like `submit`, for any picklable work that costs as much as analysing `characters`."""
        self._characters += characters
        if self.workers == 1 or self._characters < _CHARACTERS_BEFORE_POOL:
            return work
        if self._executor is None:
            # Unlike multiprocessing, loky neither forks (a fork inherits our locks) nor runs the
            # caller's script again in each worker.
            from multiprocessing import resource_tracker

            from loky import ProcessPoolExecutor

            resource_tracker.ensure_running()  # now, since starting it undoes the mask below
            self._executor = ProcessPoolExecutor(
                self.workers, initializer=follow_parent, initargs=(os.getpid(),)
            )
        # Workers start here and inherit the mask, so Ctrl-C cannot reach one that is still loading.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            future = self._executor.submit(work)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return lambda: self._result(future)

    def _result(self, future: Future[T]) -> T:
        try:
            return future.result()
        except BrokenExecutor as error:
            names = ", ".join(analyser.name for analyser in self._analysers)
            doing = f"running the analysers ({names})" if names else "of the job"
            raise PluginError(f"a process {doing} died: {error}") from error


@cache
def usable_cores() -> int:
    from loky import cpu_count  # knows of container limits

    return int(cpu_count())


def follow_parent(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides how Ctrl-C ends
    threading.Thread(target=watch, daemon=True).start()
