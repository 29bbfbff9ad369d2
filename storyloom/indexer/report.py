"""What an indexing run did."""

from msgspec import Struct

MAX_KEPT_PROBLEMS = 1000


class Problem(Struct):
    source: str
    line: int | None
    cause: str

    def __str__(self) -> str:
        place = self.source if self.line is None else f"{self.source}, line {self.line}"
        return f"{place}: {self.cause}"


class IndexReport(Struct):
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    failed: int = 0
    skipped: dict[str, int] = {}  # by reason; not errors
    problems: list[Problem] = []  # the first MAX_KEPT_PROBLEMS

    def skip(self, reason: str, count: int = 1) -> None:
        if count:
            self.skipped[reason] = self.skipped.get(reason, 0) + count


class Watcher:
    """Hears of progress and problems as they happen. Override what you need."""

    def progress(self, pages: int, bytes_read: int, bytes_in_all: int) -> None:
        """`bytes_in_all` is 0 where the input's size is unknown."""

    def problem(self, problem: Problem) -> None:
        """A record or a file was refused."""
