"""Sort the lines of a page's text into news, asides and wrapping."""

import re
from collections.abc import Container, Iterator

from storyloom.model import Page, Span
from storyloom.text.wrapping.forms import AGENCIES, AGENCY, CHINESE, ENGLISH
from storyloom.text.wrapping.repeats import EDGE_LINES, fingerprint

_LINE = re.compile(r"\S(?:.*\S)?")
_FULL_STOPS = frozenset('.。”"」')
_SENTENCE_END = re.compile(r"[.!?。…][\"'”’」』)\s]*$|。")
# Above the news, a page has at most this many lines of captions, headings and bylines.
_HEAD_LINES = 6
# A credit or sign-off is sought in this many characters at the end of a line.
_LINE_END = 100
_LONGEST_NOTICE, _MOST_DATELINES = 400, 4


def _agency(text: str) -> str | None:
    agency = AGENCY.search(text)
    return AGENCIES[agency[0]] if agency else None


class Body:
    """`news` and `asides` are spans of the text, in order. All else is wrapping."""

    def __init__(self, page: Page, headline: str, repeated: Container[int]) -> None:
        self._forms = CHINESE if page.lang == "zh" else ENGLISH
        self._written, self._text = page.text, self._forms.prepare(page.text)
        self._titles = {
            self._forms.prepare(title).replace(" ", "") for title in {page.title, headline} if title
        }
        self._datelines: dict[Span, re.Match[str] | None] = {}
        self.credit: str | None = None
        self.asides: list[Span] = []
        lines = [line.span() for line in _LINE.finditer(self._text)]
        kept = list(self._without_notices(lines, repeated))
        news = self._from_the_opening(kept) if kept else []
        # A page that seems to hold no news was misread, or its captions are all there is.
        self.news = self._joined(news or sorted(self.asides) or lines)
        self.asides = self._joined(sorted(self.asides)) if news else []

    def _without_notices(self, lines: list[Span], repeated: Container[int]) -> Iterator[Span]:
        forms, last = self._forms, len(lines) - 1
        for number, (start, end) in enumerate(lines):
            near_end = last - number < EDGE_LINES
            at_edge = near_end or number < _HEAD_LINES
            ends_sentence = self._text[end - 1] in _FULL_STOPS
            if ends_sentence and not at_edge:  # most lines, so this sets the speed
                yield start, end
                continue
            line = self._text[start:end]
            if number < _HEAD_LINES and line.replace(" ", "") in self._titles:
                continue
            if len(line) <= _LONGEST_NOTICE and (notice := forms.furniture.match(line)):
                if "contribut" not in line.lower():  # which is less than having written it
                    self.credit = self.credit or self._credit(notice, start)
                continue
            ending = max(0, len(line) - _LINE_END)
            photo = None if ends_sentence else forms.photo_credit.search(line, ending)
            if (
                len(line) <= forms.longest_caption
                and ((photo and number < last) or forms.aside_start.match(line))
                and not self._dateline(start, end)
            ):
                self.asides.append((start, start + photo.start() if photo else end))
            elif repeated and at_edge and fingerprint(self._written[start:end]) in repeated:
                self.asides.append((start, end))
            elif photo and not forms.sign_off.search(line, ending):
                if kept := line[: photo.start()].rstrip():
                    yield start, start + len(kept)
            elif (
                near_end and line[-1] != "。" and (sign_off := forms.sign_off.search(line, ending))
            ):
                self.credit = self.credit or self._credit(sign_off, start)
                if kept := line[: sign_off.start()].rstrip():
                    yield start, start + len(kept)
            else:
                yield start, end

    def _from_the_opening(self, lines: list[Span]) -> list[Span]:
        """The lines from where the news begins, less the dateline. What is above is an aside."""
        first = self._opening_line(lines[:_HEAD_LINES])
        self.asides += lines[:first]
        start, end = lines[first]
        caption = self._forms.run_in_caption.match(self._text, start, end)
        if caption and not self._dateline(start, end):
            self.asides.append(caption.span(1))
            start = caption.end()
        for _ in range(_MOST_DATELINES):
            if not (dateline := self._dateline(start, end)):
                break
            if agency := _agency(dateline[0]):
                self.credit = agency
            elif dateline.lastgroup:
                self.asides.append(dateline.span(dateline.lastgroup))
            start = end - len(self._text[dateline.end() : end].lstrip())
        return [(start, end)] * (start < end) + lines[first + 1 :]

    def _opening_line(self, lines: list[Span]) -> int:
        forms, texts = self._forms, [self._text[start:end] for start, end in lines]
        for number, line in enumerate(texts):
            if self._dateline(*lines[number]):
                return number
            if len(line) > forms.longest_caption or number >= _HEAD_LINES // 2:
                break
        # An untitled page may open with its headline, and text may be wrapped at a margin.
        if not self._titles or any(line[0].islower() and line.isascii() for line in texts[1:3]):
            return 0
        for number, line in enumerate(texts):
            if len(line) > forms.longest_heading or _SENTENCE_END.search(line):
                return number
        return 0

    def _dateline(self, start: int, end: int) -> re.Match[str] | None:
        if (start, end) not in self._datelines:
            self._datelines[start, end] = self._forms.dateline.match(self._text, start, end)
        return self._datelines[start, end]

    def _credit(self, match: re.Match[str], offset: int) -> str | None:
        if match.lastgroup is None:
            return _agency(match[0])
        start, end = match.span(match.lastgroup)
        return AGENCIES.get(match[match.lastgroup], self._written[offset + start : offset + end])

    def _joined(self, spans: list[Span]) -> list[Span]:
        joined: list[Span] = []
        for start, end in spans:
            if joined and not self._text[joined[-1][1] : start].strip():
                joined[-1] = joined[-1][0], end
            elif start < end:
                joined.append((start, end))
        return joined
