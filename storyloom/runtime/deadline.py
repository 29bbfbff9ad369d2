"""A limit on the time that work for a caller may take.

The server sets it around a request. Searching, marking and the worker pool check it, so whatever
is built on them is bounded. Outside a request the checks do nothing.
"""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

from storyloom.errors import StoryloomError
from storyloom.runtime.limiter import Limiter

_QUICK_SECONDS = 1.0


class DeadlineError(StoryloomError):
    """A request took longer than the server allows."""


class Deadline:
    """Work that outlasts a second, or waits for another process, needs one of the `slow` slots.

    So slow requests can hold only that many threads, and the rest stay free for quick ones.
    """

    def __init__(self, seconds: float, background_seconds: float, slow: Limiter) -> None:
        self._seconds, self._background_seconds = seconds, background_seconds
        self._slow, self._slot, self._has_slot = slow, ExitStack(), False
        self._start = time.monotonic()

    @contextmanager
    def applied(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            with self._slot:
                yield
        finally:
            _current.reset(token)

    def check(self) -> None:
        spent = time.monotonic() - self._start
        if spent > self._seconds:
            raise _overdue(self._seconds)
        if spent > _QUICK_SECONDS:
            self._take_slot()

    @contextmanager
    def in_background(self) -> Iterator[float]:
        """Gives the seconds that another process may take, which do not count as this one's."""
        self._take_slot()
        start = time.monotonic()
        try:
            yield self._background_seconds
        except TimeoutError:
            raise _overdue(self._background_seconds) from None
        self._start += time.monotonic() - start

    def _take_slot(self) -> None:
        if not self._has_slot:
            self._slot.enter_context(self._slow.slot())
            self._has_slot = True


_current: ContextVar[Deadline | None] = ContextVar("deadline", default=None)
current_deadline = _current.get


def check_deadline() -> None:
    """Raise if the request is out of time, or is slow while others are. Call it in a long loop."""
    if deadline := _current.get():
        deadline.check()


def _overdue(seconds: float) -> DeadlineError:
    return DeadlineError(f"this took over {seconds:g} seconds, and was stopped: ask for less")
