"""What an indexing run did."""

from typing import Literal, TypeAlias

from msgspec import Struct

MAX_KEPT_PROBLEMS = 1000
PageOutcome: TypeAlias = Literal["added", "updated", "unchanged", "skipped"]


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
    warnings: list[Problem] = []  # as many, about pages that were kept

    def skip(self, reason: str, count: int = 1) -> None:
        if count:
            self.skipped[reason] = self.skipped.get(reason, 0) + count

    def include(self, other: "IndexReport") -> None:
        for name in ("added", "updated", "unchanged", "failed"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        for reason, count in other.skipped.items():
            self.skip(reason, count)
        self.problems = (self.problems + other.problems)[:MAX_KEPT_PROBLEMS]
        self.warnings = (self.warnings + other.warnings)[:MAX_KEPT_PROBLEMS]


class Watcher:
    """Hears of progress and problems as they happen. Override what you need."""

    def progress(self, pages: int, bytes_read: int, bytes_in_all: int) -> None:
        """`bytes_in_all` is 0 where the input's size is unknown."""

    def problem(self, problem: Problem) -> None:
        """A record or a file was refused."""

    def warning(self, problem: Problem) -> None:
        """A page was kept, but not all of it could be used."""

    def page(
        self, line: int | None, page_id: str, outcome: PageOutcome, reason: str | None = None
    ) -> None:
        """A record became a page, and this became of it. Calls are not in the order of lines."""
