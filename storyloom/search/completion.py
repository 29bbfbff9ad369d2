"""Complete the name of a person, place or organisation as it is typed."""

from functools import cache
from itertools import takewhile

from storyloom.search.request import SuggestRequest
from storyloom.search.results import Completion, Completions
from storyloom.search.searcher import Searcher
from storyloom.store.matching import FACET_SIZE, AllOf
from storyloom.text.lexicon import load_lexicon
from storyloom.text.scripts import fold, simplify, visible

# The engines limit a pattern's size, so only this much of the prefix goes into it.
_LONGEST_IN_PATTERN = 20
_ALPHABETS = range(0x530)  # Latin, Greek and Cyrillic


def complete(searcher: Searcher, request: SuggestRequest) -> Completions:
    """The names with a word that starts with `q`, those of the most pages first."""
    prefix = " ".join(simplify(visible(request.q.encode(errors="replace").decode())).split())
    if not prefix[:1].isalnum():
        return Completions([])
    folded = fold(prefix)
    fitting = searcher.store.names(f"(.*[ ·・])?{_pattern(prefix)}.*", FACET_SIZE)
    rough = {name: count for name, count in fitting.items() if folded in fold(name)}
    for synonym, usual in load_lexicon(searcher.config.text).usual_names.items():
        if fold(synonym).startswith(folded):
            rough.setdefault(usual, 1)
    counts = searcher.entities.facet(AllOf(), rough)
    names = sorted(counts, key=lambda name: (-counts[name], name))[: request.size]
    return Completions([Completion(name, counts[name]) for name in names])


@cache
def _letter_forms() -> dict[str, str]:
    forms: dict[str, str] = {}
    for letter in filter(str.isalpha, map(chr, _ALPHABETS)):
        forms[fold(letter)] = forms.get(fold(letter), "") + letter
    return forms


def _pattern(prefix: str) -> str:
    """For the start of the prefix, in the syntax that both engines share."""
    start = takewhile(lambda each: each.isalnum() or each in " .·", prefix[:_LONGEST_IN_PATTERN])
    return "".join(f"[{_letter_forms().get(fold(each), each)}]" for each in start)
