"""Conditions as Tantivy query objects. No user text passes through Tantivy's query parser."""

from collections.abc import Sequence

from tantivy import FieldType, Occur, Query

from storyloom.store.embedded.index import SCHEMA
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


def matching(condition: Condition) -> Query:
    match condition:
        case Phrase():
            return _phrase(phrase_field(condition), condition)
        case Tag():
            return _unscored(Query.term_query(SCHEMA, "tags", tag_token(condition), "basic"))
        case InGroup(kind, group):
            return with_keys(f"{kind}_key", [group_key(group)])
        case Days(first, last):
            days = first.toordinal(), last.toordinal()
            return _unscored(Query.range_query(SCHEMA, "day", FieldType.Integer, *days))
        case AnyOf(parts):
            return Query.disjunction_max_query([matching(part) for part in parts])
        case Not():
            return matching(AllOf((condition,)))
        case AllOf(parts):
            wanted = [matching(part) for part in parts if not isinstance(part, Not)]
            unwanted = [matching(part.part) for part in parts if isinstance(part, Not)]
            return Query.boolean_query(
                [(Occur.Must, query) for query in wanted or [Query.all_query()]]
                + [(Occur.MustNot, query) for query in unwanted]
            )


def scoring(matches: Query, lookup: Lookup, title_boost: float) -> Query:
    bonuses = [Query.boost_query(_phrase("title", part), title_boost) for part in lookup.in_title]
    bonuses += map(matching, lookup.preferred)
    return Query.boolean_query([(Occur.Must, matches), *((Occur.Should, q) for q in bonuses)])


def summed(phrases: Sequence[Phrase]) -> Query:
    return Query.boolean_query([(Occur.Should, matching(phrase)) for phrase in phrases])


def with_keys(field: str, keys: list[int]) -> Query:
    terms = [Query.term_query(SCHEMA, field, key, "basic") for key in keys]
    return _unscored(Query.boolean_query([(Occur.Should, term) for term in terms]))


def both(first: Query, second: Query) -> Query:
    return Query.boolean_query([(Occur.Must, first), (Occur.Must, second)])


def without_keys(query: Query, field: str, keys: list[int]) -> Query:
    unwanted = Query.term_set_query(SCHEMA, field, keys)
    return Query.boolean_query([(Occur.Must, query), (Occur.MustNot, unwanted)])


def _phrase(field: str, phrase: Phrase) -> Query:
    if len(phrase.tokens) == 1:
        return Query.term_query(SCHEMA, field, phrase.tokens[0], "freq")
    return Query.phrase_query(SCHEMA, field, list(phrase.tokens))


def _unscored(query: Query) -> Query:
    return Query.const_score_query(query, 0.0)
