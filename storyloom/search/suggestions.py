"""A search as a person asks it: the exact reply, and a query that may say it better."""

import time

from msgspec import Struct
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


class Answer(Struct):
    """What to show a reader."""

    request: SearchRequest
    result: SearchResult
    instead_of: SearchRequest | None = None  # what was asked, if the suggestion was followed


def search_and_suggest(searcher: Searcher, request: SearchRequest) -> SearchResult:
    start = time.perf_counter()
    result = searcher.search(request)
    result.suggestion = _suggestion(searcher, request, result.total)
    result.took_ms = round((time.perf_counter() - start) * 1000, 2)
    return result


def answer(searcher: Searcher, request: SearchRequest, exact: bool = False) -> Answer:
    """Follow the suggestion if the query finds hardly anything, or under half as much."""
    result = search_and_suggest(searcher, request)
    if result.suggestion and not exact:
        better = replace(request, q=result.suggestion)
        followed = searcher.search(better)
        if result.total <= _HARDLY_ANY or 2 * result.total < followed.total:
            return Answer(better, followed, request)
    return Answer(request, result)


def _suggestion(searcher: Searcher, request: SearchRequest, total: int) -> str | None:
    """Only one that finds more, under the same filters."""
    collection, settings = Collection(searcher.store, searcher.parser), searcher.config.text
    questions, typed = Questions(collection, settings), visible(request.q).strip()
    subject = questions.subject(typed)
    text = subject or typed
    if (collection.pages(subject) if subject else total) < _ENOUGH:
        text = Speller(collection, settings).respelled(text)
    if subject:
        text = questions.answerable(text)
    if text == typed or len(text) > MAX_QUERY_LENGTH:
        return None
    better = replace(request, q=text, group="none", sort="newest", page=1, size=1, hits=0)
    return text if searcher.search(replace(better, facets=False)).total > total else None
