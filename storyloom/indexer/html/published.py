"""When a page was published, else updated."""

import re
from collections.abc import Callable, Iterable, Iterator

from storyloom.indexer.dates import find_date
from storyloom.indexer.html.metadata import Metadata
from storyloom.indexer.html.tree import Element, attribute, bare
from storyloom.indexer.records import DateOrder
from storyloom.model import BARE_DAY_LENGTH

_PUBLISHED_TAGS = """articlepublishedtime datepublished ogpublishedtime ogarticlepublishedtime
    pubdate publishdate publishtime ogreleasedate dctermsissued dcdateissued dcdate dctermsdate
    dctermscreated date sailthrudate ogtime datecreated"""
_PUBLISHED_TAG = re.compile(r"pub\w*(?:date|time)|published|(?:date|time)pub|creat\w*(?:at|date)")
_UPDATED_TAG = re.compile(r"modified|update")
_MARKED = "[itemprop=datePublished], time[pubdate], .published"
_LIKELY = "time, [class*=date i], [class*=time i], [id*=date i], [id*=time i]"
_IN_SCRIPT = re.compile(
    r"""(?:datePublished|pub(?:lish(?:ed)?)?_?(?:[Tt]ime|[Dd]ate|At))["']?\s*[:=]\s*["']([^"']{8,40})"""
)
_IN_URL = re.compile(r"(?<![\d])(20[0-3]\d)([-/_]?)([01]\d)[-/_]?([0-3]\d)(?:\D|$)")
_LABELLED = re.compile(
    r"(?:发布|發[布佈]|发表|發表|发稿|更新)(?:时间|時間|日期|于|於)|(?:时间|時間|日期)[:：]"
    r"|(?:published|posted|updated)\b",
    re.IGNORECASE,
)
_LINES_BELOW, _LINES_ABOVE = 12, 3
_LONGEST_DATE_LINE = 120
_FIRST_YEAR = "1990"  # anything earlier is a placeholder, or a date in the story


def find_published(
    document: Element,
    metadata: Metadata,
    lines: Callable[[], list[str]],
    headline: str,
    markup: str,
    url: str | None,
) -> str | None:
    """`lines` gives the whole page's text, at some cost; `markup` is its source."""
    order = _usual_order(document)

    def dates(texts: Iterable[str]) -> Iterator[str]:
        found = (find_date(text, order) for text in texts)
        return (date for date in found if date and date >= _FIRST_YEAR)

    def sources() -> Iterator[Iterable[str]]:
        yield metadata.linked("datePublished")
        yield metadata.tags(_PUBLISHED_TAGS) + metadata.tags_like(_PUBLISHED_TAG)
        yield _values(document, _MARKED)
        yield _near_headline(lines(), headline)
        yield (match[1] for match in _IN_SCRIPT.finditer(markup))
        yield metadata.linked("dateModified") + metadata.tags_like(_UPDATED_TAG)
        yield _values(document, "article time")
        yield (line for line in lines() if _is_date_line(line) and _LABELLED.search(line))
        yield (f"{year}-{month}-{day}" for year, _, month, day in _IN_URL.findall(url or ""))
        yield _values(document, _LIKELY)

    day = None
    for date in (date for texts in sources() for date in dates(texts)):
        day = day or date[:BARE_DAY_LENGTH]
        if len(date) > BARE_DAY_LENGTH and date.startswith(day):  # a later source may add the time
            return date
    return day


def _usual_order(document: Element) -> DateOrder | None:
    """Whether the day or the month comes first, judged by the page's country or language."""
    language = attribute(document, "lang").lower()
    # Templates leave en-US in place all over the world, so it proves nothing.
    return None if language in ("", "en") or language.startswith(("en-us", "zh")) else "dmy"


def _values(document: Element, selector: str) -> Iterator[str]:
    for element in document.css(selector)[:10]:
        text = (
            attribute(element, "datetime")
            or attribute(element, "content")
            or element.text().strip()
        )
        if len(text) < _LONGEST_DATE_LINE:
            yield text


def _near_headline(lines: list[str], headline: str) -> Iterator[str]:
    key = bare(headline)
    places = [
        number
        for number, line in enumerate(lines)
        if len(line) < len(headline) + _LONGEST_DATE_LINE and headline[:4] in line
        if key and key in bare(line)
    ]
    # The headline on a line of its own is the real one; others are breadcrumbs or links.
    places = sorted(places, key=lambda number: bare(lines[number]) != key)[:3]
    for number in places:
        yield lines[number].replace(headline, "", 1) if headline in lines[number] else ""
        yield from filter(_is_date_line, lines[number + 1 : number + 1 + _LINES_BELOW])
    for number in places:
        yield from filter(_is_date_line, reversed(lines[max(0, number - _LINES_ABOVE) : number]))


def _is_date_line(line: str) -> bool:
    return len(line) < _LONGEST_DATE_LINE and "。" not in line and not line.isdigit()
