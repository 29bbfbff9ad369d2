"""Typed access to single records, which several processes may change at once."""

from collections.abc import Callable
from typing import TypeVar

import msgspec

from storyloom.store.protocol import Store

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
    """`change` is called again whenever another process got in between."""
    while True:
        old = raw_record(store, shelf, key)
        value = change(decoded(old, kind))
        new = msgspec.json.encode(value)
        if new == old or store.swap(shelf, key, old, new):
            return value
