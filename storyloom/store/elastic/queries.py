"""Conditions as query DSL. No user text passes through the engine's query parser."""

from storyloom.store.elastic.connection import Json
from storyloom.store.fields import (
    HAS_MARKS,
    group_key,
    marks_field,
    newest_range,
    phrase_field,
    tag_token,
)
from storyloom.store.matching import (
    AllOf,
    AnyOf,
    AnyToken,
    Condition,
    Days,
    InGroup,
    InStories,
    Lookup,
    Not,
    Phrase,
    Tag,
    Times,
    in_headline,
)
from storyloom.store.ranking import HEADLINE_BONUS

LIVE: Json = {"term": {"live": True}}
_MOST_TERMS = 60_000  # in one `terms` query


def matching(condition: Condition) -> Json:
    return {"bool": {"must": _clause(condition), "filter": LIVE}}


def scoring(lookup: Lookup, title_boost: float) -> Json:
    bonuses = [
        {"bool": {"must": _clause(in_headline(part)), "boost": title_boost}}
        for part in lookup.in_title
    ]
    bonuses += map(_clause, lookup.preferred)
    if lookup.weighs_groups:
        headlines = _clause(in_headline(lookup.condition))
        bonuses.append({"constant_score": {"filter": headlines, "boost": HEADLINE_BONUS}})
    return {"bool": matching(lookup.condition)["bool"] | {"should": bonuses}}


def handled_by(job: str) -> Json:
    return {"term": {"handled": job}}


def _clause(condition: Condition) -> Json:
    match condition:
        case Phrase():
            return _phrase(condition)
        case AnyToken(tokens, 0):
            return {"terms": {"words": tokens}}
        case AnyToken(tokens, edits):
            near = [{"fuzzy": {"words": {"value": token, "fuzziness": edits}}} for token in tokens]
            return {"dis_max": {"queries": near}}
        case InStories(keys):
            starts = range(0, len(keys) or 1, _MOST_TERMS)
            lists = [{"terms": {"story_key": keys[at : at + _MOST_TERMS]}} for at in starts]
            return _unscored({"bool": {"should": lists}})
        case Tag():
            return _unscored({"term": {"tags": tag_token(condition)}})
        case InGroup(kind, group):
            return _unscored({"term": {f"{kind}_key": group_key(group)}})
        case Days(first, last):
            days = {"gte": first.toordinal(), "lte": last.toordinal()}
            return _unscored({"range": {"day": days}})
        case Times():
            low, high = newest_range(condition)
            return _unscored({"range": {"newest": {"gte": low, "lte": high}}})
        case AnyOf(parts):
            clauses = list(map(_clause, parts))
            return {"dis_max": {"queries": clauses}} if clauses else {"match_none": {}}
        case Not(part):
            return {"bool": {"must_not": _clause(part)}}
        case AllOf(parts):
            return {"bool": {"must": list(map(_clause, parts))}}


def _unscored(clause: Json) -> Json:
    return {"bool": {"filter": clause}}


def _phrase(phrase: Phrase) -> Json:
    words = {"match_phrase": {phrase_field(phrase): " ".join(phrase.tokens)}}
    if not phrase.marks:
        return words
    marked = {"bool": {"filter": [{"term": {marks_field(phrase): mark}} for mark in phrase.marks]}}
    indexed_without = {"bool": {"must_not": {"term": {"characters": HAS_MARKS}}}}
    return {"bool": {"must": words, "filter": {"bool": {"should": [marked, indexed_without]}}}}
