"""A search as a person asks it: the exact reply, and a query that may say it better."""

import time
from collections.abc import Callable

from msgspec.structs import replace

from storyloom.errors import InputError
from storyloom.search.collection import Collection
from storyloom.search.questions import Questions
from storyloom.search.request import MAX_QUERY_LENGTH, SearchRequest
from storyloom.search.results import SearchResult, Translation
from storyloom.search.searcher import Searcher
from storyloom.search.spelling import Speller
from storyloom.search.syntax import Bracket, Term
from storyloom.text.language import script_of
from storyloom.text.scripts import visible

# A query that finds this many pages is taken to be spelt right.
_ENOUGH = 10
_HARDLY_ANY = 2


def search_and_suggest(searcher: Searcher, request: SearchRequest) -> SearchResult:
    start = time.perf_counter()
    translation = _translation(searcher, request)
    if translation and request.across:
        request, translation.included = replace(request, q=translation.both), True
    result = searcher.search(request)
    if request.group == "topic":
        searcher.link("topic", result.groups)
    searcher.tell_new_from_continuing(request, result.groups)
    result.translation = translation
    if translation and not result.total:
        result.suggestion = translation.q
    elif not (translation and request.across):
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
    return text if _total(searcher, request, text) > total else None


def _translation(searcher: Searcher, request: SearchRequest) -> Translation | None:
    """Only one that finds something, under the same filters."""
    lang = "en" if script_of(request.q) else "zh"
    if not request.q or lang not in searcher.languages.present():
        return None
    if _has_alternatives_in_both(searcher.parser.read(request.q)):
        return None
    q, words = searcher.languages.translator.query(request.q, lang)
    both = f"({request.q}) OR ({q})"
    if not words or len(both) > MAX_QUERY_LENGTH:
        return None
    try:
        # A bracket or quote that was left open would swallow the rest.
        is_whole = [len(clause) for clause in searcher.parser.read(both).clauses] == [2]
    except InputError:  # nested too deeply
        return None
    count = _total(searcher, request, q) if is_whole else 0
    return Translation(lang, q, count, words, both) if count else None


def _has_alternatives_in_both(query: Bracket) -> bool:
    """Whether it already asks for one language's words or the other's."""

    def is_chinese(node: Term | Bracket) -> bool:
        return any(script_of(term.text) for term in Bracket([[node]]).wanted_terms())

    return any(len(set(map(is_chinese, clause))) > 1 for clause in query.clauses)


def _total(searcher: Searcher, request: SearchRequest, q: str) -> int:
    counted = replace(request, q=q, group="none", sort="newest", page=1, size=1, hits=0)
    return searcher.find(replace(counted, facets=False))[1].total
