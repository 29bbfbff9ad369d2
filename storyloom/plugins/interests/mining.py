"""From pages to a labelled result, by any of the three methods."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import tzinfo

import numpy as np

from storyloom.algorithms.interests.community_methods import intuitive, iterative
from storyloom.algorithms.interests.event import Event, Model, build_event, merge_reprints, shares
from storyloom.algorithms.interests.settings import InterestsSettings, Method
from storyloom.algorithms.interests.topic_model import website_topic_model
from storyloom.algorithms.matrices import Indices
from storyloom.model import StoredPage
from storyloom.plugins.interests.labelling import describe_subtopics, keyword_network, rounded
from storyloom.plugins.interests.records import Mined, MinedPage, recipe, stamp
from storyloom.plugins.interests.results import Communities, LeftOut, Overview, SiteInterests

METHODS: dict[Method, Callable[[Event, InterestsSettings], Model]] = {
    "intuitive": intuitive,
    "iterative": iterative,
    "wtm": website_topic_model,
}


def prepare(
    pages: Sequence[StoredPage], settings: InterestsSettings, over_limit: int = 0
) -> tuple[Overview, Event | None]:
    """The event, or None and the reason in the overview."""
    with_site = [stored for stored in pages if stored.page.site]
    # Two languages share no words, so together they would each come out as a sub-topic.
    languages = Counter(stored.page.lang for stored in with_site)
    lang = max(sorted(languages), key=languages.__getitem__, default=None)
    copies = merge_reprints([stored for stored in with_site if stored.page.lang == lang])
    distinct, in_language = sum(map(len, copies)), max(languages.values(), default=0)
    left_out = LeftOut(
        over_limit,
        without_site=len(pages) - len(with_site),
        other_language=len(with_site) - in_language,
        repeated_by_site=in_language - distinct,
    )
    event = None
    if not _shortage(copies, settings):
        event = build_event(copies)
        copies = event.copies
    used = sum(map(len, copies))
    left_out.without_keywords = distinct - used
    overview = Overview(settings.method, None, lang, used, used - len(copies), left_out)
    if shortage := _shortage(copies, settings):
        causes = f" Left out: {left_out}." if str(left_out) else ""
        overview.problem = shortage + causes if pages else "No page matches."
        return overview, None
    return overview, event


def _shortage(copies: list[list[StoredPage]], settings: InterestsSettings) -> str | None:
    sites = len({stored.page.site for page in copies for stored in page})
    fewest = max(settings.min_pages, settings.subtopics if settings.method == "wtm" else 0)
    if len(copies) >= fewest and sites >= settings.min_sites:
        return None
    return (
        f"Too little data: interests need {fewest} different pages from {settings.min_sites} "
        f"sites, and this has {len(copies)} from {sites}. Try more days or a wider query."
    )


def mine(
    pages: Sequence[StoredPage], settings: InterestsSettings, zone: tzinfo, over_limit: int = 0
) -> Mined:
    overview, event = prepare(pages, settings, over_limit)
    sources = sorted(stored.page.id for stored in pages)
    mined = Mined(
        overview, sources, stamp(stored.state for stored in pages), recipe(settings, zone)
    )
    if event is None:
        return mined
    model = fit(event, settings)
    main = model.pages.argmax(axis=1)
    mined.pages = [
        MinedPage(copy.page.id, str(copy.page.site), copy.page.day(zone), subtopic, weights)
        for page, subtopic, weights in zip(
            event.copies, main.tolist(), rounded(model.pages, 3), strict=True
        )
        for copy in page
    ]
    counts = (event.published @ np.eye(len(model.subtopics))[main]).astype(int).tolist()
    rows = map(SiteInterests, event.sites, map(sum, counts), rounded(model.interests), counts)
    overview.sites = sorted(rows, key=lambda row: -row.pages)
    overview.subtopics = describe_subtopics(event, model)
    mined.nodes, mined.links = keyword_network(event, model)
    if model.page_communities is not None and model.site_communities is not None:
        overview.communities = Communities(
            _grouped([page[0].page.id for page in event.copies], model.page_communities),
            _grouped(event.sites, model.site_communities),
        )
    return mined


def fit(event: Event, settings: InterestsSettings) -> Model:
    """Sub-topics come largest first. Unless their number was set, each leads in some page."""
    model = METHODS[settings.method](event, settings)
    order = np.argsort(-(event.published @ model.pages).sum(axis=0), kind="stable")
    if not (settings.method == "wtm" and settings.subtopics):
        order = order[np.isin(order, model.pages.argmax(axis=1))]
    # A part of an event has columns for words that it never uses, and smoothing gives them weight.
    model.subtopics = shares(model.subtopics[order] * (event.counts.sum(axis=0) > 0))
    model.pages, model.interests = shares(model.pages[:, order]), shares(model.interests[:, order])
    return model


def _grouped(names: Sequence[str], labels: Indices) -> list[list[str]]:
    groups: list[list[str]] = [[] for _ in range(labels.max() + 1)]
    for name, label in zip(names, labels.tolist(), strict=True):
        groups[label].append(name)
    return groups
