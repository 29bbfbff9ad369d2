import random

import pytest

from storyloom.config import Config
from storyloom.jobs.registry import Registry
from tests.support import groups_of, partition, sample_labels, sample_pages

every_algorithm = pytest.mark.parametrize("algorithm", Registry(Config()).algorithms)


def cluster(loom, pages, algorithm):
    loom.add(pages)
    [report] = loom.run("stories", algorithm=algorithm)
    assert report.succeeded, report.error
    return groups_of(loom)


@every_algorithm
@pytest.mark.parametrize(
    "titles", [[], ["one page"], ["!!!", "the", "…"], ["ship aground", "台风登陆"]]
)
def test_pages_with_nothing_in_common_stay_alone(loom, algorithm, titles):
    stories = cluster(loom, [{"title": title} for title in titles], algorithm)
    assert list(stories) == list(stories.values())
    assert len(stories) == len(titles)


@every_algorithm
@pytest.mark.parametrize("copies", [2, 400])
def test_copies_of_one_page_are_one_story(loom, algorithm, copies):
    page = sample_pages()[0]
    others = sample_pages()[-40:] * (copies > 2)
    stories = cluster(loom, [page | {"id": f"copy{n}"} for n in range(copies)] + others, algorithm)
    assert len({story for page, story in stories.items() if page.startswith("copy")}) == 1


@every_algorithm
def test_the_order_of_arrival_changes_nothing(open_loom, algorithm):
    pages = sample_pages()
    shuffled = random.Random(1).sample(pages, len(pages))
    assert cluster(open_loom("a"), pages, algorithm) == cluster(open_loom("b"), shuffled, algorithm)


@every_algorithm
def test_most_of_the_samples_stories_are_found_exactly(loom, algorithm):
    found, labelled = (
        partition(cluster(loom, sample_pages(), algorithm)),
        partition(sample_labels("story")),
    )
    assert len(found & labelled) >= 0.7 * len(labelled)


def test_tlfic_tells_the_same_words_apart_by_time(loom):
    text = "A fire broke out in a warehouse in Chicago, and firefighters rescued workers."
    days = {"a": "2021-01-01", "b": "2021-01-02", "c": "2021-06-01", "d": "2021-06-03"}
    pages = [
        {"id": page, "title": "Chicago fire", "text": text, "published": day}
        for page, day in days.items()
    ]
    assert cluster(loom, pages, "tlfic") == {"a": "a", "b": "a", "c": "c", "d": "c"}


def test_the_label_is_the_most_central_headline(loom):
    titles = [
        "Corvane ship aground in Halden fog",
        "Corvane ship aground in Halden",
        "Corvane ship aground in Halden, tugs wait",
    ]
    cluster(loom, [{"title": title} for title in titles], None)
    [group] = loom.search().groups
    assert group.label == titles[1]
    assert set(" ".join(group.keywords).split()) >= {"Corvane", "ship", "aground", "Halden"}
    assert "Halden" in group.entities


def test_a_run_with_nothing_new_does_nothing(sample):
    assert {report.status for report in sample.run()} == {"idle"}
