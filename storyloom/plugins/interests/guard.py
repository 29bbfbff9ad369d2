"""Keep mining on request from stalling search: few at a time, and in another process."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache

from storyloom.errors import BusyError
from storyloom.plugins.apart import Apart
from storyloom.plugins.interests.settings import JOB
from storyloom.store.lease import leased
from storyloom.store.protocol import Store

# One set of processes, however many stores are open.
miners = cache(Apart)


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
