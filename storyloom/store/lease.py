"""A lease lets one process at a time run a job, whatever machine it is on."""

import logging
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec
from msgspec import Struct

from storyloom.errors import BusyError, StoreError
from storyloom.store.protocol import Fence, Store
from storyloom.store.records import decoded, raw_record

LEASES_SHELF = "job.leases"
_POLL_SECONDS = 0.1
logger = logging.getLogger(__name__)


class Claim(Struct):
    holder: str = ""
    token: int = 0  # rises with each new holder
    expires: float = 0.0


def current_claims(store: Store) -> dict[str, Claim]:
    claims = {name: decoded(data, Claim) for name, data in store.records(LEASES_SHELF).items()}
    return {name: claim for name, claim in claims.items() if claim.expires > time.time()}


class _Lease:
    def __init__(self, store: Store, name: str, seconds: float) -> None:
        self._store, self._name, self._seconds = store, name, seconds
        self._holder = f"{socket.gethostname()}:{os.getpid()}"
        self.token = 0

    def _read(self) -> bytes | None:
        return raw_record(self._store, LEASES_SHELF, self._name)

    def _write(self, old: bytes | None, token: int, expires: float) -> bool:
        new = msgspec.json.encode(Claim(self._holder, token, expires))
        return self._store.swap(LEASES_SHELF, self._name, old, new)

    def take(self) -> Claim | None:
        """Returns None if the lease was taken, and else its present holder's claim."""
        old = self._read()
        claim, now = decoded(old, Claim), time.time()
        # From the clock, so that tokens keep rising in a store that was restored without leases.
        token = max(claim.token + 1, int(now * 1000))
        if claim.expires <= now and self._write(old, token, now + self._seconds):
            self.token = token
            return None
        return claim

    def extend(self, expires: float) -> None:
        old = self._read()
        claim = decoded(old, Claim)
        if claim.token == self.token and claim.expires:
            self._write(old, self.token, expires)

    def keep(self, ended: threading.Event) -> None:
        while not ended.wait(self._seconds / 4):
            with suppress(StoreError):  # if this goes on the lease runs out, and `check` says so
                self.extend(time.time() + self._seconds)

    def check(self) -> None:
        claim = decoded(self._read(), Claim)
        if claim.token != self.token or not claim.expires:
            raise BusyError(f"`{self._name}` lost its lease to {claim.holder}, and stopped")


_held: set[_Lease] = set()


def release_all() -> None:
    """Call this before exiting in the middle of a job, so that no other process has to wait."""
    for lease in list(_held):
        with suppress(StoreError):
            lease.extend(0)


@contextmanager
def leased(store: Store, name: str, seconds: float, *, wait: bool = True) -> Iterator[Fence]:
    """Hold the lease, renewing it. If its holder dies, it expires after `seconds`."""
    lease, waited = _Lease(store, name, seconds), 0
    while claim := lease.take():
        if not wait:
            raise BusyError(f"`{name}` is running in {claim.holder}")
        if (waited := waited + 1) == round(2 / _POLL_SECONDS):
            logger.info("waiting for %s, which holds the lease on `%s`", claim.holder, name)
        time.sleep(_POLL_SECONDS)
    ended = threading.Event()
    keeper = threading.Thread(target=lease.keep, args=(ended,), daemon=True)
    keeper.start()
    _held.add(lease)
    try:
        yield Fence(lease.token, lease.check)
    finally:
        _held.discard(lease)
        ended.set()
        keeper.join()
        with suppress(StoreError):
            lease.extend(0)
