"""Keep SciPy and Numba out of the commands that never cluster."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy(module: str, function: str) -> Callable[..., Any]:
    """A function whose module is imported at its first call."""
    return lambda *arguments: getattr(import_module(module), function)(*arguments)
