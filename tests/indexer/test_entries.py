"""A simulated feed with every mix of faults: no article is lost, and none is multiplied."""

from itertools import product

import pytest
from msgspec.structs import replace

from storyloom.indexer.entries import FeedEntry, identify
from storyloom.indexer.urls import url_id

WAYS = {
    "own": lambda article, poll: f"{article}",
    "shared": lambda article, poll: "same",
    "changing": lambda article, poll: f"{article}-{poll}",
    "absent": lambda article, poll: "",
    "by position": lambda article, poll: f"{article - poll}",
}


def entry(guid="", link="", title="Title", text="Text", published=None):
    return FeedEntry(guid, link and f"https://a.example/{link}", title, text, published, {})


def pages_by_poll(polls):
    known = []
    for entries in polls:
        traces = [found.trace for found in identify(entries, known)]
        pages = [trace.page for trace in traces]
        known = traces + [replace(old, recent=False) for old in known if old.page not in pages]
        yield pages


@pytest.mark.parametrize("guid", WAYS)
def test_each_article_keeps_one_page_of_its_own(guid):
    links = ("own", "shared", "changing", "absent")
    for link, text, dated in product(links, ("own", "shared", "changing"), ("own", "changing")):
        if text == dated == "changing" and "own" not in (guid, link) and link != "shared":
            continue  # nothing but the title is left to tell by
        polls = [
            [
                entry(
                    WAYS[guid](article, poll),
                    WAYS[link](article, poll),
                    f"Title {article}",
                    WAYS[text](article, poll),
                    WAYS[dated](article, poll),
                )
                for article in range(poll, poll + 3)
            ]
            for poll in range(4)
        ]
        pairs = {
            (item.title, page)
            for entries, pages in zip(polls, pages_by_poll(polls), strict=True)
            for item, page in zip(entries, pages, strict=True)
        }
        assert len(pairs) == len({page for _, page in pairs}) == 6, (link, text, dated)


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        (entry("1", "a"), entry("1", "a", "Rewritten", "Wholly"), True),
        (entry("1", "a"), entry("1", "b", "Retitled"), True),
        (entry("1", "live"), entry("2", "live", "Other", "News"), False),
        (entry("1", "a", published="1"), entry("2", "b", text="Tuesday's", published="2"), False),
    ],
)
def test_an_edit_is_told_from_a_new_article(first, second, same):
    before, after = pages_by_poll([[first], [second]])
    assert (before == after) == same


def test_a_link_of_its_own_gives_the_id_that_the_article_has_anywhere():
    [pages] = pages_by_poll(
        [[entry("1", "a?utm_source=rss"), entry("2", "a"), entry(title="", text="")]]
    )
    assert pages == [url_id("https://a.example/a")]
