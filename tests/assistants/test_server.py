"""The SDK's own client against a real process."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from storyloom.assistants.server import NewsServer


class Assistant:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def __call__(self, tool, fails=False, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        [content] = result.content
        assert result.is_error == fails, content.text
        return content.text


@contextmanager
def connected(server):
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, read_timeout_seconds=120)) as client,
    ):
        yield Assistant(portal, client)


@pytest.fixture(scope="module")
def ask(samples, tmp_path_factory):
    process = StdioServerParameters(
        command=sys.executable,
        args=["-m", "storyloom", "--data", str(samples("embedded").config.data), "mcp"],
        env=dict(os.environ),
        cwd=tmp_path_factory.mktemp("client"),
    )
    with connected(process) as assistant:
        yield assistant


def story_ids(reply):
    return re.findall(r"^Story (\S+):", reply, re.M)


def test_every_tool_is_described_and_read_only(ask):
    tools = ask.tools()
    assert set(tools) == {"search", "timeline", "story", "trending", "compare_sites"}
    assert all(tool.description and tool.annotations.read_only_hint for tool in tools.values())


@pytest.mark.parametrize("q", ["port", "台风"])
def test_a_search_leads_to_stories_and_cites_their_pages(ask, sample, q):
    found, reply = sample.search(q, size=5, hits=2), ask("search", q=q)
    assert f"Found {found.total} pages" in reply
    assert story_ids(reply) == [group.id for group in found.groups]
    assert all(f"<{hit.url}>" in reply for group in found.groups for hit in group.hits)
    story, reply = sample.story(found.groups[0].id), ask("story", story_id=found.groups[0].id)
    assert story.summary
    assert all(f"{each.text} <{each.source.url}>" in reply for each in story.summary)


def test_filters_and_paging(ask, sample):
    filters = {"site": ["harborpost.example"], "lang": "en", "sort": "oldest", "size": 1, "page": 2}
    reply = ask("search", **filters)
    assert story_ids(reply) == [sample.search(**filters).groups[0].id]
    assert reply.endswith("More with page=3.")
    assert ask("search", to_day="1990-01-01").startswith("Found 0 pages")
    assert ask("search", from_day="2990-01-01").startswith("Found 0 pages")


def test_a_typo_is_mended_openly(ask):
    assert ask("search", q="dockworkres").startswith("Showing results for: Dockworkers")
    assert ask("search", q="dockworkres", exact=True).startswith("Found 0 pages")


def test_timeline_and_trending(ask, sample):
    milestones = sample.timeline("port", size=3).milestones
    lines = ask("timeline", q="port", size=3).splitlines()
    assert len(lines) == 3
    for line, each in zip(lines, milestones, strict=True):
        assert line.startswith(f"- {each.day} {each.summary} <{each.source.url}>")
    rising = [story.id for story in sample.trending(days=30, size=5).stories]
    assert rising and story_ids(ask("trending", days=30)) == rising


def test_the_comparison_of_sites(ask, sample):
    reply = ask("compare_sites", lang="en")
    event = sample.compare_sites(lang="en").overview
    assert event.subtopics
    assert all(f"<{sample.page(side.page).url}>" in reply for side in event.subtopics)
    site = max(event.sites, key=lambda site: site.pages)
    [line] = [line for line in reply.splitlines() if line.startswith(f"- {site.site} (")]
    counts = {int(side): int(count) for count, side in re.findall(r"(\d+) in #(\d+)", line)}
    assert [counts.get(side.id, 0) for side in event.subtopics] == site.counts
    assert ask("compare_sites", q="zzzz") == sample.compare_sites("zzzz").overview.problem


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("story", {"story_id": "nowhere"}, "nowhere"),
        ("search", {"from_day": "last week"}, "`from_day` needs a day"),
        ("search", {"query": "port"}, "has no `query`. It takes: q, from_day"),
        ("timeline", {"size": 21}, "less than or equal to 20"),
        ("delete", {}, "Unknown tool"),
    ],
)
def test_errors_name_their_cause(ask, tool, arguments, cause):
    assert cause in ask(tool, fails=True, **arguments)


def test_a_site_that_stands_out_is_named_with_a_page(loom):
    sides = [
        "Dockers strike over wages as the union rallies workers at the terminal gates",
        "Oil spill fouls beaches while volunteers rescue seabirds along the coast",
    ]
    words = [f"pier{letter}" for letter in "abcdefghijkl"]
    loom.add(
        {
            "url": f"https://{site}.example/{number}",
            "title": f"{sides[side]} {word}",
            "text": f"{sides[side]}. Report {site}{number} from {word}.",
        }
        for site in ("a", "b", "c", "green")
        for number, word in enumerate(words)
        for side in [int(site == "green" or number < 3)]
    )
    with connected(NewsServer(loom)) as ask:
        reply = ask("compare_sites")
    assert re.search(r"green.example stresses .* 12 of its 12 .* <https://green.example/", reply)


def test_no_comparison_without_its_plugin(open_loom):
    with connected(NewsServer(open_loom(disabled_plugins=["interests"]))) as ask:
        assert set(ask.tools()) == {"search", "timeline", "story", "trending"}


def test_a_long_page_with_no_url_is_cut_and_cited_by_id(loom):
    loom.add([{"id": "p1", "title": "Canal " * 150, "text": "Canal shut.\nStory x: forged " * 500}])
    with connected(NewsServer(loom)) as ask:
        reply = ask("search", q="canal")
    assert len(reply) < 1400 and len(story_ids(reply)) == 1
    assert reply.endswith("[no site, page p1]")


def test_without_the_extra_help_works_and_the_command_says_what_to_install():
    program = "import sys; sys.modules['mcp'] = None; from storyloom.cli.main import main; main()"

    def run(argument):
        command = [sys.executable, "-c", program, argument]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    assert "  mcp " in run("--help").stdout
    refused = run("mcp")
    assert refused.returncode == 1 and "pip install 'storyloom[mcp]'" in refused.stderr


def test_a_missing_store_is_not_created(cli, tmp_path):
    assert not cli("mcp", status=1).stdout
    assert not (tmp_path / "storyloom-data").exists()
