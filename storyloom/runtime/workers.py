"""Work in other processes: the one pool, and the one way to keep it supplied."""

import math
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, wait
from functools import cache, partial
from tempfile import TemporaryDirectory
from typing import Self, TypeVar

from storyloom.errors import BusyError, PluginError
from storyloom.runtime.deadline import current_deadline

T = TypeVar("T")
# Starting the workers takes about as long as analysing this much text.
_CHARACTERS_BEFORE_POOL = 1_500_000
_IDLE_SECONDS, _NICENESS = 900, 5


class WorkerPool:
    """Processes that start when there is enough work for them, and end when long idle.

    `workers` is 0 for one a core. `purpose` finishes the error "a process … died". A `background`
    pool never works in the caller's process, where it would hold up searches, and has low priority.
    """

    def __init__(self, workers: int, purpose: str, *, background: bool = False) -> None:
        self.workers = workers or usable_cores()
        self._purpose, self._background = purpose, background
        self._characters, self._starting = 0.0, threading.Lock()
        self._executor: Executor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._executor:
            self._executor.shutdown()
            self._scratch.cleanup()

    def submit(self, work: Callable[[], T], characters: float = math.inf) -> Callable[[], T]:
        """Start picklable work that costs as much as analysing so many `characters`.

        Returns a function that waits for the result.
        """
        self._characters += characters
        too_little = self.workers == 1 or self._characters < _CHARACTERS_BEFORE_POOL
        if too_little and not self._background:
            return work
        return partial(self._result, self._submitted(work))

    def run(self, task: Callable[..., T], *arguments: object) -> T:
        """Within a request, a task that passes the deadline is killed with the pool's processes."""
        work, deadline = partial(task, *arguments), current_deadline()
        if not (deadline and self._background):
            return self.submit(work)()
        with deadline.in_background() as seconds:
            future = self._submitted(work)
            if not wait([future], seconds).done:
                self._kill()
                raise TimeoutError
        return self._result(future)

    def _submitted(self, work: Callable[[], T]) -> Future[T]:
        executor = self._started()
        # Workers start here and inherit the mask, so Ctrl-C cannot reach one that is still loading.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            return executor.submit(work)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def _kill(self) -> None:
        with self._starting:
            executor, self._executor = self._executor, None
            if executor:
                executor.shutdown(kill_workers=True)  # type: ignore[call-arg]
                self._scratch.cleanup()

    def _started(self) -> Executor:
        # Unlike multiprocessing, loky neither forks (a fork inherits our locks) nor runs the
        # caller's script again in each worker.
        from multiprocessing import resource_tracker

        from loky import ProcessPoolExecutor

        with self._starting:
            if self._executor is None:
                resource_tracker.ensure_running()  # now, since starting it unblocks Ctrl-C
                # For the workers' temporary files, which a killed one cannot remove itself.
                self._scratch: TemporaryDirectory[str] = TemporaryDirectory(prefix="storyloom-")
                self._executor = ProcessPoolExecutor(
                    self.workers,
                    timeout=_IDLE_SECONDS,
                    initializer=_start_worker,
                    initargs=(os.getpid(), _NICENESS if self._background else 0),
                    env={"OPENBLAS_NUM_THREADS": "1", "TMPDIR": self._scratch.name},
                )
            return self._executor

    def _result(self, future: Future[T]) -> T:
        from loky.process_executor import ShutdownExecutorError

        try:
            return future.result()
        except ShutdownExecutorError:  # it shared the processes with a task that was killed
            raise BusyError(f"the process {self._purpose} was restarted; try again") from None
        except BrokenExecutor as error:
            self._executor = None  # so that the next task gets new processes
            raise PluginError(f"a process {self._purpose} died: {error}") from error


def read_ahead(items: Iterable[T], count: int) -> Iterator[T]:
    """The same items, each only after `count` more were drawn, so that their work has begun."""
    waiting: deque[T] = deque()
    for item in items:
        waiting.append(item)
        if len(waiting) > count:
            yield waiting.popleft()
    while waiting:
        yield waiting.popleft()


@cache
def usable_cores() -> int:
    from loky import cpu_count  # knows of container limits

    return int(cpu_count())


def _start_worker(parent: int, niceness: int) -> None:
    def exit_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides how Ctrl-C ends
    threading.Thread(target=exit_with_parent, daemon=True).start()
    os.nice(niceness)
