"""Conditions as query DSL. No user text passes through the engine's query parser."""

from storyloom.store.elastic.connection import Json
from storyloom.store.fields import group_key, phrase_field, tag_token
from storyloom.store.matching import (
    AllOf,
    AnyOf,
    Condition,
    Days,
    InGroup,
    Lookup,
    Not,
    Phrase,
    Tag,
)

LIVE: Json = {"term": {"live": True}}


def matching(condition: Condition) -> Json:
    return {"bool": {"must": _clause(condition), "filter": LIVE}}


def scoring(lookup: Lookup, title_boost: float) -> Json:
    bonuses = [_phrase("title", part, title_boost) for part in lookup.in_title]
    return {
        "bool": matching(lookup.condition)["bool"]
        | {"should": [*bonuses, *map(_clause, lookup.preferred)]}
    }


def handled_by(job: str) -> Json:
    return {"term": {"handled": job}}


def _clause(condition: Condition) -> Json:
    match condition:
        case Phrase():
            return _phrase(phrase_field(condition), condition)
        case Tag():
            return _unscored({"term": {"tags": tag_token(condition)}})
        case InGroup(kind, group):
            return _unscored({"term": {f"{kind}_key": group_key(group)}})
        case Days(first, last):
            days = {"gte": first.toordinal(), "lte": last.toordinal()}
            return _unscored({"range": {"day": days}})
        case AnyOf(parts):
            clauses = list(map(_clause, parts))
            return {"dis_max": {"queries": clauses}} if clauses else {"match_none": {}}
        case Not(part):
            return {"bool": {"must_not": _clause(part)}}
        case AllOf(parts):
            return {"bool": {"must": list(map(_clause, parts))}}


def _unscored(clause: Json) -> Json:
    return {"bool": {"filter": clause}}


def _phrase(field: str, phrase: Phrase, boost: float = 1) -> Json:
    return {"match_phrase": {field: {"query": " ".join(phrase.tokens), "boost": boost}}}
