"""A search as a person asks it: the exact reply, and a query that may say it better."""

import time
from collections.abc import Callable

from msgspec.structs import replace

from storyloom.search.collection import Collection
from storyloom.search.questions import Questions
from storyloom.search.request import MAX_QUERY_LENGTH, SearchRequest
from storyloom.search.results import SearchResult
from storyloom.search.searcher import Searcher
from storyloom.search.spelling import Speller
from storyloom.text.scripts import visible

# A query that finds this many pages is taken to be spelt right.
_ENOUGH = 10
_HARDLY_ANY = 2


def search_and_suggest(searcher: Searcher, request: SearchRequest) -> SearchResult:
    start = time.perf_counter()
    result = searcher.search(request)
    searcher.tell_new_from_continuing(request, result.groups)
    result.suggestion = _suggestion(searcher, request, result.total)
    result.took_ms = round((time.perf_counter() - start) * 1000, 2)
    return result


def for_a_reader(
    search: Callable[[str], SearchResult], q: str, exact: bool
) -> tuple[str, SearchResult]:
    """The query to show, and its result.

    That is the suggestion, if `q` finds hardly anything or under half as much.
    """
    result = search(q)
    if result.suggestion and not exact:
        followed = search(result.suggestion)
        if result.total <= _HARDLY_ANY or 2 * result.total < followed.total:
            return result.suggestion, replace(followed, suggestion=None)
    return q, result


def _suggestion(searcher: Searcher, request: SearchRequest, total: int) -> str | None:
    """Only one that finds more, under the same filters."""
    collection, settings = Collection(searcher.store, searcher.parser), searcher.config.text
    questions, typed = Questions(collection, settings), visible(request.q).strip()
    subject = questions.subject(typed)
    text = subject or typed
    if (subject or total < _ENOUGH) and collection.pages(text) < _ENOUGH:
        text = Speller(collection, settings).respelled(text)
    if subject:
        text = questions.answerable(text)
    if text == typed or len(text) > MAX_QUERY_LENGTH:
        return None
    better = replace(request, q=text, group="none", sort="newest", page=1, size=1, hits=0)
    return text if searcher.search(replace(better, facets=False)).total > total else None
