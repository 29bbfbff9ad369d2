"""Typed access to records, which several processes may change at once."""

from collections.abc import Callable, Collection, Mapping
from typing import Generic, TypeVar, cast

import msgspec

from storyloom.store.protocol import Fence, Outcome, Store

Value = TypeVar("Value")


def raw_record(store: Store, shelf: str, key: str) -> bytes | None:
    return store.records(shelf, [key]).get(key)


def read_record(store: Store, shelf: str, key: str, kind: type[Value]) -> Value:
    """`kind()` where there is none."""
    return decoded(raw_record(store, shelf, key), kind)


def decoded(data: bytes | None, kind: type[Value]) -> Value:
    return kind() if data is None else msgspec.json.decode(data, type=kind)


def update_record(
    store: Store, shelf: str, key: str, kind: type[Value], change: Callable[[Value], Value]
) -> Value:
    """`Shelf.update` for a record that is `kind()` where there is none."""
    shelved = Shelf(store, shelf, kind)
    return cast(Value, shelved.update(key, lambda old: change(kind() if old is None else old)))


class Shelf(Generic[Value]):
    """The records of one name. Writes happen at once, and on a cluster one record at a time.

    With a job's `fence`, they are refused once that job has lost its lease. A record that is
    written with a fence must not be changed by `update`.
    """

    def __init__(
        self, store: Store, name: str, kind: type[Value], fence: Fence | None = None
    ) -> None:
        self._store, self._name, self._fence = store, name, fence or Fence()
        self._kind = kind

    def get(self, key: str) -> Value | None:
        return self.read([key]).get(key)

    def read(self, keys: Collection[str] | None = None) -> dict[str, Value]:
        """Those of these records that exist; all by default."""
        records = self._store.records(self._name, keys)
        return {key: decoded(data, self._kind) for key, data in records.items()}

    def write(self, values: Mapping[str, Value | None]) -> None:
        """None deletes a record."""
        if records := {(self._name, key): _encoded(value) for key, value in values.items()}:
            self._store.commit(Outcome(self._name, records=records, fence=self._fence))

    def clear(self) -> None:
        self.write(dict.fromkeys(self._store.records(self._name)))

    def update(self, key: str, change: Callable[[Value | None], Value | None]) -> Value | None:
        """None is no record. `change` is called again whenever another process got in between."""
        while True:
            old = raw_record(self._store, self._name, key)
            value = change(None if old is None else decoded(old, self._kind))
            new = _encoded(value)
            if new == old or self._store.swap(self._name, key, old, new):
                return value


def _encoded(value: object) -> bytes | None:
    return None if value is None else msgspec.json.encode(value)
