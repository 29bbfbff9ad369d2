from datetime import UTC, date, datetime

import narwhals as nw
import pytest

from storyloom import InputError, to_frame

PAGES = [
    {"id": "a", "title": "Ship blocks canal", "site": "a.example", "published": "2021-03-24"}
    | {"n": 1, "mixed": "x"},
    {"id": "b", "title": "Canal reopens", "n": 2.5, "mixed": {"k": 1}},
]


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_stories_and_hits(loom, library):
    def frame(result, **options):
        made = to_frame(result, library=library, **options)
        assert type(made).__module__.startswith(library)
        return nw.from_native(made)

    loom.add(PAGES)
    result = loom.search("canal")
    story = frame(result).sort("id").rows(named=True)[0]
    assert (story["first"], list(story["sites"])) == (date(2021, 3, 24), ["a.example"])
    hits = frame(result, hits=True).sort("id")
    assert hits.rows(named=True)[0]["published"] == datetime(2021, 3, 24, 12, tzinfo=UTC)
    assert hits["story_label"].to_list() == ["Ship blocks canal", "Canal reopens"]
    assert hits["meta.n"].to_list() == [1, 2.5]
    assert hits["meta.mixed"].to_list() == ["x", '{"k":1}']
    nothing = frame(loom.search("typhoon"))
    assert len(nothing) == 0 and nothing.columns == frame(result).columns


def test_other_results(sample):
    group = sample.search("", sort="size").groups[0]
    story, topic = sample.story(group.id), sample.topic(group.topic)
    trending, timeline = sample.trending(), sample.timeline("ship")
    for result, items in [
        (story, story.pages),
        (topic, topic.stories),
        (trending, trending.stories),
        (timeline, timeline.milestones),
        (group.hits, group.hits),
    ]:
        assert len(to_frame(result, library="polars")) == len(items) > 0
    with pytest.raises(InputError, match="lists stories"):
        to_frame(story, hits=True)
    with pytest.raises(InputError, match="one of pandas"):
        to_frame(story, library="excel")
