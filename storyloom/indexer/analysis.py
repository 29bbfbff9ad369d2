"""Run the analysers over batches of pages, on all cores when there are enough pages."""

from collections.abc import Callable, Container, Mapping, Sequence
from functools import partial

from msgspec import Struct

from storyloom.errors import ConfigError
from storyloom.model import Analysis, Page
from storyloom.runtime.workers import WorkerPool
from storyloom.store.protocol import Store

_PAGES_AT_ONCE = 128


class Analyser(Struct):
    """Gets a page and the analysis so far, and returns a better one. It must be picklable.

    The first analyser gets an analysis that says only where the page's news is.
    When what `version` returns changes, `storyloom status` asks for a reindex.
    `analyse_batch`, if there is one, does the same for many pages at once and is used instead.
    """

    name: str
    analyse: Callable[[Page, Analysis], Analysis]
    version: Callable[[], object] | None = None
    analyse_batch: Callable[[Sequence[Page], Sequence[Analysis]], list[Analysis]] | None = None


def analyse(
    analysers: Sequence[Analyser],
    pages: list[Page],
    repeated: Mapping[str, Container[int]] | None = None,
) -> list[Analysis | str]:
    """For each page, its analysis or why there is none.

    `repeated` is what each site repeats; by default, as far as these pages show it.
    """
    from storyloom.indexer.repeats import Repeats

    if repeated is None:
        repeated = Repeats().learn(pages)
    return [
        analysis
        for start in range(0, len(pages), _PAGES_AT_ONCE)
        for analysis in _analysed(analysers, pages[start : start + _PAGES_AT_ONCE], repeated)
    ]


def _analysed(
    analysers: Sequence[Analyser], pages: list[Page], repeated: Mapping[str, Container[int]]
) -> Sequence[Analysis | str]:
    from storyloom.text.wrapping import unwrap

    analyses = [unwrap(page, repeated.get(page.site or "", ())) for page in pages]
    for analyser in analysers:
        batch = analyser.analyse_batch or partial(map, analyser.analyse)
        try:
            analyses = list(batch(pages, analyses))
            if len(analyses) != len(pages) or not all(isinstance(a, Analysis) for a in analyses):
                raise TypeError("it returned no Analysis")
        except ConfigError:
            raise
        except Exception as error:
            if len(pages) == 1:
                return [f"analyser `{analyser.name}` failed: {error!r}"]
            # One page's failure must not cost the others their analyses.
            return [_analysed(analysers, [page], repeated)[0] for page in pages]
    return analyses


class AnalysisPool(WorkerPool):
    def __init__(
        self, analysers: Sequence[Analyser], workers: int, store: Store | None = None
    ) -> None:
        from storyloom.indexer.repeats import Repeats

        names = ", ".join(analyser.name for analyser in analysers)
        super().__init__(workers, f"running the analysers ({names})")
        self._analysers = analysers
        self.repeats = Repeats(store)

    def analyse(self, pages: list[Page]) -> Callable[[], list[Analysis | str]]:
        """Start on the pages, and return a function that waits for the result."""
        characters = sum(len(page.title) + len(page.text) + 50 for page in pages)
        work = partial(analyse, self._analysers, pages, self.repeats.learn(pages))
        return self.submit(work, characters)
