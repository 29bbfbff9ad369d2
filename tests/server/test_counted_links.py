"""Every count that is a link equals what it opens, in a browser and on real news.

Pages are found by following links, and counts by their wording, so a new page needs no new test.
"""

import gzip
import json
import re
from itertools import cycle, islice
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

import pytest

from storyloom import Storyloom
from tests.newsroom import serving
from tests.support import SHARED, needs_shared, sample_pages

_REAL_NEWS = [SHARED / f"data/events/{name}.jsonl.gz" for name in ("zh-myanmar", "en-covid")]
_NOT_SCREENS = re.compile(
    r"/(api|admin|sign-in|download|brief)\b|/coverage\?(?!topic=[^&]*$)|[?&](hl|theme)="
)
_EVIDENCE = "/coverage/reports"
_PAGES_OF_EACH = 150

# Reads a document as its reader would. A bare number at the end of a row counts reports.
_READ = r"""
const UNITS = {
  reports: /([\d,]+)(?: of [\d,]+)? (?:reports?\b|篇报道)/,
  stories: /([\d,]+) (?:stor(?:y|ies)\b|个事件)/,
  sites: /([\d,]+) (?:sites?\b|家网站)/,
  percent: /(\d+)%/,
};
const words = (node) => [...node.childNodes]
  .filter((part) => !part.matches?.("[data-label]")).map((part) => part.textContent).join(" ");
const number = (text) => Number(text.replaceAll(",", ""));
const counts = (text) => Object.fromEntries(Object.entries(UNITS)
  .map(([unit, pattern]) => [unit, text.match(pattern)])
  .filter(([, found]) => found).map(([unit, found]) => [unit, number(found[1])]));

function claims(link) {
  // A number in a headline, a label or a filter's name counts nothing here.
  if (link.closest("h1, h3, .headline, .brief, .chosen, [data-label]")) return {};
  if (link.closest(".heat td")) return {...counts(words(link)), reports: +link.firstChild.data};
  const bare = link.querySelector("i")?.textContent.match(/^[\d,]+$/);
  const {percent, ...found} = counts(`${link.title ?? ""} ${words(link)}`);
  // Elsewhere a percentage is a part of the news.
  if (percent !== undefined && link.href.includes("/coverage/")) found.percent = percent;
  return bare ? {reports: number(bare[0])} : found;
}

function totals(page) {
  const stated = page.querySelector("main [data-total]") ?? page.querySelector(".heading .facts");
  const rows = [...page.querySelectorAll("[data-list] article")].map((row) =>
    counts(words(row.querySelector(".facts, .byline") ?? row)).reports ?? 1);
  const isWhole = rows.length && !page.querySelector("[rel=next], [rel=prev]");
  return {
    stated: stated ? counts(words(stated)) : {},
    listed: isWhole ? rows.reduce((sum, count) => sum + count) : null,
  };
}
"""
_OPEN = f"""async (addresses) => {{
{_READ}
const pages = [];
for (const address of addresses) {{
  const reply = await fetch(address);
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  pages.push(reply.ok ? totals(page) : {{stated: {{}}, listed: null}});
}}
return pages;
}}"""
_LINKS = f"""() => {{
{_READ}
return [...document.querySelectorAll("main a[href^='/']")].map((link) =>
  [link.getAttribute("href").split("#")[0], claims(link)]);
}}"""


class Link(NamedTuple):
    screen: str
    target: str
    unit: str
    number: int
    opened: dict

    @property
    def is_right(self):
        """The page states the number and, where its list has one page, lists as many."""
        listed = self.opened["listed"] if self.unit == "reports" else None
        return self.opened["stated"].get(self.unit) == self.number and listed in (None, self.number)


def real_news():
    for path in _REAL_NEWS:
        with gzip.open(path) as lines:
            yield from map(json.loads, islice(lines, _PAGES_OF_EACH))


@pytest.fixture(scope="module")
def news(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("counted")
    with Storyloom(folder / "data") as loom:
        assert not loom.add(real_news() if SHARED.is_dir() else sample_pages()).failed
        assert all(report.succeeded for report in loom.run())
    with serving(folder) as http:
        yield http


def view_of(address):
    return urlsplit(address).path.split("/")[1]


def starts(http):
    """The front page, searches in the ways that a reader narrows them, and the largest story."""
    found = http.get("/api/search", facets=True)
    story, name = found["groups"][0], found["facets"]["entities"][0]["entity"]
    matches = http.get("/api/search", q=name, facets=True)
    days = [day["day"] for month in matches["timeline"] for day in month["days"]]
    searches = [
        {"entity": name},
        {"from": days[len(days) // 5], "to": days[-len(days) // 5]},
        {"site": [each["site"] for each in matches["facets"]["sites"][:2]]},
        {"group": "topic", "min_sites": 2},
    ]
    return [
        "/",
        *(f"/search?{urlencode({'q': name} | each, doseq=True)}" for each in searches),
        f"/story/{story['id']}",
        f"/story/{story['id']}?{urlencode({'q': story['keywords'][0]})}",
        f"/topic/{story['topic']}",
    ]


def followed(browser, news, screens):
    """Each counted link on those screens, and on one of each view that they lead to."""
    views, opened, found = set(map(view_of, screens)), {}, []
    with browser.new_context(base_url=news.url) as context:
        page = context.new_page()
        for screen, language in zip(screens, cycle(("en", "zh"))):  # the list grows meanwhile
            context.add_cookies([{"name": "hl", "value": language, "url": news.url}])
            assert page.goto(screen).ok, screen
            page.wait_for_selector("body:not(:has(progress)) footer", timeout=120_000)
            links = [link for link in page.evaluate(_LINKS) if not _NOT_SCREENS.search(link[0])]
            new = sorted({target for target, claims in links if claims} - opened.keys())
            opened |= zip(new, page.evaluate(_OPEN, new), strict=True)
            for target, claims in links:
                found += [Link(screen, target, *claim, opened[target]) for claim in claims.items()]
                if view_of(target) not in views:
                    views.add(view_of(target))
                    screens.append(target)
    return found


def test_every_counted_link_opens_what_it_counts(browser, news):
    links = followed(browser, news, starts(news))
    assert [link for link in links if not link.is_right] == []
    screens = {view_of(link.screen) for link in links}
    assert {"", "search", "story", "topic", "site", "entity"} <= screens
    assert sum(link.opened["listed"] is not None for link in links) > 20


@needs_shared
def test_every_figure_of_a_comparison_opens_what_it_counts(browser, news):
    topic = news.get("/api/interests/topics")["topics"][0]["id"]
    sites = [row["site"] for row in news.get("/api/interests", topic=topic)["sites"]]
    screens = [
        "/coverage?lang=en",
        f"/coverage?{urlencode({'q': '军方', 'site': sites[:4], 'to': '2021-02-03'}, doseq=True)}",
        f"/topic/{topic}",
        f"/coverage/sites/{sites[0]}",
    ]
    links = followed(browser, news, screens.copy())
    assert [link for link in links if not link.is_right] == []
    links = [link for link in links if link.target.startswith(_EVIDENCE)]
    assert {link.screen for link in links} >= set(screens)
    assert all(any(kind in link.target for link in links) for kind in ("among=", "since="))
    assert sum(link.unit == "percent" for link in links) > 50
    assert sum(link.opened["listed"] is not None for link in links) > 200
