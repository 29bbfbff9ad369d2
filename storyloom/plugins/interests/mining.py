"""From pages to a labelled result, by any of the methods."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import tzinfo

import numpy as np

from storyloom.algorithms.interests.clusters import story_clusters
from storyloom.algorithms.interests.community_methods import intuitive, iterative
from storyloom.algorithms.interests.event import Event, Model, build_event, merge_reprints, shares
from storyloom.algorithms.interests.labels import describe
from storyloom.algorithms.interests.numbering import pass_on_ids
from storyloom.algorithms.interests.settings import InterestsSettings, Method
from storyloom.algorithms.interests.topic_model import website_topic_model
from storyloom.algorithms.matrices import Indices
from storyloom.model import AnalysedPage, StoredPage
from storyloom.plugins.interests.labelling import keyword_network, list_subtopics, rounded
from storyloom.plugins.interests.records import Mined, MinedPage, Numbering, digest, recipe, stamp
from storyloom.plugins.interests.results import Communities, LeftOut, Overview, SiteInterests

METHODS: dict[Method, Callable[[Event, InterestsSettings], Model]] = {
    "clusters": story_clusters,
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
        event = build_event(copies, [page[0].state.story for page in copies])
    kept = event.copies if event else copies
    used = sum(map(len, kept))
    left_out.without_keywords = distinct - used
    overview = Overview(settings.method, None, lang, used, used - len(kept), left_out)
    overview.languages = dict(sorted(languages.items()))
    if shortage := _shortage(kept, settings):
        causes = f" Left out: {left_out}." if str(left_out) else ""
        overview.problem = shortage + causes if pages else "No page matches."
        return overview, None
    return overview, event


def _shortage(copies: Sequence[Sequence[AnalysedPage]], settings: InterestsSettings) -> str | None:
    sites = len({stored.page.site for page in copies for stored in page})
    fewest = max(settings.min_pages, settings.fixed_subtopics)
    if len(copies) >= fewest and sites >= settings.min_sites:
        return None
    return (
        f"Too little data: interests need {fewest} different pages from {settings.min_sites} "
        f"sites, and this has {len(copies)} from {sites}. Try more days or a wider query."
    )


def mine(
    pages: Sequence[StoredPage],
    settings: InterestsSettings,
    zone: tzinfo,
    over_limit: int = 0,
    last: Numbering | None = None,
    *,
    afresh: bool = False,
) -> Mined:
    """The sub-topics take their ids from the `last` fit and, unless `afresh`, start from it."""
    overview, event = prepare(pages, settings, over_limit)
    sources = sorted(stored.page.id for stored in pages)
    mined = Mined(
        overview, sources, stamp(stored.state for stored in pages), recipe(settings, zone)
    )
    if event is None:
        return mined
    last = last or Numbering()
    former = [last.pages.get(page[0].page.id, -1) for page in event.copies]
    if not afresh:
        event.former = np.array(former)
    model = fit(event, settings)
    found = event.by_story(model.pages).tolist()
    ids, ended = pass_on_ids(former, found, len(model.subtopics), last.next_id)
    model.keep(np.argsort(ids))
    ids.sort()
    mined.next_id = max(last.next_id, ids[-1] + 1)
    overview.map = last.map or digest(sources, mined.recipe)[:8]
    heirs = {old: ended.get(heir, heir) for old, heir in last.replaced.items()} | ended
    overview.replaced = {old: heir for old, heir in heirs.items() if heir in ids}
    _fill(mined, event, model, ids, [last.labels.get(each, "") for each in ids], zone)
    return mined


def _fill(
    mined: Mined, event: Event, model: Model, ids: list[int], labels: list[str], zone: tzinfo
) -> None:
    overview, main = mined.overview, event.by_story(model.pages)
    descriptions = describe(event, model, labels)
    mentions = [
        [place for place, described in enumerate(descriptions) if described.mentioned[row]]
        for row in range(len(main))
    ]
    facts = zip(
        main.tolist(), rounded(model.pages, 3), event.stories.tolist(), mentions, strict=True
    )
    mined.pages = [
        MinedPage(copy.page.id, str(copy.page.site), copy.page.day(zone), *fact)
        for page, fact in zip(event.copies, facts, strict=True)
        for copy in page
    ]
    days = [page.day for page in mined.pages if page.day]
    overview.first, overview.last = min(days, default=None), max(days, default=None)
    counts = (event.published @ np.eye(len(ids))[main]).astype(int).tolist()
    rows = map(SiteInterests, event.sites, map(sum, counts), rounded(model.interests), counts)
    overview.sites = sorted(rows, key=lambda row: -row.pages)
    overview.subtopics = list_subtopics(event, model, descriptions, ids)
    mined.nodes, mined.links = keyword_network(event, model, descriptions, ids)
    if model.page_communities is not None and model.site_communities is not None:
        overview.communities = Communities(
            _grouped([page[0].page.id for page in event.copies], model.page_communities),
            _grouped(event.sites, model.site_communities),
        )


def fit(event: Event, settings: InterestsSettings) -> Model:
    """Sub-topics come largest first. Unless their number was set, each leads in some story."""
    model = METHODS[settings.method](event, settings)
    order = np.argsort(-(event.published @ model.pages).sum(axis=0), kind="stable")
    if not settings.fixed_subtopics:
        order = order[np.isin(order, event.by_story(model.pages))]
    # A part of an event has columns for words that it never uses, and smoothing gives them weight.
    model.subtopics = shares(model.subtopics * (event.counts.sum(axis=0) > 0))
    model.keep(order)
    return model


def _grouped(names: Sequence[str], labels: Indices) -> list[list[str]]:
    groups: list[list[str]] = [[] for _ in range(labels.max() + 1)]
    for name, label in zip(names, labels.tolist(), strict=True):
        groups[label].append(name)
    return groups
