import re

import pytest

LEAD = "Talks between Halden and Eskmoor over harbour fees broke down in a public clash."


def page(number, title, day=10, text=LEAD):
    return {
        "id": str(number),
        "site": f"site{number}.example",
        "title": title,
        "text": f"{text} {number}",
        "published": f"2026-03-{day:02}",
    }


def story(loom, pages, query=""):
    loom.add(pages)
    assert all(report.succeeded for report in loom.run("stories"))
    (group,) = loom.search(query).groups
    return group


@pytest.mark.parametrize(
    ("rival", "day"),
    [
        ("Why did Halden and Eskmoor clash at harbour fees talks?", 10),
        ("Opinion: Halden and Eskmoor clash at harbour fees talks", 10),
        ("Halden and Eskmoor clash at harbour fees talks: live", 10),
        ("Halden and Eskmoor may clash at harbour fees talks", 8),
    ],
)
def test_a_label_is_a_plain_report_of_the_main_happening(loom, rival, day):
    plain = [
        f"Halden and Eskmoor clash {how} at harbour fees talks" for how in ("openly", "loudly")
    ]
    pages = [page(0, rival, day), *(page(n, title) for n, title in enumerate(plain * 2, 1))]
    assert story(loom, pages).label in plain


def test_a_label_stays_until_another_is_clearly_better(open_loom):
    first = [
        page(1, "Halden and Eskmoor clash openly over harbour fees"),
        page(2, "Harbour fees: is this the end of Halden and Eskmoor talks?"),
    ]
    later = [page(3, "Halden and Eskmoor clash at harbour fees talks")]
    loom = open_loom()
    assert story(loom, first).label == first[0]["title"]
    assert story(loom, later).label == first[0]["title"]
    assert story(open_loom("at-once"), first + later).label == later[0]["title"]


def test_a_poor_label_gives_way(loom):
    poor = ["Why do Halden and Eskmoor clash over fees?", "What next for Halden and Eskmoor fees?"]
    assert story(loom, [page(n, title) for n, title in enumerate(poor)]).label in poor
    plain = "Halden and Eskmoor clash at harbour fees talks"
    assert story(loom, [page(3, plain)]).label == plain


def test_the_samples_topics_have_short_names_and_whole_keywords(sample):
    topics = sample.search(group="topic", sort="size", size=6, hits=100).groups
    for topic in topics:
        assert len(topic.label) <= (32 if topic.label.isascii() else 10)
        assert topic.label not in {hit.title for hit in topic.hits}
    for group in sample.search(size=100, hits=100, fold=False).groups:
        pages = [sample.page(hit.id) for hit in group.hits]
        text = " ".join(f"{page.title} {page.text}" for page in pages)
        for keyword in filter(str.isascii, group.keywords + list(pages[0].keywords)):
            assert re.search(rf"(?<![a-z]){re.escape(keyword)}(?![a-z])", text, re.IGNORECASE)
            assert keyword.lower() not in ("republished", "monday")
