import random

import opencc

from tests.engines import both_stores
from tests.support import sample_labels, sample_pages

pytestmark = both_stores

NOTICE = (
    "This article is for subscribers only. Please sign in or take out a subscription to go on "
    "reading, and turn off your advertisement blocker for the best experience on our site."
)


def longest(language):
    pages = [page for page in sample_pages() if page["title"].isascii() == (language == "en")]
    return {
        name: max(pages, key=lambda page: len(page["text"]))[name] for name in ("title", "text")
    }


def originals(loom):
    loom.run("stories")
    return {page.id: page.reprint_of for page in loom.export_pages() if page.reprint_of}


def test_the_samples_reprints_are_found_and_no_others(sample):
    found = {page.id: page.reprint_of for page in sample.export_pages() if page.reprint_of}
    assert found == sample_labels("reprint_of")


def test_a_copy_in_the_other_script_is_folded_and_credited(loom):
    page, traditional = longest("zh"), opencc.OpenCC("s2t").convert
    copy = {name: traditional(text) + "（轉載）" for name, text in page.items()}
    loom.add([copy | {"id": "copy", "site": "b.example", "published": "2021-03-02T08:00:00Z"}])
    assert not originals(loom)
    loom.add([page | {"id": "first", "site": "a.example", "published": "2021-03-02T07:00:00Z"}])
    assert originals(loom) == {"copy": "first"}
    (story,) = loom.search().groups
    (hit,) = story.hits
    assert (story.count, hit.id, hit.reprints.sites) == (2, "first", ["a.example", "b.example"])
    assert [origin.id for origin in hit.reprints.earliest] == ["first"]
    assert len(loom.search(fold=False).groups[0].hits) == 2
    assert loom.search(site="b.example").groups[0].hits[0].reprint_of == "first"
    loom.store.delete(["first"])
    assert not originals(loom)
    assert loom.search().groups[0].hits[0].reprints is None


def test_times_that_cannot_tell_are_a_tie(loom):
    times = {"a": "2021-03-02", "b": "2021-03-02T18:00:00Z", "c": "2021-03-03T01:00:00Z"}
    loom.add(longest("en") | {"id": name, "published": time} for name, time in times.items())
    loom.run("stories")
    assert [origin.id for origin in loom.search().groups[0].hits[0].reprints.earliest] == ["a", "b"]


def test_a_shared_notice_makes_neither_reprints_nor_one_story(loom):
    titles = {
        story: page["title"]
        for page in sample_pages()
        if page["title"].isascii()
        for story in [sample_labels("topic")[page["id"]]]
    }
    loom.add(
        {"title": title, "text": NOTICE, "site": "a.example", "published": "2021-03-02"}
        for title in titles.values()
    )
    assert not originals(loom)
    assert len(loom.search(size=100).groups) >= len(titles) - 1


def test_a_daily_report_is_neither_reprints_nor_one_story(loom):
    generator = random.Random(1)
    loom.add(sample_pages())
    for day in range(1, 29):
        close, change, volume = (generator.randrange(1000, 9999) for _ in range(3))
        text = (
            f"The Meridian Composite index closed at {close} points, a move of {change / 1000} "
            f"percent, as banks and miners led trading on the exchange. Turnover was {volume} "
            "million shares. Analysts said investors were waiting for the central bank's next step."
        )
        page = {"title": f"Meridian Composite closes at {close}", "text": text, "site": "m.example"}
        loom.add([page | {"id": f"market{day}", "published": f"2021-02-{day:02}T17:00:00Z"}])
    assert not [page for page in originals(loom) if page.startswith("market")]
    assert max(story.size for story in loom.search(site="m.example", size=100).groups) <= 4
