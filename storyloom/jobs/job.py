"""Offline jobs and clustering algorithms, as a plugin declares them."""

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
from msgspec import Struct

from storyloom.config import Settings
from storyloom.core.base import Core
from storyloom.errors import ConfigError
from storyloom.model import PageState, StoredPage
from storyloom.store.protocol import Among, Outcome

if TYPE_CHECKING:
    from numpy import bool_
    from numpy.typing import ArrayLike, NDArray

    from storyloom.algorithms.corpus import Corpus
    from storyloom.algorithms.matrices import Indices


Value = TypeVar("Value")


class Algorithm(Struct):
    """`cluster(corpus, rows, settings)` labels each of `rows`; equal labels are a story.

    The corpus's other rows are there as background, for document frequencies and the like.

    A live run calls `revise(corpus, rows, published, changed, settings)` instead, if there is one.
    For each row, `published` numbers its present story, and `changed` marks it if new or edited.
    """

    name: str
    cluster: "Callable[[Corpus, Indices, Any], ArrayLike]"
    settings: type[Settings] = Settings
    description: str = ""
    revise: "Callable[[Corpus, Indices, Indices, NDArray[bool_], Any], ArrayLike] | None" = None


class ReadyAlgorithm(Struct):
    """An algorithm with its configured settings."""

    algorithm: Algorithm
    settings: Settings


class Job(Struct):
    name: str
    run: "Callable[[JobContext], None]"
    requires: tuple[str, ...] = ()
    settings: type[Settings] = Settings
    description: str = ""
    # Whatever else the results depend on. When it or the settings change, the next run is full.
    version: "Callable[[JobContext], object] | None" = None
    moves_pages: bool = False
    # A source brings pages in, so it runs first, and whether or not any page changed.
    is_source: bool = False
    schedule: str = "1m"  # unless `[schedule]` says otherwise
    # Lines for `storyloom status`, about whatever an admin should look at.
    warnings: Callable[[Core], list[str]] | None = None
    # False for a source that works from what is stored, so that `run` creates no store for it.
    fills_new_store: bool = True
    # Shelves that hold only what can be computed again. Backups leave them out.
    caches: tuple[str, ...] = ()
    # For a job that does only what is due. Called when an admin presses "Run".
    make_due: Callable[[Core], None] | None = None


class JobContext:
    """A job reads from the store. What it saves is written only if it ends without an error."""

    def __init__(
        self,
        job: Job,
        settings: Any,
        loom: Core,
        algorithms: Mapping[str, ReadyAlgorithm],
        changed: list[PageState],
    ) -> None:
        self.settings, self._algorithms = settings, algorithms
        self.loom = loom.as_source() if job.is_source else loom
        self.store, self.config = loom.store, loom.config
        self.full = False
        self.changed = changed
        self.counts: dict[str, int] = {}  # for the run's report
        self.outcome = Outcome(job.name, handled=self.changed)
        self._shelf = results_shelf(job.name)

    def pages(self) -> Iterator[StoredPage]:
        """The new and changed pages; in a full run, all."""
        return self.store.scan(
            None if self.full else Among("id", [page.id for page in self.changed])
        )

    def load(self, key: str) -> Any:
        """What the job last saved under `key`, or None."""
        place = self._shelf, key
        if place in self.outcome.records:
            data = self.outcome.records[place]
        else:
            data = self.store.records(self._shelf, [key]).get(key)
        return None if data is None else msgspec.json.decode(data)

    def load_shelf(self, shelf: str, kind: type[Value]) -> dict[str, Value]:
        """A whole shelf, with what this run has saved there."""
        saved = {key: data for (place, key), data in self.outcome.records.items() if place == shelf}
        records = self.store.records(shelf) | saved
        return {key: msgspec.json.decode(data, type=kind) for key, data in records.items() if data}

    def save(self, key: str, value: object, shelf: str | None = None) -> None:
        """Keep anything that JSON can hold. None deletes the key."""
        data = None if value is None else msgspec.json.encode(value)
        self.outcome.records[shelf or self._shelf, key] = data

    def algorithm(self, name: str) -> ReadyAlgorithm:
        return find_algorithm(self._algorithms, name)


def find_algorithm(algorithms: Mapping[str, ReadyAlgorithm], name: str) -> ReadyAlgorithm:
    if name not in algorithms:
        raise ConfigError(f"no algorithm is named {name!r}; there are: {', '.join(algorithms)}")
    return algorithms[name]


def results_shelf(job: str) -> str:
    return f"results.{job}"
