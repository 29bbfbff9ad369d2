"""A week of news in small batches, with `kill -9` in between."""

import gzip
import json
import os
import subprocess
import sys
from collections import defaultdict
from itertools import pairwise

from storyloom.plugins import follow_redirects
from tests.engines import both_stores
from tests.plugins.following import Client, receiver, sizes
from tests.support import ROOT, SHARED, sample_pages

YEAR = SHARED / "data/speed/zh-year.jsonl.gz"
BATCHES = 28
# Each process dies after so many writes of this job or shelf, or as a delivery is received.
DEATHS = [
    ("changes.stories", 1),
    ("changes.state", 7),
    ("stories", 3),
    ("changes.pages", 3),
    ("the receiver", 1),
    ("changes.log", 3),
    ("changes.queue", 1),
]


def week(engine):
    """A cluster, which is slower, gets the bundled sample."""
    if engine != "embedded" or not YEAR.exists():
        return sorted(sample_pages(), key=lambda page: page.get("published") or "")
    with gzip.open(YEAR) as file:
        pages = [json.loads(line) for line in file if b'"2021-02-0' in line]
    pages = [page for page in pages if "2021-02-01" <= page["published"] < "2021-02-08"]
    return sorted(pages, key=lambda page: page["published"])


@both_stores
def test_a_client_ends_with_the_servers_stories_and_none_is_announced_twice(cli, open_loom, engine):
    pages, loom = week(engine), open_loom("storyloom-data")
    ends = [len(pages) * number // BATCHES for number in range(BATCHES + 1)]
    batches = [pages[start:end] for start, end in pairwise(ends)]
    (cli.folder / "batches.json").write_text(json.dumps(batches))
    cli.environment |= {
        "PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path]),
        "STORYLOOM_INDEX__WORKERS": "1",
        "STORYLOOM_JOBS__CHANGES__FRESH_DAYS": "100000",
        "STORYLOOM_SCHEDULE__ENABLED": "false",
        "STORYLOOM_SCHEDULE__LEASE_SECONDS": "2",
        "STORYLOOM_SERVER__WORKERS": "1",
    }
    announced, twice, doomed = defaultdict(dict), [], []  # stories by search and delivery id

    def answer():
        """The sender waits for this, so the store is as it was when the story was announced."""
        last = site.received[-1]
        story, earlier = last.json["story"]["id"], announced[last.json["search"]["name"]]
        if last.id not in earlier:
            same = (each for each in earlier.values() if present(each) == story)
            twice.extend(same)
        earlier[last.id] = story
        while doomed:
            doomed.pop().kill()
        return 200, {}, ""

    def present(story):
        return follow_redirects(loom.store, "story", story)

    with receiver() as site, cli.serving() as http:
        site.answer = answer
        loom.searches.add("wide", min_sites=3, webhook=site.hook)
        loom.searches.add("born", "缅甸 OR 台风", webhook=site.hook)
        client = Client(lambda since: http.get("/api/changes", since=since or "", hits=0))
        next_batch, told = 0, []
        for writer, writes in [*DEATHS, ("nothing", 1)]:
            with subprocess.Popen(
                [
                    sys.executable,
                    "-m",
                    "tests.plugins.replay",
                    *map(str, (next_batch, writer, writes)),
                ],
                env=os.environ | cli.environment,
                stdout=subprocess.PIPE,
            ) as process:
                doomed += [process] if writer == "the receiver" else []
                for line in process.stdout:
                    # So `stories` runs again before a half-written step of the log is finished.
                    next_batch = min(int(line) + 1, BATCHES - 1)
                    told += client.catch_up()
            assert process.returncode == (0 if writer == "nothing" else -9), writer
        told += client.catch_up()

    assert client.counts == sizes(loom)
    assert {change["kind"] for change in told} >= {"born", "grew"}
    parts = {present(change["id"]) for change in told if change["kind"] == "split"}
    assert not twice
    assert len(site.received) > sum(map(len, announced.values())), "a delivery was sent again"
    for search in loom.searches.all():
        stories = announced[search.name].values()
        assert len(set(stories)) == len(stories) and not search.waiting
        found = loom.search(search.filters.q, min_sites=search.filters.min_sites, size=1000, hits=0)
        missed = {group.id for group in found.groups} - set(map(present, stories))
        assert found.groups and missed <= parts
