"""Put a query into the other language, in words that the stored pages use."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from storyloom.plugins import Core, Filters, Rendering
from storyloom.plugins.bilingual.dictionary import load_dictionary
from storyloom.search.query import is_stop_word, is_text
from storyloom.search.syntax import Bracket, Term
from storyloom.store.matching import AllOf, AnyOf, Condition, Phrase, Tag
from storyloom.text.lexicon import load_lexicon
from storyloom.text.scripts import UNSPACED_RUN, simplify
from storyloom.text.tokens import phrase_tokens
from storyloom.text.words import is_common_word, stop_words

_MOST_WORDS, _LONGEST_PHRASE, _MOST_CANDIDATES = 24, 6, 16
# A word is given in up to so many ways, each with this share of the best one's pages.
_MOST_FORMS, _SHARE_OF_BEST = 3, 0.25
_DOUBTFUL_WEIGHT, _MOST_NAMESAKES = 0.5, 500
_AROUND_A_WORD = re.compile(r"['’]s$|^\W+|[,:;!?'’]+$")


class _Part(NamedTuple):
    typed: str
    forms: dict[str, float]  # with their weights; none for a word that stays as it is


def translate_query(loom: Core, q: str, lang: str) -> tuple[str, list[Rendering]]:
    """The query with its words in `lang`, and what became of each. Operators and filters stay."""
    if len(loom.searcher.parser.text_terms(q)) > _MOST_WORDS:
        return q, []
    translator = _Translator(loom, lang)
    q = q.encode(errors="replace").decode()  # a lone surrogate would crash the script converter
    return " ".join(translator.clauses(loom.searcher.parser.read(q))), translator.renderings


class _Translator:
    def __init__(self, loom: Core, lang: str) -> None:
        self._loom, self._parser, self._lang = loom, loom.searcher.parser, lang
        self._joiner = " " if lang == "zh" else ""
        self._words_left = _MOST_WORDS
        self.renderings: list[Rendering] = []

    def clauses(self, bracket: Bracket) -> Iterator[str]:
        for is_plain, clauses in groupby(bracket.clauses, _is_plain_word):
            if is_plain:  # words in a row may be one phrase
                yield from self._text([node.text for (node,) in clauses if isinstance(node, Term)])
            else:
                yield from (" OR ".join(filter(None, map(self._node, each))) for each in clauses)

    def _node(self, node: Term | Bracket) -> str:
        sign = "-" if node.negated else ""
        if isinstance(node, Bracket):
            return f"{sign}({' '.join(self.clauses(node))})"
        field = f"{node.field}:" if node.field else ""
        parts = self._text(node.text.split()) if is_text(node) else [_quoted(node.text)]
        return sign + field + _bracketed(parts, " ") if parts else ""

    def _text(self, typed: Sequence[str]) -> list[str]:
        words = [word for each in typed for word in self._words(_AROUND_A_WORD.sub("", each))]
        self._words_left -= len(words)
        if self._words_left < 0:
            return list(map(_quoted, typed))
        parts = list(self._longest_first(words))
        written = []
        for part in parts:
            if forms := self._best_forms(part, [each for each in parts if each is not part]):
                self.renderings.append(Rendering(part.typed, forms))
            written.append(_bracketed(list(map(_quoted, forms or [part.typed])), " OR "))
        return written

    def _words(self, text: str) -> Iterator[str]:
        for word in filter(phrase_tokens, self._parser.split(text)):
            if self._lang == "zh" or not UNSPACED_RUN.fullmatch(word) or self._candidates(word):
                yield word
            else:  # its single characters would mean something else
                parts = list(load_dictionary().known_words(simplify(word)))
                yield from parts if min(map(len, parts)) > 1 else [word]

    def _longest_first(self, words: list[str]) -> Iterator[_Part]:
        while words:
            for length in range(min(len(words), _LONGEST_PHRASE), 0, -1):
                typed = self._joiner.join(words[:length])
                says_nothing = is_stop_word(typed) or (len(typed) == 1 and typed in stop_words())
                if forms := {} if says_nothing else self._forms_in_use(typed):
                    break
            if not says_nothing:
                yield _Part(typed, forms)
            words = words[length:]

    def _forms_in_use(self, phrase: str) -> dict[str, float]:
        if bool(UNSPACED_RUN.search(phrase)) == (self._lang == "zh"):
            return {}
        weights = self._candidates(phrase)
        forms = sorted(weights, key=lambda form: -weights[form])[:_MOST_CANDIDATES]
        counts = self._counts(forms, [])
        return {form: weights[form] for form in forms if counts[form]}

    def _candidates(self, phrase: str) -> dict[str, float]:
        """The user's synonyms, if any; else the dictionary's words and the pages' names."""
        synonyms = load_lexicon(self._loom.config.text).synonyms(phrase_tokens(phrase))
        if given := list(filter(self._is_wanted, synonyms)):
            return dict.fromkeys(given, 1)
        weights: dict[str, float] = {}
        if self._lang == "zh":
            senses = list(load_dictionary().chinese(phrase).items())
        else:
            names = synonyms or [simplify(phrase)]
            senses = [
                (each.english, each) for one in names for each in load_dictionary().senses(one)
            ]
        for form, sense in senses:
            # One Chinese character is in too many other words, and "Gates" finds "gate".
            if len(form) > 1 and not (sense.is_surname and self._is_everyday(form)):
                # With a capital, "Turkey" is likelier the country than the bird.
                is_doubtful = sense.is_surname or (phrase[0].isupper() and not sense.is_name)
                weight = sense.weight * (_DOUBTFUL_WEIGHT if is_doubtful else 1)
                weights[form] = max(weight, weights.get(form, 0))
        record = self._loom.searcher.entities.records([phrase]).get(phrase)
        joined = filter(self._is_wanted, record.names if record else ())
        weights |= {name: 1 for name in joined if not self._is_everyday(name)}
        return weights or dict.fromkeys(self._by_sound(phrase), 1)

    def _by_sound(self, phrase: str) -> list[str]:
        """A Chinese person's name to or from pinyin, as 孟晚舟 and Meng Wanzhou."""
        dictionary, words = load_dictionary(), phrase.lower().replace("-", "").split()
        if self._lang == "en":
            sounds = dictionary.pinyin(simplify(phrase)) if len(phrase) == 3 else []
            return [" ".join(sounds).title()] if sounds else []
        if len(words) != 2 or all(map(is_common_word, words)):
            return []
        if not (surnames := "|".join(sorted(dictionary.characters_read(words[0])))):
            return []
        names = self._loom.store.names(f"({surnames})..?", _MOST_NAMESAKES)
        return [name for name in names if dictionary.pinyin(name) == words]

    def _is_wanted(self, name: str) -> bool:
        return bool(UNSPACED_RUN.search(name)) == (self._lang == "zh")

    def _is_everyday(self, word: str) -> bool:
        return self._lang == "en" and is_common_word(word.lower())

    def _best_forms(self, part: _Part, others: Sequence[_Part]) -> list[str]:
        """Those that most pages use beside the query's other words, which tells meanings apart."""
        forms = list(part.forms)
        beside = [AnyOf(tuple(map(self._finds, each.forms))) for each in others if each.forms]
        counts = self._counts(forms, beside)
        if beside and not any(counts.values()):
            counts = self._counts(forms, [])
        merits = {form: counts[form] * part.forms[form] ** 2 for form in forms}
        chosen: list[str] = []
        for form in sorted(forms, key=lambda form: (-merits[form], len(form))):
            adds_pages = not any(self._covers(each, form) for each in chosen)
            if adds_pages and merits[form] >= _SHARE_OF_BEST * max(merits.values()):
                chosen = [*(each for each in chosen if not self._covers(form, each)), form]
        return chosen[:_MOST_FORMS]

    def _covers(self, form: str, other: str) -> bool:
        """Whether a search for `form` finds all the pages of `other`."""
        longer = f" {' '.join(phrase_tokens(other))} "
        return any(f" {' '.join(each.tokens)} " in longer for each in self._phrases(form))

    def _phrases(self, form: str) -> list[Phrase]:
        return self._parser.parse(Filters(q=_quoted(form))).wanted

    def _finds(self, form: str) -> Condition:
        return self._parser.parse(Filters(q=_quoted(form))).condition

    def _counts(self, forms: Sequence[str], beside: Sequence[Condition]) -> dict[str, int]:
        pages, parts = AllOf((Tag("lang", self._lang), *beside)), list(map(self._finds, forms))
        return dict(zip(forms, self._loom.store.counts(pages, parts) if parts else (), strict=True))


def _is_plain_word(clause: Sequence[Term | Bracket]) -> bool:
    node = clause[0]
    is_term = len(clause) == 1 and isinstance(node, Term) and not (node.field or node.quoted)
    return is_term and not node.negated


def _quoted(text: str) -> str:
    is_word = text.isalnum() and text not in ("AND", "OR", "NOT")
    return text if is_word else '"{}"'.format(text.replace('"', " "))


def _bracketed(parts: Sequence[str], joiner: str) -> str:
    return parts[0] if len(parts) == 1 else f"({joiner.join(parts)})"
