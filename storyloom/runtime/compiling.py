"""Compile a loop with Numba, which is slow to import and so is loaded only here."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    import numba

    try:
        return cast(Function, numba.njit(cache=True, nogil=True)(function))
    except RuntimeError:  # no folder for the cache can be written, so each process compiles
        return cast(Function, numba.njit(nogil=True)(function))
