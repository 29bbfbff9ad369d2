"""Heavy work for callers, kept from stalling search: few at a time, and in another process."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial

import msgspec

from storyloom.config import Config
from storyloom.errors import BusyError
from storyloom.plugins.apart import Apart, Result

MakeTool = Callable[[Config], object]


class Sideline:
    """The other process builds its tool once, from the settings."""

    def __init__(self, config: Config, make_tool: MakeTool, turns: int) -> None:
        self._recipe = make_tool, msgspec.json.encode(config)
        self._turns, self._apart = threading.Semaphore(max(turns, 1)), Apart()

    @contextmanager
    def turn(self, busy: str) -> Iterator[None]:
        """Nobody waits for one: a waiting request would hold a thread that a search could use."""
        if not self._turns.acquire(blocking=False):
            raise BusyError(f"{busy}; try again in a few seconds")
        try:
            yield
        finally:
            self._turns.release()

    def run(self, task: Callable[..., Result], *arguments: object) -> Result:
        """`task(tool, *arguments)`."""
        return self._apart.run(partial(_perform, self._recipe, task, *arguments))


@cache
def _tool(make_tool: MakeTool, config: bytes) -> object:
    return make_tool(msgspec.json.decode(config, type=Config))


def _perform(
    recipe: tuple[MakeTool, bytes], task: Callable[..., Result], *arguments: object
) -> Result:
    return task(_tool(*recipe), *arguments)
