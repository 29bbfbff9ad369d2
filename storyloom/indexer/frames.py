"""From the tables and values of pandas, Polars, Arrow and NumPy to plain Python."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any, Protocol

from storyloom.errors import InputError

_PLAIN = {str, int, bool, type(None)}
_MISSING = {"NAType", "NaTType", "MaskedConstant"}  # by name, so that no library is imported


class Table(Protocol):
    """A data frame of any library that Narwhals knows, eager or lazy."""

    @property
    def columns(self) -> Any: ...


def plain_rows(given: Iterable[Any] | Table) -> Iterator[Any]:
    """A table's rows as dicts, or the items of anything else. What is missing is None."""
    for row in _rows(given):
        with suppress(RecursionError):  # the cleaner refuses such a row alone, and says why
            row = _plain(row)
        yield row


def library_of(given: object) -> str | None:
    """The name of the library that a table or a column is from."""
    wrapped = _wrapped(given)
    return None if wrapped is None else str(wrapped.implementation.value)


def _wrapped(given: object) -> Any:
    if isinstance(given, list | tuple | Iterator):
        return None
    import narwhals as nw

    try:
        wrapped = nw.from_native(given, pass_through=True, allow_series=True)
    except nw.exceptions.DuplicateError as error:
        raise InputError(f"the table's columns need different names: {error}") from None
    if isinstance(wrapped, nw.DataFrame | nw.LazyFrame | nw.Series):
        return wrapped
    # Such as Arrow's record batches.
    return nw.from_arrow(given, backend="pyarrow") if hasattr(given, "__arrow_c_stream__") else None


def _rows(given: Any) -> Any:
    if (table := _wrapped(given)) is None:
        return given
    import narwhals as nw

    if isinstance(table, nw.Series):
        return table.to_list()
    if isinstance(table, nw.LazyFrame):
        table = table.collect()
    # After `set_index("date")`, pandas keeps the dates outside the columns.
    index = nw.maybe_get_index(table)
    levels = [] if index is None else index.names
    if named := [name for name in levels if name is not None and name not in table.columns]:
        table = nw.from_native(table.to_native().reset_index(named))
    names = [str(name) for name in table.columns]
    return (dict(zip(names, row, strict=True)) for row in table.iter_rows())


def _plain(value: Any) -> Any:
    kind = type(value)
    if kind in _PLAIN:
        return value
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if kind is list:
        return [_plain(item) for item in value]
    if kind is tuple:
        return tuple(map(_plain, value))
    if kind.__name__ in _MISSING or (isinstance(value, float) and value != value):
        return None
    library = kind.__module__.partition(".")[0]
    if library == "numpy":
        return _from_numpy(value)
    if library == "pyarrow" and hasattr(value, "as_py"):
        return _plain(value.as_py())
    if isinstance(value, datetime) and hasattr(value, "to_pydatetime"):
        return value.to_pydatetime(warn=False)
    return value


def _from_numpy(value: Any) -> Any:
    if not hasattr(value, "ndim"):
        return value
    if value.ndim:
        return [_plain(item) for item in value]
    if value.dtype.kind == "f":  # through text, or a float32's 0.1 would be 0.10000000149
        return _plain(float(str(value)))
    if value.dtype.kind in "mM" and isinstance(value.item(), int):  # finer than Python's times
        value = value.astype(f"{value.dtype.kind}8[us]")
    return _plain(value.item())
