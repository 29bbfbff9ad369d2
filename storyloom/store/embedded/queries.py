"""Conditions as Tantivy query objects. No user text passes through Tantivy's query parser."""

from collections.abc import Sequence

from tantivy import FieldType, Occur, Query

from storyloom.store.embedded.index import SCHEMA
from storyloom.store.fields import group_key, marks_field, newest_range, phrase_field, tag_token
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


def matching(condition: Condition) -> Query:
    match condition:
        case Phrase():
            return _phrase(condition)
        case AnyToken(tokens, 0):
            return Query.term_set_query(SCHEMA, "words", tokens)
        case AnyToken(tokens, edits):
            near = [Query.fuzzy_term_query(SCHEMA, "words", token, edits) for token in tokens]
            return Query.disjunction_max_query(near)
        case InStories(keys):
            return _unscored(Query.term_set_query(SCHEMA, "story_key", keys))
        case Tag():
            return _unscored(Query.term_query(SCHEMA, "tags", tag_token(condition), "basic"))
        case InGroup(kind, group):
            return with_keys(f"{kind}_key", [group_key(group)])
        case Days(first, last):
            days = first.toordinal(), last.toordinal()
            return _unscored(Query.range_query(SCHEMA, "day", FieldType.Integer, *days))
        case Times():
            values = newest_range(condition)
            return _unscored(Query.range_query(SCHEMA, "newest", FieldType.Integer, *values))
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
    bonuses = [
        Query.boost_query(matching(in_headline(part)), title_boost) for part in lookup.in_title
    ]
    bonuses += map(matching, lookup.preferred)
    if lookup.weighs_groups:
        headlines = matching(in_headline(lookup.condition))
        bonuses.append(Query.const_score_query(headlines, HEADLINE_BONUS))
    return Query.boolean_query([(Occur.Must, matches), *((Occur.Should, q) for q in bonuses)])


def summed(phrases: Sequence[Phrase]) -> Query:
    return Query.boolean_query([(Occur.Should, matching(phrase)) for phrase in phrases])


def with_keys(field: str, keys: list[int]) -> Query:
    terms = [Query.term_query(SCHEMA, field, key, "basic") for key in keys]
    return _unscored(Query.boolean_query([(Occur.Should, term) for term in terms]))


def both(first: Query, second: Query) -> Query:
    return Query.boolean_query([(Occur.Must, first), (Occur.Must, second)])


def without_keys(query: Query, field: str, keys: list[int]) -> Query:
    if not keys:
        return query
    unwanted = Query.term_set_query(SCHEMA, field, keys)
    return Query.boolean_query([(Occur.Must, query), (Occur.MustNot, unwanted)])


def _phrase(phrase: Phrase) -> Query:
    field = phrase_field(phrase)
    if len(phrase.tokens) == 1:
        query = Query.term_query(SCHEMA, field, phrase.tokens[0], "freq")
    else:
        query = Query.phrase_query(SCHEMA, field, list(phrase.tokens))
    for mark in phrase.marks:
        query = both(query, _unscored(Query.term_query(SCHEMA, marks_field(phrase), mark, "basic")))
    return query


def _unscored(query: Query) -> Query:
    return Query.const_score_query(query, 0.0)
