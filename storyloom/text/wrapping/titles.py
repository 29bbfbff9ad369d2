"""Find the headline in a page's title, between its tags and the name of its site."""

import re
from collections.abc import Container

from storyloom.model import Page, Span
from storyloom.text.scripts import UNSPACED_RUN, fold
from storyloom.text.wrapping.forms import AGENCIES
from storyloom.text.wrapping.repeats import LONGEST_TITLE, SEPARATOR, fingerprint

# The patterns get the title folded: simplified, in lower case, with ASCII brackets and colons.
_SECTIONS = (
    "world|uk|us|china|chinese|asia|europe|science|sport|sports|business|politics|tech|technology"
    "|health|entertainment|news|国际|两岸|政治|财经|生活|社会|科技|体育|娱乐|文化|国内|要闻|新闻"
)
_MEDIA = (
    r"\+?videos?|watch|photos?|pictures|audio|updated?|\d(?:st|nd|rd|th) ld"
    "|影|图|组图|多图|视频|影片|影音|独家|更新版?|快讯"
)
_GENRES = (
    "opinion|analysis|editorial|commentary|column|op-ed|review|exclusive|breaking(?: news)?|watch"
    r"|video|listen|live|updated?(?: \d+)?|the latest|explainer|factbox|fact check|special report"
    "|焦点|综述|分析|独家|快讯|突发|专访|专栏|特写|特稿|组图|视频|图表新闻|简报|社论|社评|观点"
    "|[\u4e00-\u9fff]{0,2}评论|最新"
)
_SECTION_TAG = re.compile(rf"[\[【](?:{_SECTIONS}|{_MEDIA})[\]】]\s*")
_MEDIA_TAG = re.compile(rf"\s*[\[【(](?:{_MEDIA})[\]】)]$")
_KICKER = re.compile(
    rf"(?:[\[【][^\[\]【】]{{1,16}}[\]】]|《(?:{_GENRES})》|(?:{_GENRES}) ?[:!]|update \d+-"
    r"|(?:[^|丨 ]{2,10}|[a-z]+(?: [a-z]+){1,2}) ?[|丨])\s*"
)
_END_TAG = re.compile(r"\s*(?:[|丨] ?[^|丨 ]{2,7}|【[^【】]{1,10}】|[-–—] live(?: updates)?)$")

_CHINESE_OUTLET = re.compile(
    r"[\w ]{0,10}(?:电台|电视台|[日时晚早周邮快]报|[闻文华民球浪讯狐易凰]网"
    r"|新闻|通讯社|频道|之[音声])"
    r"|[a-z\d]{2,12} ?(?:news )?中文"
)
_OUTLET_WORD = re.compile(
    r"(?:News|Times|Post|Herald|Tribune|Journal|Gazette|Globe|Chronicle|Observer|Telegraph|Guardian"
    r"|Independent|Radio|TV|Magazine|Network|Agency|Daily|Online|Channel \d+)(?:$|,| \d)"
    r"|\w\.(?:com|org|net|co\.uk)\b"
)
_PROSE = re.compile(
    r"(?<![\w.])(?!of |and |for |the )[a-z]+\b(?!\d*\.)|[?!‘’“”]"
    r"|\b(?:And|But|Or|Not|Even|Is|Are|Says?|To|In|On|At|With|From|By|Including|Fake|Good|Bad)\b"
)
_LONGEST_OUTLET = 45


def title_spans(page: Page, repeated: Container[int]) -> tuple[Span, Span]:
    """The title less its site's name and section, and within that the headline less any kicker."""
    if len(page.title) > LONGEST_TITLE:
        return (0, len(page.title)), (0, len(page.title))
    end = _before_site_name(page, repeated)
    folded = fold(page.title)
    title = _trimmed(folded, 0, end, _SECTION_TAG, _MEDIA_TAG)
    return title, _trimmed(folded, *title, _KICKER, _END_TAG)


def _trimmed(
    title: str, start: int, end: int, opening: re.Pattern[str], ending: re.Pattern[str]
) -> Span:
    """A tag is shorter than what it tags."""
    while (tag := opening.match(title, start, end)) and len(tag[0]) < end - tag.end():
        start = tag.end()
    while (tag := ending.search(title, start, end)) and len(tag[0]) < tag.start() - start:
        end = tag.start()
    return start, end


def _before_site_name(page: Page, repeated: Container[int]) -> int:
    title = page.title
    separators = list(SEPARATOR.finditer(title))
    ends = [separator.start() for separator in separators[1:]] + [len(title)]
    for separator, end in zip(separators, ends, strict=False):
        head, part = title[: separator.start()], title[separator.end() : end]
        is_headline = len(head.split()) > 2 or len("".join(UNSPACED_RUN.findall(head))) > 4
        # In "Site - Section - Headline", the longest part is yet to come.
        rest = map(len, SEPARATOR.split(title[separator.end() :]))
        if (
            is_headline
            and max(rest) <= max(len(head), _LONGEST_OUTLET if title.isascii() else 14)
            and (fingerprint(title[separator.end() :]) in repeated or _is_outlet(part, page.site))
        ):
            return separator.start()
    return len(title)


def _is_outlet(part: str, site: str | None) -> bool:
    if part in AGENCIES:
        return True
    if UNSPACED_RUN.search(part):
        return _CHINESE_OUTLET.fullmatch(fold(part)) is not None
    words = re.findall(r"[^\W_]+", part)
    letters = "".join(words).lower().removeprefix("the")
    labels = [label.removeprefix("the") for label in (site or "").split(".")[:-1]]
    if letters in labels:
        return True
    # A broadcaster's call sign, as in "WSMV Channel 4" on wsmv.com.
    if words and words[0].isupper() and any(label.startswith(words[0].lower()) for label in labels):
        return len(words[0]) > 2
    return _OUTLET_WORD.search(part) is not None and not _PROSE.search(part)
