"""Stories and topics in a few of their pages' own sentences."""

from collections.abc import Sequence

from msgspec.structs import replace

from storyloom.algorithms.timelines.passages import (
    REPEAT,
    TermSpace,
    Vector,
    centroid,
    choose_passages,
    overlap,
    rank_passages,
)
from storyloom.answers.coverage import evenly
from storyloom.answers.first_reports import first_reports, on_the_story, story_closeness
from storyloom.answers.reports import HEADLINE_VOICE, Passage, Report
from storyloom.search.details import story_detail
from storyloom.search.request import SearchRequest, StoryRequest, TopicRequest
from storyloom.search.results import FirstReport, Quotation, Story, Topic
from storyloom.search.searcher import Searcher
from storyloom.search.topics import topic_detail
from storyloom.text.sentences import content_terms, stands_alone

_STORY_SENTENCES, _TOPIC_SENTENCES = 3, 4
_PAGES_READ, _PAGES_QUOTED = 1000, 16
_TOPIC_STORIES, _TOPIC_HITS = 10, 4
_CENTRAL = 0.75  # the closeness to its story that a page needs to be quoted
_LEADS = 2  # a summary's sentences begin within this many times the length of a lead


def whole_story(searcher: Searcher, story: str, request: StoryRequest) -> Story:
    found = story_detail(searcher, story, request)
    summary, firsts = story_answers(searcher, found.id)
    return replace(found, summary=summary, first_reports=firsts)


def whole_topic(searcher: Searcher, topic: str, request: TopicRequest) -> Topic:
    found = topic_detail(searcher, topic, request)
    return replace(found, summary=_topic_summary(searcher, found.id))


def story_answers(searcher: Searcher, story: str) -> tuple[list[Quotation], list[FirstReport]]:
    """A story's summary and its sites' first reports, from its earliest pages."""
    oldest = SearchRequest(story=story, group="none", sort="oldest", size=_PAGES_READ)
    zone, groups = searcher.config.zone, searcher.find(oldest)[1].groups
    close = story_closeness([Report(hit, zone) for group in groups for hit in group.hits])
    reports = on_the_story(close, zone)
    central = [each for each in reports if close[each] >= _CENTRAL]
    return _summary(central or reports), first_reports(reports, zone)


def _summary(reports: Sequence[Report]) -> list[Quotation]:
    """Each sentence is from another site, unless there is only one."""
    passages = _openings(reports)
    sites = [_site(passage) for passage in passages]
    if len({passage.report for passage in passages}) == 1:
        return list(map(_quotation, passages[:_STORY_SENTENCES]))
    terms = [content_terms(passage.text) for passage in passages]
    # What most sentences share is the news itself, and to share that is to repeat it.
    space = TermSpace(terms, power=-0.5)
    vectors, one_site = list(map(space.vector, terms)), len(set(sites)) == 1
    merits, centre = _merits_and_centre(passages, vectors, space)
    sources = range(len(sites)) if one_site else sites
    chosen = choose_passages(vectors, merits, centre, sources, _STORY_SENTENCES)
    return [_quotation(passages[n]) for n in chosen]


def _topic_summary(searcher: Searcher, topic: str) -> list[Quotation]:
    """A sentence for each of the most widely reported stories, in order of time."""
    largest = SearchRequest(topic=topic, sort="size", size=_TOPIC_STORIES, hits=_TOPIC_HITS)
    groups = sorted(searcher.find(largest)[1].groups, key=lambda group: -len(group.sites))
    stories = [[Report(hit, searcher.config.zone) for hit in group.hits] for group in groups]
    if len(groups) == 1:
        return story_answers(searcher, groups[0].id)[0]
    space = TermSpace([report.terms for reports in stories for report in reports], power=0.5)
    one_site = len({site for group in groups for site in group.sites}) == 1
    chosen: list[tuple[Passage, Vector]] = []
    for reports in stories:
        passages = _openings(reports)
        vectors = [space.vector(content_terms(passage.text)) for passage in passages]
        for n in rank_passages(vectors, *_merits_and_centre(passages, vectors, space)):
            if all(
                (one_site or _site(passages[n]) != _site(other))
                and overlap(vectors[n], vector) < REPEAT
                for other, vector in chosen
            ):
                chosen.append((passages[n], vectors[n]))
                break
        if len(chosen) == _TOPIC_SENTENCES:
            break
    chosen.sort(key=lambda pair: pair[0].report.stored.state.order)
    return [_quotation(passage) for passage, _ in chosen]


def _openings(reports: Sequence[Report]) -> list[Passage]:
    """The first sentences that need no other before them; headlines only if there are none."""
    originals = [each for each in reports if each.stored.state.reprint_of == each.stored.page.id]
    passages = [
        passage
        for report in evenly(originals or [*reports], _PAGES_QUOTED)
        for passage in report.quotable.passages(until=_LEADS * len(report.lead))
    ]
    sentences = [each for each in passages if not each.is_headline and stands_alone(each.text)]
    return sentences or [each for each in passages if each.is_headline] or passages


def _merits_and_centre(
    passages: Sequence[Passage], vectors: Sequence[Vector], space: TermSpace
) -> tuple[list[float], Vector]:
    """The headlines weigh most in the centre, since they hold the news and nothing else."""
    merits = list(map(_merit, passages))
    reports = dict.fromkeys(passage.report for passage in passages)
    headlines = [space.vector(content_terms(report.headline)) for report in reports]
    return merits, centroid([*vectors, *headlines], [*merits, *[HEADLINE_VOICE] * len(headlines)])


def _merit(passage: Passage) -> float:
    """A sentence that names only other days than that of the news gives background."""
    if passage.days and passage.report.lead_day not in passage.days:
        return passage.merit / 2
    return passage.merit * (1 if passage.place <= 0 or passage.days else 0.8)


def _site(passage: Passage) -> str:
    page = passage.report.stored.page
    return page.site or page.id


def _quotation(passage: Passage) -> Quotation:
    return Quotation(passage.text, passage.report.stored.page.published, passage.report.source)
