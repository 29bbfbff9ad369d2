"""Timelines, summaries, first reports and briefs, through Python, HTTP and the command line."""

import re
from html import unescape

import msgspec
import pytest

from storyloom import InputError, write_brief
from storyloom.answers import coverage
from storyloom.model import AnalysedPage, Analysis
from storyloom.server.app import create_app
from tests.engines import both_stores
from tests.support import SAMPLE

SANK = "The ferry Marlin sank off Port Ebb on Saturday after striking the pier, drowning {} people."


def page(name, published, title, text, site=None):
    url = f"https://{site or name}.example/{name}"
    return {"id": name, "url": url, "title": title, "text": text, "published": published}


def sinking(published=("2021-03-29T08:00:00Z", "2021-03-29T09:00:00Z") + ("2021-03-30",) * 2):
    endings = (
        "Divers searched the wreck until dark, the coastguard in the port said.",
        "The captain had reported a steering fault to the owners twice before.",
        "Relatives waited on the quay through the night for news of the missing.",
        "Inspectors have closed the damaged pier to all other shipping for now.",
    )
    title = "Ferry Marlin sinks off Port Ebb after striking pier, {}"
    words = ("divers search", "fault reported", "relatives wait", "inspectors act")
    return [
        page(name, when, title.format(word), f"{SANK.format(n + 2)}\n{ending}")
        for n, (name, when, word, ending) in enumerate(
            zip("abcd", published, words, endings, strict=True)
        )
    ]


def one_story(loom, pages):
    loom.add(pages)
    loom.run("stories")
    largest, *others = [group.id for group in loom.search().groups]
    for other in others:
        loom.corrections.merge(other, largest)
    return loom.story(pages[0]["id"])


def test_a_happening_is_dated_by_what_the_pages_say_and_told_once(loom):
    story = one_story(loom, sinking())
    (milestone,) = loom.timeline("ferry").milestones
    assert (milestone.day, milestone.story) == ("2021-03-27", story.id)
    assert (milestone.count, milestone.site_count) == (4, 4)
    assert milestone.summary.startswith(SANK[:60])


@pytest.mark.parametrize(
    "asked",
    [{"from_day": "2021-03-28"}, {"from_day": "2021-03-28T10:30"}, {"q": "from:2021-03-28"}],
)
def test_no_day_is_outside_the_dates(loom, asked):
    loom.add(sinking())
    assert all(each.day >= "2021-03-28" for each in loom.timeline(**asked).milestones)


def test_an_announcement_is_no_happening(loom):
    text = "The court will rule on the sinking of the ferry Marlin on April 20, its clerk said."
    loom.add([page("a", "2021-03-29", "Ferry ruling is due", text)])
    assert "2021-04-20" not in [each.day for each in loom.timeline("ferry").milestones]


@both_stores
def test_every_topics_timeline_is_ordered_quoted_and_counted(sample):
    for topic in sample.search(group="topic", size=6).groups:
        milestones = sample.timeline(topic=topic.id, size=5).milestones
        days = [each.day for each in milestones]
        assert days == sorted(set(days)) and 0 < len(days) <= 5
        assert len({each.summary for each in milestones}) == len(days)
        for each in milestones:
            source, story = sample.page(each.source.id), sample.story(each.story)
            assert each.summary in " ".join(f"{source.title} {source.text}".split())
            assert source.story == story.id
            assert (each.count, each.site_count) == (story.size, story.site_count)


@both_stores
def test_summaries_quote_different_sites(sample):
    for kind in ("story", "topic"):
        for group in sample.search(group=kind, size=4).groups:
            summary = getattr(sample, kind)(group.id).summary
            assert len({each.source.site for each in summary}) == len(summary) > 1
            for each in summary:
                source = sample.page(each.source.id)
                assert each.text in source.text and getattr(source, kind) == group.id


def test_a_summary_does_not_repeat_itself(loom):
    texts = [each.text for each in one_story(loom, sinking()).summary]
    assert sum(text.startswith(SANK[:60]) for text in texts) == 1


def test_the_pages_read_are_bounded_however_many_match(loom, monkeypatch):
    monkeypatch.setattr(coverage, "_MOST_LISTED", 500)
    read = []
    for start in (0, 450, 900):
        loom.add(
            page(f"p{n}", f"2021-03-{n % 28 + 1:02}", f"Ferry {n} sails", "")
            for n in range(start, start + 450)
        )
        request = coverage.Filters(q="ferry")
        read.append(len(coverage.Coverage(loom.searcher, request, 8).reports))
    assert 200 <= min(read) <= max(read) <= 260


def places(story):
    return [(each.source.id, each.place, each.tied) for each in story.first_reports]


