"""What every store does. Engine errors leave a store only as `StoreError`."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from hashlib import blake2b
from typing import Protocol, TypeAlias

import msgspec
from msgspec import Struct, field

from storyloom.model import AnalysedPage, GroupKind, Page, PageState, StoredPage
from storyloom.store.matching import Condition, Found, InStories, Key, Lookup, Phrase

# A page counts as unclustered while it is pending for this job.
CLUSTERING_JOB = "stories"
REINDEX_LEASE = "reindex"
_canonical_json = msgspec.json.Encoder(order="sorted")


class Among(Struct, frozen=True):
    """The pages with one of these ids, or in one of these groups."""

    key: Key
    values: Collection[str]
    limit: int | None = None  # only for groups


class Period(Struct, frozen=True):
    """Dated pages from `start` to `end`, inclusive, in order of time."""

    start: int = -(2**62)
    end: int = 2**62
    limit: int | None = None
    latest_first: bool = False


class Undated(Struct, frozen=True):
    limit: int | None = None


Selection: TypeAlias = Among | Period | Undated | None
# Gives the pages back in batches, with new analyses.
Reanalyser: TypeAlias = Callable[[Iterable[StoredPage]], Iterator[list[StoredPage]]]


class Move(Struct, gc=False):
    page: str
    kind: GroupKind
    group: str


class Fence(Struct):
    """A lease, as a store sees it. No write may replace one made with a higher token."""

    token: int = 0
    check: Callable[[], None] = lambda: None  # raises once the lease is lost


class Outcome(Struct):
    """Everything that one run of a job writes."""

    job: str
    handled: list[PageState] = []
    moves: list[Move] = []
    records: dict[tuple[str, str], bytes | None] = {}  # JSON by shelf and key; None deletes
    dependents: list[str] = []  # the jobs for which a moved page becomes pending
    fence: Fence = field(default_factory=Fence)


class Store(Protocol):
    def writing(self) -> AbstractContextManager[None]:
        """Group writes. Searches see them at `publish`, and at the latest when the block ends."""

    def publish(self) -> None:
        """Let searches see everything written so far."""

    def digests(self, ids: Collection[str]) -> dict[str, str]:
        """The `page_digest` of those of these pages that exist."""

    def put(self, pages: Sequence[AnalysedPage]) -> None:
        """Durably add or replace pages. They become pending for all jobs.

        A `StoredPage` brings its groups; any other keeps those that it had.
        """

    def delete(self, ids: Collection[str]) -> int:
        """Replace pages by tombstones, pending for all jobs, and say how many there were."""

    def count(self) -> int:
        """The number of pages."""

    def states(self, selection: Selection = None) -> list[PageState]:
        """Like `scan`, but without the content."""

    def scan(self, selection: Selection = None) -> Iterator[StoredPage]:
        """Stream the selected pages; all of them by default."""

    def pending(self, job: str) -> list[PageState]:
        """The pages and tombstones that changed since `job` handled them."""

    def commit(self, outcome: Outcome) -> None:
        """Write a job's results. A page that changed or was moved meanwhile stays pending."""

    def records(self, shelf: str, keys: Collection[str] | None = None) -> dict[str, bytes]:
        """Stored results; a whole shelf by default."""

    def shelves(self) -> list[str]:
        """The names of the shelves, which are collections of records, that are not empty."""

    def swap(self, shelf: str, key: str, old: bytes | None, new: bytes | None) -> bool:
        """Replace a record only if it still is `old`, and say whether it was. None is no record."""

    def find(self, lookup: Lookup) -> Found:
        """Rank one page of groups and describe them, with counts over every match."""

    def counts(self, condition: Condition, parts: Sequence[Condition]) -> list[int]:
        """For each of `parts`, the exact number of pages that match both it and `condition`."""

    def stories_with_sites(self, condition: Condition, sites: int) -> InStories:
        """The stories whose matching pages are from at least this many sites."""

    def names(self, pattern: str, limit: int) -> dict[str, int]:
        """The most frequent entity names that fit a regular expression, with their pages."""

    def warnings(self) -> list[str]:
        """What an admin should do for the store."""

    def groups_like(self, phrases: Sequence[Phrase], kind: GroupKind, limit: int) -> list[str]:
        """The groups whose best page has most of these phrases, rare ones counting more."""

    def matching_ids(self, condition: Condition) -> Iterator[str]:
        """Every page that matches, oldest first and the undated last."""

    def rebuild(self, reanalyse: Reanalyser, fence: Fence) -> int:
        """Put every page into a new index and swap it in, or change nothing. Counts the pages."""

    def tidy(self) -> None:
        """Remove what an interrupted rebuild left. The caller holds the reindex lease."""

    def close(self) -> None:
        """Release files and connections."""


def page_digest(page: Page) -> str:
    """Changes with anything but the page's source file and `zone_assumed`."""
    content = _canonical_json.encode(
        msgspec.structs.replace(page, source=None, zone_assumed=msgspec.UNSET)
    )
    return blake2b(content, digest_size=12).hexdigest()
