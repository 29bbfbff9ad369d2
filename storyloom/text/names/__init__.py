"""Names in English text, from capital letters, a list of common words and a gazetteer."""

import re
from collections import Counter
from collections.abc import Iterator

from storyloom.model import EntityKind
from storyloom.text.lexicon import ENTITY_TAGS, Lexicon
from storyloom.text.scripts import UNSPACED_RUN, fold
from storyloom.text.words import LETTER, Memo, stem, stop_words, word_set

_AFTER_CAPITAL = rf"(?:(?<=[A-Z])\.(?:[A-Z]\.)+|{LETTER}*(?:(?:[&-]|['’](?=[A-Z])){LETTER}+)*)"
_CAPITALISED = rf"[A-ZÀ-Þ]{_AFTER_CAPITAL}"
# A pattern that starts with the capital, and only then looks behind, skips quickly to the next.
_FIRST = rf"[A-ZÀ-Þ](?<!{LETTER}.){_AFTER_CAPITAL}"
_RUN = re.compile(rf"{_FIRST}(?: (?:of |de |von |[A-Z]\. )?{_CAPITALISED})*")
_SENTENCE_START = re.compile(r"""(?:^|[.!?:|–—\n"“‘]|(?<!\w)['-])\W*$""")
_LOWER_CASE_WORD = re.compile(r"(?<![\w'’-])[a-z]{3,}\b")
_LONGEST_NAME = 5

Name = tuple[str, EntityKind]


class NameFinder:
    def __init__(self, lexicon: Lexicon) -> None:
        self._known: dict[str, Name] = {
            name.lower(): (name, ENTITY_TAGS[entry.tag])
            for name, entry in lexicon.words.items()
            if entry.tag in ENTITY_TAGS and not UNSPACED_RUN.search(name)
        }
        self._known_starts = {name.partition(" ")[0] for name in self._known}
        common = word_set("english-common.txt")
        self._is_common = Memo(
            lambda word: all(
                stem(part) in common or part.isdigit() for part in fold(word).split("-")
            )
        )
        self._roles = word_set("english-roles.txt")
        self._given_names = word_set("english-given-names.txt")
        self._place_words = word_set("english-place-words.txt")
        self._organisation_words = word_set("english-organisation-words.txt")
        self._never_names = stop_words() | word_set("english-not-names.txt")

    def find(self, title: str, text: str) -> Counter[Name]:
        """The names in a page and how often each stands there."""
        # A capital in the middle of a sentence vouches for a word where capitals say nothing.
        vouched: set[str] = set()
        runs = self._runs(text, vouched) + self._runs(title, vouched)
        names = Counter(
            name for words, trusted in runs for name in self._names(words, trusted, vouched)
        )
        return _join_surnames(names)

    def _runs(self, text: str, vouched: set[str]) -> list[tuple[list[str], int]]:
        """Each run of capitalised words, and the index from which its capitals mean something."""
        lower_case = _LOWER_CASE_WORD.finditer(text, 0, 300)
        title_case = all(word[0] in self._never_names for word in lower_case)
        runs = []
        for match in _RUN.finditer(text):
            words, start = match[0].split(), match.start()
            if title_case or (match[0].isupper() and len(match[0]) > 6):
                trusted = len(words)
            else:
                trusted = 1 if _SENTENCE_START.search(text, max(0, start - 4), start) else 0
            vouched.update(words[trusted:])
            runs.append((words, trusted))
        return runs

    def _names(self, words: list[str], trusted: int, vouched: set[str]) -> Iterator[Name]:
        name: list[str] = []
        after_role, at = False, 0
        while at < len(words):
            word, lower = words[at], words[at].lower()
            length, known = self._longest_known(words, at)
            if known and not self._is_part_of_longer(name, words[at : at + length + 1], length):
                yield from self._classify(name, after_role)
                yield known
                name, after_role, at = [], False, at + length
                continue
            if lower in self._roles or (
                lower in self._never_names and not (name and lower == "of")
            ):
                yield from self._classify(name, after_role)
                name, after_role = [], lower in self._roles
            elif at >= trusted or word in vouched or known or self._looks_like_name(word, name):
                name.append(word)
            else:
                yield from self._classify(name, after_role)
                name, after_role = [], False
            at += 1
        yield from self._classify(name, after_role)

    def _longest_known(self, words: list[str], at: int) -> tuple[int, Name | None]:
        if words[at].lower() not in self._known_starts:
            return 0, None
        for length in range(min(_LONGEST_NAME, len(words) - at), 0, -1):
            written = " ".join(words[at : at + length])
            known = self._known.get(written.lower())
            # "Us" and "Who" in a headline are not "US" and "WHO".
            if known and (written.isupper() or not known[0].isupper()):
                return length, known
        return 0, None

    def _is_part_of_longer(self, before: list[str], words: list[str], length: int) -> bool:
        """As in "Donald Trump", "Bank of England" and "Chicago Police"."""
        previous = before[-1].lower() if before else ""
        following = words[length].lower() if len(words) > length else ""
        return (
            previous in self._given_names
            or (previous == "of" and before[-2].lower() in self._organisation_words)
            or (length == 1 and self._is_kind_word(following))
        )

    def _is_kind_word(self, lower: str) -> bool:
        return lower in self._place_words or lower in self._organisation_words

    def _looks_like_name(self, word: str, before: list[str]) -> bool:
        lower = word.lower()
        if not self._is_common[word] or lower in self._given_names:
            return True
        if before:
            return self._is_kind_word(lower) or before[-1].lower() in self._given_names
        return False

    def _classify(self, words: list[str], after_role: bool) -> Iterator[Name]:
        if not words:
            return
        lower = [word.lower() for word in words]
        if lower[-1:] == ["of"]:
            words, lower = words[:-1], lower[:-1]
        name = " ".join(words)
        if len(name) < 2 or len(words) > _LONGEST_NAME + 1 or self._is_kind_word(name.lower()):
            return
        if not self._organisation_words.isdisjoint(lower):
            yield name, "organisation"
        elif lower[0] in self._given_names or after_role:
            yield name, "person"
        elif lower[0] in self._place_words or lower[-1] in self._place_words:
            yield name, "place"
        else:
            yield name, "organisation" if name.isupper() and len(name) <= 5 else "other"


def _join_surnames(names: Counter[Name]) -> Counter[Name]:
    """Count "Merkel" as "Angela Merkel" in a page that has both."""
    people = {
        name.rpartition(" ")[2]: name for name, kind in names if kind == "person" and " " in name
    }
    joined: Counter[Name] = Counter()
    for (name, kind), count in names.items():
        joined[(people[name], "person") if name in people else (name, kind)] += count
    return joined