def test_reports_whose_times_cannot_be_told_apart_are_tied(loom):
    times = ("2021-03-29T09:00:00Z", "2021-03-29T10:00:00Z", "2021-03-29", "2021-03-30")
    later = page("a2", "2021-03-30", sinking()[0]["title"], SANK.format(9), site="a")
    story = one_story(loom, [*sinking(times), later])
    assert places(story) == [("a", 1, True), ("c", 1, True), ("b", 2, False), ("d", 4, False)]


@pytest.mark.parametrize("published", ["2021-03-20T09:00:00Z", "2021-03-28T09:00:00Z"])
def test_a_stray_member_is_not_first_and_not_quoted(loom, published):
    text = "Fares on the ferry Marlin will rise by a tenth in summer, its operator announced."
    story = one_story(loom, [*sinking(), page("stray", published, "Marlin fares to rise", text)])
    assert story.size == 5 and places(story)[0] == ("a", 1, False)
    assert "stray" not in {each.source.id for each in story.summary + story.first_reports}


def test_pages_analysed_by_the_first_release_are_quoted_without_their_datelines(loom):
    loom.add([page("a", "2021-03-29", "Ferry sinks", f"PORT EBB (Reuters) - {SANK.format(3)}")])
    (stored,) = loom.store.scan()
    with loom.store.writing():
        loom.store.put([AnalysedPage(stored.page, Analysis(stored.analysis.title))])
    assert loom.timeline().milestones[0].summary == loom.story("a").summary[0].text
    assert loom.story("a").summary[0].text == SANK.format(3)


def test_pages_with_next_to_nothing_give_empty_answers(loom):
    assert loom.timeline("walrus").milestones == []
    assert "No report matches" in write_brief(loom.brief("walrus"))
    loom.add([{"id": "bare", "text": "Walrus"}, {"id": "late", "title": "…", "text": "Walrus"}])
    assert loom.timeline("walrus").milestones == loom.story("bare").first_reports == []
    assert len(loom.brief("walrus").stories) == 2
    with pytest.raises(InputError, match="size"):
        loom.timeline(size=0)


def test_a_pages_text_stays_text_in_a_brief(loom):
    loom.add(sinking())
    brief = loom.brief("ferry")
    brief.title = brief.milestones[0].summary = "<b>[x](http://e.example)\n# *y* &amp; `z`"
    brief.milestones[0].source.url = 'https://a.example/a)b"c d'
    brief.stories[0].summary[0].source.url = "javascript:alert(1)"
    brief.stories[0].summary[0].text = "1. One"
    markdown, html = write_brief(brief), write_brief(brief, "html")
    assert markdown.count(r"\<b\>\[x\](http\://e.example) \# \*y\* \&amp; \`z\`") == 2
    assert "(https://a.example/a%29b%22c%20d)" in markdown and r"- 1\. One" in markdown
    assert html.count("&lt;b&gt;[x](http://e.example) # *y* &amp;amp;") == 3
    assert 'href="https://a.example/a)b&quot;c d"' in html
    assert "javascript" not in markdown + html


def test_the_routes_and_pages_give_what_python_does(sample):
    client, timeline = create_app(sample).test_client(), sample.timeline("Halden")
    assert client.get("/api/timeline?q=Halden").json == msgspec.to_builtins(timeline)
    assert client.get("/api/timeline?size=501").status_code == 400
    assert client.get("/api/brief?q=Halden").text == write_brief(sample.brief("Halden"))
    story = client.get(f"/api/stories/{timeline.milestones[0].story}").json
    assert story["summary"] and story["first_reports"][0]["place"] == 1
    assert story["summary"][0]["text"] in unescape(client.get(f"/story/{story['id']}").text)
    results = unescape(client.get("/search?q=Halden&hl=zh").text)
    assert all(each.summary in results for each in timeline.milestones)
    document = client.get(re.search(r'href="(/brief[^"]*html[^"]*)"', results)[1])
    assert document.mimetype == "text/html" and "<h2>时间线</h2>" in document.text
    assert "brief-Halden.html" in document.headers["Content-Disposition"]
    assert client.get("/brief?story=nothing").mimetype == "text/html"
    policy = client.get("/api/brief?format=html").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    day = timeline.milestones[0].day
    assert "milestone-1" not in client.get(f"/search?q=Halden&from={day}&to={day}").text


def test_the_commands(cli):
    cli("index", SAMPLE / "en.jsonl")
    cli("run", "stories", "topics")
    first, *_ = milestones = cli.json("timeline", "Halden", "--size", 3)["milestones"]
    assert len(milestones) == 3
    asked = cli("timeline", "what happened with Halden?", "--size", 3)
    assert f"{first['day']}  {first['summary']}" in asked.stdout and "--exact" in asked.stderr
    assert "Who had it first" in cli("story", first["story"]).stdout
    assert cli("brief", "Halden", "--format", "html").stdout.startswith("<!doctype html>")
