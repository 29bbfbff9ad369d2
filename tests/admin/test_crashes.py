"""`kill -9` at random moments."""

import random
import subprocess
import time
from collections import Counter

import pytest

from tests.engines import both_stores
from tests.support import ROOT, copies_of_sample, groups_of, partition, write_pages

pytestmark = both_stores


def assert_search_is_valid(loom, acknowledged):
    loom.store.pending("stories")  # on a cluster, this waits for the last writes to show
    stories = groups_of(loom)
    assert stories.keys() >= acknowledged
    result = loom.search(size=1000, hits=1)
    assert result.total == len(stories)
    assert {group.id: group.count for group in result.groups}.items() <= Counter(
        stories.values()
    ).items()
    assert all(group.label for group in result.groups)
    assert loom.story(result.groups[0].id).id == result.groups[0].id


@pytest.mark.parametrize("command", ["index", "run", "reindex"])
def test_a_killed_command_loses_nothing(cli, open_loom, tmp_path, command):
    cli.environment["STORYLOOM_SCHEDULE__LEASE_SECONDS"] = "1"
    cli.environment["STORYLOOM_PLUGINS"] = "tests.ready"
    cli.environment["PYTHONPATH"] = str(ROOT)
    loom, generator = open_loom("storyloom-data"), random.Random(command)
    acknowledged, kills = set(), 0

    def start(turn):
        new = copies_of_sample(4 * turn, 4 * turn + 4)
        if command == "index":
            process = cli.start("index", write_pages(tmp_path / f"{turn}.jsonl", new))
        else:
            loom.add(new)
            acknowledged.update(page["id"] for page in new)
            process = cli.start(*{"run": ["run", "topics"], "reindex": ["reindex"]}[command])
        process.stderr.readline()
        return process, new

    process, new = start(0)
    began = time.monotonic()
    process.communicate()
    seconds = time.monotonic() - began
    acknowledged.update(page["id"] for page in new)
    for turn in range(1, 5):
        process, new = start(turn)
        try:
            process.communicate(timeout=seconds * generator.uniform(turn - 1, turn) / 4)
            assert process.returncode == 0
        except subprocess.TimeoutExpired:
            process.kill()
            process.communicate()
            kills += 1
        assert_search_is_valid(loom, acknowledged)
    assert kills
    cli("index", write_pages(tmp_path / "all.jsonl", copies_of_sample(0, 20)))
    cli("run", "topics")
    assert_search_is_valid(loom, {page["id"] for page in copies_of_sample(0, 20)})
    assert loom.search().unclustered == 0
    assert all(group.size == group.count for group in loom.search(size=1000).groups)
    assert len(partition(groups_of(loom))) < len(copies_of_sample(0, 20)) / 2
