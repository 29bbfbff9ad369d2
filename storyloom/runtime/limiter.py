"""Keep heavy work for callers from taking every thread of a server."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress

from storyloom.errors import BusyError


class Limiter:
    """Lets `slots` callers work at once, and refuses the others with the message `busy`.

    None waits, since a waiting request would hold a thread that a search could use. To share the
    slots among processes, `claim(slot)` holds one for all of them, or raises `BusyError`.
    """

    def __init__(
        self,
        slots: int,
        busy: str,
        claim: Callable[[int], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        self._locks = [threading.Lock() for _ in range(max(slots, 1))]
        self._busy, self._claim = busy, claim

    @contextmanager
    def slot(self) -> Iterator[None]:
        for slot, lock in enumerate(self._locks, 1):
            with suppress(BusyError), ExitStack() as attempt:
                if lock.acquire(blocking=False):
                    attempt.callback(lock.release)
                    attempt.enter_context(self._claim(slot))
                    held = attempt.pop_all()
                    break
        else:
            raise BusyError(f"{self._busy}; try again in a few seconds")
        with held:
            yield
