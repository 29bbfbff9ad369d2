"""Choose the stored pages that changed pages could belong with, without reading the whole store."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain

from storyloom.model import SECONDS_PER_DAY, Analysis, GroupKind, PageState
from storyloom.runtime.workers import usable_cores
from storyloom.store.matching import Phrase
from storyloom.store.protocol import Among, Period, Selection, Store, Undated
from storyloom.text.tokens import phrase_tokens

# The nearest pages on either side, however far: all of a sparse archive, days of a dense stream.
_NEAREST_PAGES = 2500
# More pages than this at one time, or undated, are searched by their words instead.
_CROWD = 20_000
# So many searches take as long as reading all the pages that they search.
MOST_SEARCHES = 400
_SEARCH_TERMS, _SEARCH_RESULTS = 12, 15


def candidate_pages(
    store: Store, changed: Sequence[PageState], kind: GroupKind, days: int
) -> Selection:
    """The changed pages, those within `days` of them, and every member of their groups."""
    total = store.count()
    if total <= 2 * _NEAREST_PAGES or len(changed) > total / 4:
        return None
    # The pages of a story are alike, so one of them is enough to search with.
    live = list({state.story: state for state in changed if not state.deleted}.values())
    undated = store.states(Undated(_CROWD))
    near = [*changed, *undated[: _CROWD if len(undated) < _CROWD else _NEAREST_PAGES]]
    lost = [state for state in live if state.time is None or len(undated) == _CROWD]
    if len(lost) > MOST_SEARCHES:
        return None
    margin = days * SECONDS_PER_DAY
    for start, end in _periods(changed, margin):
        inside = [state for state in live if state.time is not None and start <= state.time <= end]
        crowd = _CROWD * -(-(end - start) // (2 * margin)) if len(inside) <= MOST_SEARCHES else None
        before = store.states(Period(start, end - margin, crowd, latest_first=True))
        after = store.states(Period(end - margin + 1, end, crowd))
        if crowd in (len(before), len(after)):
            lost += inside
        near += before + after + _pad(store, len(before) + len(after), start, end)
    if len(undated) < _NEAREST_PAGES and len(near) < _NEAREST_PAGES:
        near += store.states(Period(limit=_NEAREST_PAGES, latest_first=True))
    groups = {getattr(state, kind) for state in near}
    groups |= groups_with_words_of(store, {state.id for state in lost}, kind, _SEARCH_RESULTS)
    return Among(kind, groups)


def _periods(changed: Sequence[PageState], margin: int) -> Iterator[tuple[int, int]]:
    times = sorted(state.time for state in changed if state.time is not None)
    start = 0
    for index, time in enumerate(times):
        if index + 1 == len(times) or times[index + 1] - time > 2 * margin:
            yield times[start] - margin, time + margin
            start = index + 1


def _pad(store: Store, found: int, start: int, end: int) -> list[PageState]:
    """Where a period holds few pages, the nearest ones outside it."""
    missing = _NEAREST_PAGES - found // 2
    if missing <= 0:
        return []
    before = store.states(Period(end=start, limit=missing, latest_first=True))
    return before + store.states(Period(start=end, limit=missing))


def groups_with_words_of(
    store: Store, pages: Collection[str], kind: GroupKind, limit: int
) -> set[str]:
    """For each of the pages, the `limit` groups that are worded most like it."""
    queries = [_phrases(stored.analysis) for stored in store.scan(Among("id", pages))]
    with ThreadPoolExecutor(usable_cores()) as threads:
        found = threads.map(partial(store.groups_like, kind=kind, limit=limit), queries)
        return set(chain.from_iterable(found))


def _phrases(analysis: Analysis) -> tuple[Phrase, ...]:
    words = [
        analysis.spellings.get(term, term)
        for term, _ in analysis.keywords.most_common(_SEARCH_TERMS)
    ]
    words += [entity.name for entity in analysis.entities[:_SEARCH_TERMS]]
    return tuple(map(Phrase, filter(None, dict.fromkeys(map(phrase_tokens, words)))))
