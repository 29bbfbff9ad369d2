"""What became of a feed's entries."""

from collections.abc import Iterator

from msgspec import Struct


class PollResult(Struct):
    """Of the entries that the feed had at its last successful poll."""

    stored: int | None = None  # those that have a page; None if no poll has counted them
    left_out: str | None = None  # why the others have none
    cut_short: bool = False
    articles_waiting: int = 0
    articles_failed: int = 0
    article_error: str | None = None

    def problems(self, entries: int) -> Iterator[str]:
        """Leaving some entries out is no problem, since blocks and retention are meant to."""
        if entries and self.stored == 0:
            yield f"none of its entries was stored: {self.left_out}"
        if self.cut_short:
            yield "it was cut short, so entries may be missing"
        if self.articles_failed:
            yield (
                f"{self.articles_failed:,} of its articles could not be fetched: "
                f"{self.article_error}"
            )
