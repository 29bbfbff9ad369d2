"""What other programs call a page's fields."""

import re
import unicodedata
from functools import lru_cache

from storyloom.text.scripts import simplify

# Best first, as `name_key` writes them. Such a name is believed whatever its values look like.
USUAL_NAMES = {
    field: names.split()
    for field, names in {
        "id": "id",
        "url": """url link articleurl weburl pageurl newsurl permalink canonicalurl sourceurl href
            链接 网址 原文链接 文章链接 新闻链接 链接地址 连结 网页链接 原文地址""",
        "site": """site sitename website publisher publication outlet sourcename sourcedomain
            网站 站点 媒体 网站名称 媒体名称 站点名称 来源网站""",
        "title": """title headline articletitle newstitle webtitle headlinetext heading
            标题 新闻标题 文章标题 题目""",
        "text": """text content body fulltext maintext articletext articlebody articlecontent
            bodytext contenttext contenthtml article 正文 内容 内文 全文 新闻内容 文章内容 新闻正文
            正文内容 description summary abstract shortdescription snippet 摘要 简介""",
        "published": """published publishedat publisheddate publishedtime publishedon publishdate
            publishtime publicationdate datepublished datepublish pubdate pubtime datetimepub
            datetime date timestamp time 发布时间 发布日期 发表时间 发表日期 发稿时间 刊登日期 日期
            时间""",
        "lang": "lang language 语言 语种",
    }.items()
}
CREDITS = ("source", "来源", "新闻来源", "文章来源")
# Patterns for other names, best first. Such a name counts only with a value of the right kind.
_HINTS = {
    "url": (
        "^(?:doc|story|post|item|orig(?:inal)?|content|detail|full|canonical|resolved)(?:url|link)$"
        "|^(?:uri|loc|urlcanonical|documentidentifier)$",
        "ur[li]|link|href|链接|网址|连结",
        "",
    ),
    "title": (
        "(?:title|headline|标题|titel|titre|titulo|título)(?:text|en|zh|cn)?$",
        "^(?:hed|subject)$",
    ),
    "text": (
        "body|content|fulltext|正文|内容|^(?:story|txt|plaintext)$",
        "(?<!con)text$|^texte$|^texto$",
        "summary|excerpt|lead(?!er)|teaser|desc|abstract|digest|intro|snippet|sentence|摘要|导语",
        "",
    ),
    "published": (
        "pub|posted|post(?:date|time)|issued|release|发布|发表|发稿|刊登",
        "creat|^[cp]time$|display|seen|创建",
        "^(?!.*(?:updat|modif|更新|修改)).*(?:date|time|^day$|^ts$|^dt$|datum|fecha|日期|时间)",
        "updat|modif|lastmod|更新|修改",
        "",
    ),
    "lang": ("lang(?:uage)?(?:code|id|iso|name)?$|^locale$",),
    "site": (
        "^(?:source|publisher|publication|outlet|site|media)(?:title|uri|domain|name)$|^domain$",
    ),
}
_PATTERNS = {field: [re.compile(hint) for hint in hints] for field, hints in _HINTS.items()}
# Names of things that a page has or mentions. Their titles, links and dates are not the page's.
OTHER_THING = re.compile(
    "author|byline|creator|user|owner|person|people|image|img|photo|picture|^pic|thumb|logo|icon"
    "|avatar|video|audio|media|enclosure|attach|caption|related|similar|comment|repl(?:y|ies)|tags?$"
    "|categor|section|topic|keyword|entit|concept|location|geo|event|source(?<!resource)|publisher"
    "|^publication$|^site|feed|channel|outlet|provider|licen[cs]e|copyright|parent|next|prev|quer|search"
    "|facet|aggregations|highlight|error|^api|sub(?:title|head)|refer|external"
    "|作者|图片|评论|来源|栏目|副标题"
)
_OTHER_TIME = re.compile(
    "crawl|scrap|fetch|download|^load|index|insert|import|ingest|retriev|collect|access|process"
    "|export|expir|birth|deadline|embargo|^start|^end|^due|id$|count$|number$|抓取|采集|爬取|入库"
)
# Keys under which a value is wrapped: `title.rendered`, `headline.main`, `date.$date`.
_WRAPPING = """main basic default rendered value text plain raw full body content html cdata t s n
    date datetime iso utc numberlong seconds href canonical code en zh""".split()  # noqa: SIM905
_LONGEST_NAME = 100
_NOT_A_LETTER = re.compile(r"[\W_]+")
_REMARK = re.compile(r"(?<=.)\(.*\)")
Path = tuple[str, ...]
# A rank's first number: a usual name, the best hint, ..., and no hint at all.
USUAL, BEST_HINT, NO_HINT = 0, 1, 9


@lru_cache(10_000)
def name_key(name: object) -> str:
    """`Published At`, `publishedAt` and `published_at (UTC)` are one name."""
    plain = unicodedata.normalize("NFKC", str(name)[:_LONGEST_NAME]).encode(errors="ignore")
    return _NOT_A_LETTER.sub("", _REMARK.sub("", simplify(plain.decode()))).lower()


@lru_cache(20_000)
def rank(field: str, path: Path) -> tuple[int, int, int] | None:
    """How well the keys that lead to a value suit a field; less is better. None if not at all."""
    keys = [name_key(key) for part in path for key in part.split(".") if key != "_source"] or [""]
    if field == "site":
        keys = ["".join(keys[-2:])]
    ranks = []
    while keys:
        *parents, name = keys
        if not any(map(OTHER_THING.search, parents)) and (found := _name_rank(field, name)):
            ranks.append((*found, len(parents)))
        keys = parents if name in _WRAPPING else []
    return min(ranks, default=None)


def _name_rank(field: str, name: str) -> tuple[int, int] | None:
    if name in USUAL_NAMES[field]:
        return USUAL, USUAL_NAMES[field].index(name)
    if field != "site" and OTHER_THING.search(name.removesuffix("sourceurl")):
        return None
    if field == "published" and _OTHER_TIME.search(name):
        return None
    for number, hint in enumerate(_PATTERNS[field], BEST_HINT):
        if hint.search(name):
            return number if hint.pattern else NO_HINT, 0
    return None
