"""Whether 03/04/2021 is in March or April is settled once, by a whole column."""

import pickle
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile
from typing import Generic, TypeVar

from storyloom.indexer.dates import find_date, possible_orders
from storyloom.indexer.records import DateOrder

T = TypeVar("T")
_BYTES_IN_MEMORY = 32_000_000
_ADVICE = "give --date-order dmy or mdy, or write the dates as YYYY-MM-DD"


class DateColumn(Generic[T]):
    """Holds back records, from the first ambiguous date on, until the whole column is read."""

    def __init__(self) -> None:
        self._examples: dict[DateOrder, str] = {}
        self._held = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115 - `release` closes it
        self._count = 0

    def holds(self, record: T, written: object, line: int | None) -> bool:
        orders = possible_orders(written)
        if orders is None and not self._count:
            return False
        if orders and len(orders) == 1:
            self._examples.setdefault(orders.pop(), f"{str(written)[:30]!r} in line {line}")
        pickle.dump(record, self._held)
        self._count += 1
        return True

    @property
    def order(self) -> DateOrder | None:
        return next(iter(self._examples)) if len(self._examples) == 1 else None

    def objection(self, written: object) -> str | None:
        """An error message if this date needs an order and the column gives none."""
        orders = possible_orders(written)
        if not orders or self.order:
            return None
        if self._examples:
            day_first, month_first = self._examples["dmy"], self._examples["mdy"]
            return f"the dates mix day first ({day_first}) and month first ({month_first})"
        if find_date(str(written), "dmy") == find_date(str(written), "mdy"):
            return None
        return f"day and month could be either way round in every date: {_ADVICE}"

    def release(self) -> Iterator[T]:
        with self._held:
            self._held.seek(0)
            for _ in range(self._count):
                yield pickle.load(self._held)
