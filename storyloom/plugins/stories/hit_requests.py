"""What a caller may ask of clustering, and the shapes in which it may bring its hits."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from storyloom.indexer.columns import Columns
from storyloom.indexer.nesting import unwrapped
from storyloom.search.request import MAX_QUERY_LENGTH

MAX_HITS, MAX_BYTES = 2000, 10_000_000
_GivenHit = Annotated[
    dict[str, Any],
    Meta(
        description="A `title` or a `text` (or `snippet`), and any of `id`, `url`, `site`, "
        "`published` and `lang`. The id is by default the hit's place in the list, from 0. "
        "Other fields come back in `meta`. An Elasticsearch hit has all these in its `_source`.",
        examples=[{"title": "Ship blocks canal", "snippet": "…", "published": "2021-03-24"}],
    ),
]
_Hits = Annotated[list[_GivenHit], Meta(max_length=MAX_HITS)]
_Ignored = Annotated[Any, Meta(description="Part of an Elasticsearch reply. It is ignored.")]


class ClusterOptions(Struct, forbid_unknown_fields=True, kw_only=True):
    q: Annotated[
        str, Meta(max_length=MAX_QUERY_LENGTH, description="Words to mark. It filters nothing.")
    ] = ""
    sort: Annotated[
        Literal["relevance", "newest", "oldest", "size"],
        Meta(description="The order of groups and hits. `relevance` keeps the order given."),
    ] = "relevance"
    fold: Annotated[bool, Meta(description="Show one hit of each set of reprints.")] = False
    group: Annotated[
        Literal["story", "theme"],
        Meta(description="A group for each event, or up to 15 themes and the group `other`."),
    ] = "story"
    granularity: Annotated[
        Annotated[float, Meta(gt=0, lt=1)] | None,
        Meta(description="Between 0 and 1. A higher value gives more and smaller groups."),
    ] = None
    algorithm: Annotated[
        str | None, Meta(description="The story algorithm, if not the configured one.")
    ] = None


class EngineHits(Struct):
    """The `hits` object of an Elasticsearch or OpenSearch reply."""

    hits: Annotated[_Hits, Meta(description="The hits, best first.")]


class EngineReply(Struct):
    """An Elasticsearch or OpenSearch reply, or its `hits` object."""

    hits: Annotated[_Hits | EngineHits, Meta(description="The hits, or the object with them.")]


class ClusterRequest(ClusterOptions, kw_only=True):
    """Hits in the engine's order. An Elasticsearch or OpenSearch reply is such a request."""

    hits: Annotated[
        _Hits | EngineReply,
        Meta(description="The hits, best first, or an engine's reply or its `hits` object."),
    ]
    # Named one by one, so that a mistyped option is still an error.
    took: _Ignored = None
    timed_out: _Ignored = None
    terminated_early: _Ignored = None
    num_reduce_phases: _Ignored = None
    phase_took: _Ignored = None
    status: _Ignored = None
    pit_id: _Ignored = None
    aggregations: _Ignored = None
    suggest: _Ignored = None
    profile: _Ignored = None
    ext: _Ignored = None
    processor_results: _Ignored = None
    _shards: _Ignored = None
    _clusters: _Ignored = None
    _scroll_id: _Ignored = None

    def records(self) -> list[dict[str, Any]]:
        """Each hit's fields. One with a title or a text of its own is taken as it stands."""
        hits: list[dict[str, Any]] | EngineReply | EngineHits = self.hits
        while not isinstance(hits, list):
            hits = hits.hits
        match = Columns({}).match
        return [
            unwrapped(hit)
            if {"title", "text"}.isdisjoint(match(list(hit), is_table=False))
            else hit
            for hit in hits
        ]
