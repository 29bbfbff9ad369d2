"""Which of a record's names stands for which field of a page."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from storyloom.errors import InputError
from storyloom.indexer.records import PAGE_FIELDS, Record
from storyloom.text.scripts import simplify

# Best first, as `name_key` writes them.
_USUAL_NAMES = {
    "id": "id",
    "url": """url link articleurl weburl pageurl newsurl permalink canonicalurl sourceurl href
        链接 网址 原文链接 文章链接 新闻链接 链接地址 连结 网页链接 原文地址""",
    "site": """site sitename website publisher publication outlet sourcename sourcedomain
        网站 站点 媒体 网站名称 媒体名称 站点名称 来源网站""",
    "title": """title headline articletitle newstitle webtitle headlinetext heading
        标题 新闻标题 文章标题 题目""",
    "text": """text content body fulltext maintext articletext articlebody articlecontent bodytext
        contenttext contenthtml article 正文 内容 内文 全文 新闻内容 文章内容 新闻正文 正文内容
        description summary abstract shortdescription snippet 摘要 简介""",
    "published": """published publishedat publisheddate publishedtime publishedon publishdate
        publishtime publicationdate datepublished datepublish pubdate pubtime datetime date
        timestamp time 发布时间 发布日期 发表时间 发表日期 发稿时间 刊登日期 日期 时间""",
    "lang": "lang language 语言 语种",
}
_CREDITS = ("source", "来源", "新闻来源", "文章来源")
_LONGEST_CREDIT = 100
# A record with all of these is our own export. In any other they are ordinary extra fields.
_EXPORT_MARKS = {"story", "topic", "source", "meta"}
_EXPORT_FIELDS = {*_EXPORT_MARKS, "reprint_of", "story_label", "topic_label", "story_size"}
_LONGEST_NAME = 100
_NOT_A_LETTER = re.compile(r"[\W_]+")
_REMARK = re.compile(r"(?<=.)\(.*\)")


class Fields(NamedTuple):
    known: dict[str, Any]
    meta: dict[str, Any]
    plain: bool  # whether what looks like HTML in the title or text is meant as it stands
    credit: str = ""  # a `source`, which names the site if nothing else does


def name_key(name: object) -> str:
    """`Published At`, `publishedAt` and `published_at (UTC)` are one name."""
    plain = unicodedata.normalize("NFKC", str(name)[:_LONGEST_NAME]).encode(errors="ignore")
    return _NOT_A_LETTER.sub("", _REMARK.sub("", simplify(plain.decode()))).lower()


class Columns:
    """`mapped` is the user's own choice of a column for some fields."""

    def __init__(self, mapped: Mapping[str, str]) -> None:
        self._mapped = mapped
        self._layout = lru_cache(1000)(self._find_layout)

    def match(self, names: Sequence[str], is_table: bool) -> dict[str, str]:
        """For each field that has one, its name among `names`."""
        by_key = {name_key(name): name for name in reversed(names)}
        found = {}
        for field, wanted in self._mapped.items():
            name = wanted if wanted in names else by_key.get(name_key(wanted) or "none given")
            if wanted and name is not None:
                found[field] = name
        taken = set(found.values())
        for field, usual in _USUAL_NAMES.items():
            if field not in self._mapped and not (is_table and field == "id"):
                offered = [field] * (field in names)
                offered += [by_key[key] for key in usual.split() if key in by_key]
                if free := [name for name in offered if name not in taken]:
                    found[field] = free[0]
        return found

    def check_mapped(self, names: Sequence[str]) -> None:
        found = self.match(names, is_table=True)
        for field, wanted in self._mapped.items():
            if wanted and field not in found:
                raise InputError(f"no column is named {wanted!r}; there are: {listed(names)}")

    def sort(self, record: Record) -> Fields:
        """Split a record into a page's own fields and the rest."""
        fields = record.fields
        if record.kind == "page":
            meta = dict(fields)
            known = {field: meta.pop(field) for field in PAGE_FIELDS if field in meta}
            return Fields(known, meta, plain=True)
        own, others, credit_name = self._layout(tuple(fields), record.kind == "row")
        known = {field: fields[name] for field, name in own}
        meta = {name: fields[name] for name in others}
        if record.kind == "row":
            cells = ((name, _trimmed(value)) for name, value in meta.items())
            meta = {name: value for name, value in cells if value != ""}
        else:
            for field, name in own:  # a guessed name that holds an object is an extra field
                if str(name).strip().lower() != field and _is_structure(known[field]):
                    meta[name] = known.pop(field)
        credit = fields[credit_name] if credit_name else ""
        credit = credit if isinstance(credit, str) and len(credit) < _LONGEST_CREDIT else ""
        nested = meta.get("meta")
        if not isinstance(nested, dict):
            return Fields(known, meta, False, credit)
        exported = meta.keys() >= _EXPORT_MARKS
        dropped = _EXPORT_FIELDS if exported else {"meta"}
        rest = {name: value for name, value in meta.items() if name not in dropped}
        meta = nested | rest if rest.keys().isdisjoint(nested) else meta
        return Fields(known, meta, exported, "" if exported else credit)

    def _find_layout(
        self, names: tuple[str, ...], is_table: bool
    ) -> tuple[list[tuple[str, str]], list[str], str | None]:
        own = self.match(names, is_table)
        others = [name for name in names if name not in own.values()]
        credits = [name for name in others if name_key(name) in _CREDITS]
        if "story_label" in names:  # our own export, whose `source` is a file
            credits = []
        return list(own.items()), others, credits[0] if credits else None


def _is_structure(value: object) -> bool:
    if isinstance(value, list):
        return not all(isinstance(item, str) for item in value)
    return isinstance(value, dict | bool)


def _trimmed(cell: Any) -> Any:
    return cell.strip() if isinstance(cell, str) else cell


def listed(names: Sequence[str]) -> str:
    return ", ".join([repr(name[:30]) for name in names if name][:12]) or "none"
