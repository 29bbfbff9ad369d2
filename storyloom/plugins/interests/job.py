"""Mine each large enough topic, and again only when its pages have changed."""

from collections.abc import Callable
from functools import partial

from storyloom.jobs.job import JobContext
from storyloom.jobs.run_log import now
from storyloom.model import PageState
from storyloom.plugins.interests.mining import mine
from storyloom.plugins.interests.records import (
    CACHE_SHELF,
    SUMMARY_SHELF,
    Mined,
    Summary,
    cache_without,
    read_results,
    read_summaries,
    stamp,
    thinned,
)
from storyloom.runtime.workers import WorkerPool, read_ahead
from storyloom.store.groups import read_groups
from storyloom.store.protocol import Among

# Topics differ much in size, so each worker needs several waiting.
_AHEAD = 8
# Other processes are worth their start, with the mining libraries, from 5,000 pages on.
_CHARACTERS_PER_PAGE = 300


def mine_topics(context: JobContext) -> None:
    summaries = read_summaries(context.store)
    touched = {state.topic for state in context.changed}
    groups = read_groups(context.store, "topic", None if context.full else touched | set(summaries))
    context.counts["topics"] = 0
    stale: list[tuple[str, Summary | None]] = []
    for topic in sorted({*summaries, *groups}):
        size, known = groups[topic].size if topic in groups else 0, summaries.get(topic)
        if size < context.settings.min_pages:
            if known:
                _forget(context, topic)
        # A page that left for another topic shows only in the size of the one that it left.
        elif context.full or topic in touched or (known and known.size != size):
            stale.append((topic, None if context.full else known))
    with WorkerPool(context.config.index.workers, "of the job") as pool:
        started = (_start(context, pool, *each) for each in stale)
        for save in read_ahead(started, _AHEAD * pool.workers):
            save()
    # Cached answers quote pages. A first run is full, and is not told of earlier deletions.
    if context.full:
        for slot in context.store.records(CACHE_SHELF):
            context.save(slot, None, CACHE_SHELF)
    elif deleted := {state.id for state in context.changed if state.deleted}:
        for slot, cached in cache_without(context.store, deleted):
            context.save(slot, cached, CACHE_SHELF)


def _start(
    context: JobContext, pool: WorkerPool, topic: str, known: Summary | None
) -> Callable[[], None]:
    """Returns the function that waits for the mining and saves it."""
    store, settings = context.store, context.settings
    states = store.states(Among("topic", [topic]))
    if known and known.stamp == stamp(states):
        return lambda: None
    states.sort(key=lambda state: (state.time or 0, state.id))
    ids = thinned([state.id for state in states], settings.max_pages)
    pages = list(store.scan(Among("id", ids)))
    last = read_results(store, [topic]).get(topic)
    work = partial(
        mine,
        pages,
        settings,
        context.config.zone,
        len(states) - len(ids),
        last.numbering() if last else None,
        afresh=context.full,
    )
    result = pool.submit(work, len(pages) * _CHARACTERS_PER_PAGE)
    return lambda: _save(context, topic, states, result())


def _save(context: JobContext, topic: str, states: list[PageState], mined: Mined) -> None:
    if mined.overview.problem:
        _forget(context, topic)
        return
    mined.overview.topic = topic
    mined.overview.made = now()
    sites = {row.site: row.pages for row in mined.overview.sites}
    context.save(topic, mined)
    context.save(topic, Summary(len(states), stamp(states), len(mined.ids), sites), SUMMARY_SHELF)
    context.counts["topics"] += 1


def _forget(context: JobContext, topic: str) -> None:
    context.save(topic, None)
    context.save(topic, None, SUMMARY_SHELF)
